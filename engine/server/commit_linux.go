package server

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/aof"
)

const (
	// After so many reads from one connection alone, nobody else is waiting to be served during an fsync.
	soleReadsForInline = 16
	// A commit on the loop's goroutine that lasts through a whole stallCheck loses it the loop.
	stallCheck = 4 * time.Millisecond
	// For so long after that, commits stay off the loop's goroutine.
	stallMemory = time.Second
	// A commit of more bytes than this is sure to stall.
	longCommit = 8 << 20
)

// committer commits for a loop. A short commit is fastest on the loop's own
// goroutine. One that waits for the disk runs beside it, so that reads go on.
type committer struct {
	loop   *loop
	bell   doorbell
	failed atomic.Bool
	// wanted is the last record that the goroutine beside the loop should commit.
	wanted atomic.Uint64
	idle   atomic.Bool

	// inline is odd while the loop's goroutine commits.
	inline atomic.Uint64
	// stalls counts inline commits that were given up and have not been forgotten.
	stalls   atomic.Int32
	watching atomic.Bool
	watch    chan struct{}
}

func (c *committer) start(l *loop) {
	c.loop = l
	c.watch = make(chan struct{}, 1)
	l.running.Go(c.runBeside)
	l.running.Go(c.watchInline)
}

func (c *committer) stop() {
	close(c.watch)
	c.wanted.Store(stopCommitting)
	c.bell.ring()
}

const stopCommitting = ^uint64(0)

// syncs reports whether a commit waits for the disk.
func (c *committer) syncs() bool { return c.loop.engine.Config().Fsync() == aof.Always }

// request commits seq, now or soon. isAlone says that the loop has nobody to serve meanwhile.
// It reports false if this goroutine has lost the loop.
func (c *committer) request(seq uint64, isAlone bool) bool {
	l := c.loop
	wanted := c.wanted.Load()
	isLong := l.engine.Journal.IsBehind(longCommit)
	if c.syncs() && !isAlone || isLong || c.stalls.Load() > 0 || wanted > l.engine.Journal.Safe() {
		if seq > wanted {
			c.wanted.Store(seq)
			if c.idle.Swap(false) {
				c.bell.ring()
			}
		}
		return true
	}

	began := c.inline.Add(1)
	if !c.watching.Load() && !c.watching.Swap(true) {
		c.watch <- struct{}{}
	}
	c.commit(seq)
	if c.inline.CompareAndSwap(began, began+1) {
		return true
	}
	l.alert()
	select {
	case <-time.After(stallMemory):
	case <-l.stopped:
	}
	c.stalls.Add(-1)
	return false
}

func (c *committer) commit(seq uint64) {
	if !c.loop.engine.Journal.Commit(seq) {
		c.failed.Store(true)
	}
}

func (c *committer) runBeside() {
	var yield yielder
	for done := uint64(0); ; {
		c.idle.Store(true)
		wanted := c.wanted.Load()
		switch wanted {
		case stopCommitting:
			<-c.loop.stopped
			_ = unix.Close(int(c.bell)) // it holds no data
			return
		case done:
			c.bell.wait()
		default:
			c.idle.Store(false)
			c.commit(wanted)
			done = wanted
			c.loop.alert()
			yield.step()
		}
	}
}

// watchInline gives the loop to a new goroutine when an inline commit stalls. It sleeps while there are none.
func (c *committer) watchInline() {
	for range c.watch {
		for last := uint64(0); ; {
			time.Sleep(stallCheck)
			now := c.inline.Load()
			if now != last {
				last = now
				continue
			}
			if now%2 == 1 {
				c.stalls.Add(1)
				if c.inline.CompareAndSwap(now, now+1) {
					c.loop.running.Go(c.loop.run)
				} else {
					c.stalls.Add(-1)
				}
				continue
			}
			// A commit that began just now may have seen watching still set.
			c.watching.Store(false)
			if c.inline.Load() == now || c.watching.Swap(true) {
				break
			}
		}
	}
}
