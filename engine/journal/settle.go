package journal

import (
	"bytes"
	"slices"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/spec"
)

// These serve a command that shows keys to another server, and so must make them safe in the middle of a section.

// NoteSwap says that the open record gives a database the keys of another.
func (j *Journal) NoteSwap(db int) {
	if !j.Started() {
		return // a replay does not count its records
	}
	if j.lastSwaps == nil {
		j.lastSwaps = map[int]uint64{}
	}
	j.lastSwaps[db] = j.OpenSeq()
}

// OpenRecordChanges reports whether a client's command in the open record may have changed a key that exists.
// A flush does not count: it has either passed the key by, or come before a write to it.
// It reads the record, because keys that share a stripe cannot be told apart otherwise.
func (j *Journal) OpenRecordChanges(db int, name []byte, hash uint64) bool {
	open := j.OpenSeq()
	switch {
	case !j.IsOpen():
		return false
	case j.lastSwaps[db] == open:
		return true
	case j.lastWrites.of(hash) != open:
		return false
	}
	namesKey := func(arg []byte) bool { return bytes.Equal(arg, name) }
	return slices.ContainsFunc(j.Batched(), func(logged aof.Command) bool {
		return logged.Seq == open && logged.Cause == aof.ByClient && slices.ContainsFunc(logged.Args[1:], namesKey)
	})
}

// Batched decodes the records of this section. They are valid until the batch next changes.
func (j *Journal) Batched() []aof.Command {
	frame := aof.Frame{First: j.appended + 1, Count: j.batch.Records(), Records: j.batch.Parts().Join(j.batch.Bytes())}
	if j.IsOpen() {
		frame.Count++
	}
	commands, err := frame.Commands()
	if err != nil {
		panic(err) // the batch has just encoded them
	}
	return commands
}

// Settle appends the closed records, and waits for timeout at most until those up to seq are safe.
func (j *Journal) Settle(seq uint64, timeout time.Duration) error {
	if seq > j.appended {
		j.appendClosed()
	}
	seq = min(seq, j.appended)
	if seq <= j.Safe() {
		return nil
	}
	committed := make(chan bool, 1)
	go func() { committed <- j.Commit(seq) }()
	select {
	case ok := <-committed:
		if !ok {
			return ErrLost
		}
		return nil
	case <-time.After(timeout):
		return spec.Error("IOERR timeout waiting for this server's disk")
	}
}

// appendClosed is Append for a batch that may have an open record, which it leaves there.
func (j *Journal) appendClosed() {
	if !j.IsOpen() || j.batch.Records() == 0 {
		j.Append()
		return
	}
	commands := j.Batched()
	openSeq := j.OpenSeq()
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
	j.batch = closed
	j.Append()
	j.batch = open
}
