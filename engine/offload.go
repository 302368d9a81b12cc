package engine

import (
	"context"
	"slices"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/blocking"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/offload"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
)

// Work that would keep the lock for long is done on another goroutine, from clones: a long reply
// as its client reads it, and the slow part of a write while its client waits.

const (
	// LongReply is the work, in elements, above which a reply is a lazy one. 64 bytes of a string count as one element.
	LongReply = 4096
	// LongWrite is the work, in elements, above which a write is offloaded.
	LongWrite = 8 * LongReply
	// maxWalks bounds the walks of one client, as each makes every insertion and deletion dearer until it is read.
	maxWalks = 4
	// maxDials bounds the sockets that Dial has open. They come out of the descriptors that are kept for the log and snapshots.
	maxDials = 16
)

// Long reports whether a reply that takes so much work should go through ReplyLazily.
func (c *Call) Long(elements int) bool { return elements > LongReply }

func (c *Call) canReplyLazily() bool {
	return c.Source == spec.FromClient && c.client.Replies == conn.RepliesOn && c.script == nil
}

// ReplyLazily has produce write this part of the reply on another goroutine,
// without the lock, and only as fast as the client reads. So produce may use
// nothing but what it owns: clones of values and copies of arguments. If the
// client leaves, produce ends inside one of its writes, as by runtime.Goexit.
// Call it before Done on the keys that were cloned, so that their clones are accounted for.
//
// For a script, produce runs at once, and a reply above script-max-memory becomes an error.
func (c *Call) ReplyLazily(produce func(w *resp.Writer)) {
	c.mayTakeLong()
	switch s := c.script; {
	case c.canReplyLazily():
		written := c.Out.Mark() - c.replyStart
		c.client.ReplyLazily(c.timed(produce), c.pinKeys())
		c.replyStart = c.Out.Mark() - written
	case s != nil && !s.tooLong:
		s.tooLong = !conn.AppendLazyReply(&s.out, produce, c.Config().ScriptMaxMemory)
	}
}

// ReplyLongText is ReplyLazily for one string, whose text lies in spans of a clone. Nothing copies them.
func (c *Call) ReplyLongText(spans [][]byte) {
	size := aof.Parts(spans).Size()
	var header resp.Writer
	header.BeginBulk(size)
	whole := slices.Concat([][]byte{header.Buf}, spans, [][]byte{lineEnd})
	if !c.canReplyLazily() {
		c.ReplyLazily(func(w *resp.Writer) {
			for _, span := range whole {
				_, _ = w.Write(span) // It never fails.
			}
		})
		return
	}
	c.mayTakeLong()
	written := c.Out.Mark() - c.replyStart + resp.Mark(len(header.Buf)+size+len(lineEnd))
	c.client.ReplyWithSpans(whole, c.pinKeys())
	c.replyStart = c.Out.Mark() - written
}

var lineEnd = []byte("\r\n")

// pinKeys pins the values of the keys that the command is looking at.
func (c *Call) pinKeys() (pins []keyspace.Pin) {
	e := c.engine
	for _, k := range e.stack.keys[:e.stack.keysInUse] {
		if pin, pinned := e.space.Table(k.DB).Pin(&k.Entry); pinned {
			pins = append(pins, pin)
		}
	}
	return pins
}

// laterWork returns the call's entry for SLOWLOG, to which another goroutine will add its time.
func (c *Call) laterWork() *stats.Work {
	c.mayTakeLong()
	c.engine.Stats.Keep(c.describe())
	return c.work
}

// timed makes the bytes that produce writes and its time count as the call's, but for its waits for the client.
func (c *Call) timed(produce func(*resp.Writer)) func(*resp.Writer) {
	e := c.engine
	work := c.laterWork()
	return func(w *resp.Writer) {
		var took time.Duration
		var bytes int64
		flush := w.Flush
		resumed := time.Now()
		// flush does not return if the client has left.
		defer func() {
			// Half of what is slow may be so with the call's own time. Less is not worth a wait for the lock.
			if isWanted := e.Stats.CountReply(work, bytes); isWanted || e.Stats.MayBeSlow(2*took) {
				e.Interject(func() { e.Stats.AddLater(work, took, bytes) })
			}
		}()
		w.Flush = func(data []byte) []byte {
			took += time.Since(resumed)
			bytes += int64(len(data))
			data = flush(data)
			resumed = time.Now()
			return data
		}
		produce(w)
		bytes += int64(len(w.Buf))
		took += time.Since(resumed)
	}
}

// CanWalkNames reports whether the call may use WalkNames.
func (c *Call) CanWalkNames() bool { return c.canReplyLazily() && len(c.client.walks) < maxWalks }

// WalkNames lists the keys that the selected database has now. The function
// that it returns takes the lock in short slices, so it is for ReplyLazily.
func (c *Call) WalkNames() func(visit func(name []byte)) {
	client := c.client
	walk := c.Keyspace(c.DB()).WalkNames(c.HidesBefore())
	client.walks = append(client.walks, walk)
	return func(visit func(name []byte)) {
		var names keyspace.Names
		for more := true; more; names.Reset() {
			// A walk shows the keys of an earlier instant, so a busy script's changes do not matter to it.
			client.engine.Interject(func() {
				more = !client.IsKilled() && walk.Next(&names)
				if !more {
					client.closeWalk(walk)
				}
			})
			for name := range names.All {
				visit(name)
			}
		}
	}
}

func (client *Client) closeWalk(walk *keyspace.NameWalk) {
	if at := slices.Index(client.walks, walk); at >= 0 {
		client.walks = slices.Delete(client.walks, at, at+1)
		walk.Close()
	}
}

// Dial runs a job that connects to another server, outside the lock if the call can wait. The handler must have
// neither changed nor replied. If the result is nil, it returns at once, and runs again when the job is done.
// Otherwise the result is a job that has run: this one, or that of the first run. The handler discards it.
func (c *Call) Dial(job offload.Job) offload.Job {
	if done := c.client.task.Result(); done != nil {
		return done
	}
	if c.CanBlock() && !c.client.IsDeaf() {
		c.startTask(blocking.ForDial, job, c.engine.dials)
		return nil
	}
	job.Run(context.Background())
	return job
}

func (c *Call) startTask(kind blocking.Kind, job offload.Job, turns offload.Turns) {
	e := c.engine
	work := c.laterWork()
	c.client.drafting.work = work
	w := c.client.beginWait(kind)
	c.waits = true
	c.client.task = offload.Start(job, turns, &e.conns.Workers, e, func(took time.Duration) {
		e.Stats.AddLater(work, took, 0)
		if w.IsOn() {
			w.end()
		}
	})
}

func (client *Client) dropTask() {
	if client.task != nil {
		client.task.Drop()
		client.task = nil
	}
}

// AwaitWorkers returns once all lazy replies and offloaded jobs have ended. The clients must have been closed. It needs no lock.
func (e *Engine) AwaitWorkers() { e.conns.Workers.Wait() }
