package replica

import (
	"fmt"
	"io"
	"time"
)

// waitTime is how long the feed waits for the disk, a snapshot or a pause before it looks again.
const waitTime = 2 * time.Millisecond

// applyFeed applies the primary's writes until the connection ends. While they
// must wait it reads no more, so that they pile up at the primary and not here.
func (c *connection) applyFeed(a *applier) error {
	acks := c.acknowledge(a.applied)
	pending := unapplied{space: make([]byte, bufferSize)}
	for {
		size, next, err := a.apply(pending.bytes())
		pending.start += size
		if err != nil {
			return refused(fmt.Errorf("after offset %d: %w", a.offset, err))
		}
		switch next {
		case applyAgain:
		case waitAWhile:
			acks.note(a.applied)
			if !sleep(c.ctx, waitTime) {
				return errUnlinked
			}
		case readMore:
			acks.note(a.applied)
			if err := pending.fill(c.in); err != nil {
				return err
			}
			read := a.offset + int64(len(pending.bytes()))
			c.link.report(func(s *LinkStatus) { s.ReadOffset = read })
		}
	}
}

// unapplied holds what has been read of the feed, from the first unit that has not run.
type unapplied struct {
	space      []byte
	start, end int
}

func (u *unapplied) bytes() []byte { return u.space[u.start:u.end] }

func (u *unapplied) moveTo(space []byte) {
	*u = unapplied{space: space, end: copy(space, u.bytes())}
}

// fill reads more. The space doubles for a long unit, and shrinks after it.
func (u *unapplied) fill(in io.Reader) error {
	switch rest := u.bytes(); {
	case len(rest) == len(u.space):
		u.moveTo(make([]byte, 2*len(rest)))
	case len(u.space) > bufferSize && len(rest) < bufferSize/2:
		u.moveTo(make([]byte, bufferSize))
	case u.start > 0:
		u.moveTo(u.space)
	}
	n, err := in.Read(u.space[u.end:])
	u.end += n
	return err
}
