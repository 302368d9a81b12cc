package conn

import (
	"sync/atomic"

	"github.com/cairn/cairn/engine/blocking"
	"github.com/cairn/cairn/engine/replication/feed"
	"github.com/cairn/cairn/engine/resp"
)

const (
	// maxRounds is how many rounds of requests a client gets before others have their turn.
	maxRounds = 32
	// maxRefills is how many chunks of the input that was put aside it gets in that turn.
	maxRefills = 4
)

// driven is the part of a Conn that only its driver touches.
type driven struct {
	parser resp.Parser
	// input holds, from consumed on, the bytes that have not run yet.
	input    *chunk
	consumed int
	// later is the input after that, which came while requests could not run.
	later  aside
	queue  chunks
	lazies lazyReplies
	pile   pile
	// upload is nil unless a long request waits for its turn to be read.
	upload *uploadWait
	// sent is how much of the queue's first chunk has gone out.
	sent int
	// tail is where a replica's output comes from once the queue is empty.
	tail *feed.Reader
	// unreportedIn and unreportedOut are traffic that the counters lack so far.
	unreportedIn, unreportedOut int64
	// turn tells the calls of Feed and Resume apart.
	turn uint32
	// yielded says that requests are left because the client's turn was over.
	yielded, inputEnded bool
	// deaf says that replies are dropped, and that the client ends once its input has run. The tick may set it too.
	deaf atomic.Bool
	// These are copies, as of the last section.
	wait     blocking.Kind
	ended    bool
	appended uint64
}

// Feed runs the requests that data completes, and copies what it cannot run yet.
func (c *Conn) Feed(data []byte) {
	c.unreportedIn += int64(len(data))
	for len(data) > 0 && !c.ended {
		data = c.accept(data)
	}
	c.endTurn()
	c.checkInputLimit()
}

// accept deals with some of data, and returns the rest.
func (c *Conn) accept(data []byte) []byte {
	switch {
	case c.stopped() || !c.later.isEmpty():
		c.putAside(data)
		if !c.waits() {
			c.runInput()
		}
	case c.input == nil:
		done := c.process(data)
		c.keepInput(data[done:])
	default:
		n := c.completing(data)
		c.keepInput(data[:n])
		c.runBuffer()
		return data[n:]
	}
	return nil
}

func (c *Conn) waits() bool { return c.wait != blocking.None }

// InputEnded reports whether the other end will send no more. It is for the client's own commands.
func (c *Conn) InputEnded() bool { return c.inputEnded }

// NoteRound begins a round of so many requests, under the lock. It reports whether
// that only finds more of a long request, for which room should be made while it comes in.
func (c *Conn) NoteRound(requests int) (isUploading bool) {
	if requests > 0 || c.unreportedIn > 0 {
		c.LastActive = c.set.clock.Ms
	}
	return requests == 0 && c.input != nil && cap(c.input.data) > resp.ChunkSize
}

// stopped reports whether the last requests were left for another reason than that they are incomplete.
func (c *Conn) stopped() bool {
	return c.waits() || c.pile.blocks || c.yielded || c.ended
}

func (c *Conn) endTurn() {
	c.tendPile()
	c.publishInput()
}

// Resume collects new output and goes on with the requests that were held up.
func (c *Conn) Resume() {
	if c.inputEnded || c.deaf.Load() {
		c.EndInput()
		return
	}
	c.runInput()
	if c.upload != nil {
		c.tendUpload()
	}
	c.endTurn()
}

// Saturated reports whether the driver should read no more until after the
// next Resume: the client sends faster than its requests run or reach the disk, or than it reads,
// or its long request waits for its turn.
// That ends without the client's help, so one that does not read cannot deadlock.
func (c *Conn) Saturated() bool {
	return c.yielded || c.wait.Throttles() || c.pile.paused || c.upload != nil
}

// EndInput says that the other end will send no more. What it has sent still
// runs and is answered, up to a command that waits for another client or a pause.
func (c *Conn) EndInput() {
	c.inputEnded = true
	if c.cutsShort(c.wait) {
		c.session.Attend(func() {
			if c.cutsShort(c.session.State().Wait) {
				c.session.EndWait()
			}
		})
	}
	c.runInput()
	for c.yielded {
		c.runInput()
	}
	c.endTurn()
	if c.pile.blocks && c.waitingInput() > 0 {
		// Resume will follow once the client has read its replies.
		return
	}
	c.session.Attend(func() {
		wait := c.session.State().Wait
		hasJustEnded := wait == blocking.None && c.waits()
		// In both cases Resume will follow.
		if !hasJustEnded && !wait.OutlastsInput() {
			c.Leave()
		}
	})
}

func (c *Conn) runInput() {
	c.runBuffer()
	for refills := 0; !c.later.isEmpty() && !c.stopped(); refills++ {
		if refills == maxRefills {
			c.yield()
			return
		}
		if err := c.refill(); err != nil {
			c.loseInput(err)
			return
		}
		c.runBuffer()
	}
}

func (c *Conn) runBuffer() {
	c.consumed += c.process(c.unrun())
	c.trimInput()
}

func (c *Conn) yield() {
	c.yielded = true
	c.peer.Wake()
}

// process runs requests from buf, and returns the bytes that it is done with.
func (c *Conn) process(buf []byte) (consumed int) {
	c.turn++
	c.yielded = false
	for range maxRounds {
		rest := buf[consumed:]
		c.pile.blocks = c.mustWait(int64(len(rest)) + c.later.memory.bytes)
		if c.pile.blocks {
			// An empty round still collects the output.
			rest = nil
		}
		round := c.session.Run(&c.parser, rest)
		c.pile.endRound(round.Requests, int64(round.Done), c.queue.bytes)
		consumed += round.Done
		if round.Done < round.Parsed {
			// The parser may have begun a later request than the one that is next now.
			c.parser.Restart()
		}
		if c.waits() || c.ended || !round.Full && round.Done == round.Parsed {
			return consumed
		}
	}
	c.yield()
	return consumed
}
