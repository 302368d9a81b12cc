package engine

import (
	"bytes"
	"slices"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/spec"
)

const errUnsettled spec.Error = "ERR MIGRATE cannot send a key that this script or transaction has written, since a crash could still undo the write. " +
	"Migrate it afterwards, or at the end of the transaction"

// Settle makes the writes to some keys safe, for a command that shows them to
// another server. It waits for the disk under the lock, and for timeout at most.
//
// The writes of the running transaction or script are a difficulty: they are one
// record, which cannot be safe before it is finished. If nothing but MIGRATE is left
// to write, the record ends here. A crash then leaves the keys in place, which is
// also what the whole transaction does when the target fails. Otherwise such a key is refused.
func (c *Call) Settle(keys []*Key, timeout time.Duration) error {
	e := c.engine
	switch {
	case !c.nested:
		e.batch.EndRecord() // of what has just expired
	case !slices.ContainsFunc(keys, e.isInOpenRecord):
	case c.script == nil && !c.writesFollow():
		e.endRecord(c.Client)
	default:
		return errUnsettled
	}
	e.appendClosedRecords()
	seq := e.lastWideWrite
	for _, k := range keys {
		seq = max(seq, e.lastWrite.of(k.Hash))
	}
	return e.commitWithin(min(seq, e.appended), timeout)
}

// isInOpenRecord reads the record, because keys that share a stripe cannot be told apart otherwise.
func (e *Engine) isInOpenRecord(k *Key) bool {
	open := e.openSeq()
	if !e.batch.Open() || max(e.lastWideWrite, e.lastWrite.of(k.Hash)) != open {
		return false
	}
	namesKey := func(arg []byte) bool { return bytes.Equal(arg, k.Name) }
	return slices.ContainsFunc(e.batchedCommands(), func(logged aof.Command) bool {
		return logged.Seq == open && logged.Cause == aof.ByClient &&
			(spec.Is(logged.Args[0], "SWAPDB") || slices.ContainsFunc(logged.Args[1:], namesKey))
	})
}

// writesFollow reports whether a later command of the transaction may write, and is no MIGRATE.
func (c *Call) writesFollow() bool {
	queued := c.Client.transaction.queued
	running := slices.IndexFunc(queued, func(q queuedCommand) bool { return &q.args[0] == &c.Args[0] })
	return slices.ContainsFunc(queued[running+1:], func(q queuedCommand) bool {
		return q.cmd != c.Command && !q.cmd.Is(spec.PubSub) && c.engine.mayWrite(c.Client, q.cmd, q.args)
	})
}

// batchedCommands decodes the records of this hold of the lock. They hold until the batch next changes.
func (e *Engine) batchedCommands() []aof.Command {
	frame := aof.Frame{First: e.appended + 1, Count: e.batch.Records(), Records: e.batch.Bytes()}
	if e.batch.Open() {
		frame.Count++
	}
	commands, err := frame.Commands()
	if err != nil {
		panic(err) // the batch has just encoded them
	}
	return commands
}

// appendClosedRecords hands the finished records to the log, and leaves only the open one in the batch.
func (e *Engine) appendClosedRecords() {
	if !e.batch.Open() || e.batch.Records() == 0 {
		e.appendBatch()
		return
	}
	commands := e.batchedCommands()
	openSeq := e.openSeq()
	var closed, open aof.Batch
	for i, logged := range commands {
		if logged.Seq == openSeq {
			open.Add(logged.DB, logged.Clock, logged.Cause, logged.Args)
			continue
		}
		closed.Add(logged.DB, logged.Clock, logged.Cause, logged.Args)
		if commands[i+1].Seq != logged.Seq {
			closed.EndRecord()
		}
	}
	e.batch.Batch = closed
	e.appendBatch()
	e.batch.Batch = open
}

func (e *Engine) commitWithin(seq uint64, timeout time.Duration) error {
	if seq <= e.Safe() {
		return nil
	}
	committed := make(chan bool, 1)
	go func() { committed <- e.Commit(seq) }()
	select {
	case ok := <-committed:
		if !ok {
			return spec.Error("ERR the log is lost")
		}
		return nil
	case <-time.After(timeout):
		return spec.Error("IOERR timeout waiting for this server's disk")
	}
}
