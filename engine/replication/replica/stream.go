package replica

import (
	"fmt"
	"io"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/replication"
)

// holdTime is how long the stream waits for the disk, a snapshot or a pause before it looks again.
const holdTime = 2 * time.Millisecond

// stream applies the primary's writes until the connection ends. While they
// must wait it reads no more, so that they pile up at the primary and not here.
func (c *conn) stream(applier *engine.Applier) error {
	acks := c.acknowledge(applier.Applied)
	pending := unapplied{space: make([]byte, bufferSize)}
	for {
		size, next, err := applier.Apply(pending.bytes())
		pending.start += size
		if err != nil {
			return refused(fmt.Errorf("after offset %d: %w", applier.Offset, err))
		}
		switch next {
		case engine.ApplyAgain:
		case engine.HoldOn:
			acks.note(applier.Applied)
			if !sleep(c.ctx, holdTime) {
				return engine.ErrUnlinked
			}
		case engine.ReadMore:
			acks.note(applier.Applied)
			if err := pending.fill(c.in); err != nil {
				return err
			}
			read := applier.Offset + int64(len(pending.bytes()))
			c.link.Report(func(s *replication.LinkStatus) { s.ReadOffset = read })
		}
	}
}

// unapplied holds what has been read of the stream, from the first unit that has not run.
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
