package engine

import (
	"bytes"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/spec"
)

// Applier runs a primary's stream, as one connection brings it. The commands
// run as in a replay, since the primary has made all decisions, but are logged and seen as a client's are.
type Applier struct {
	Applied

	link   *Link
	client *Client
	at     replication.Position
	// queued is the size of the start of a transaction, which the client holds.
	queued int
	// waived lets one round run that was held back for a snapshot.
	waived bool
	// spoiled says that memory has changes of a unit that failed.
	spoiled bool
}

// Applied is how far a stream has been applied.
type Applied struct {
	Offset int64
	// Data is the last record that the data at Offset needs, and Seq the one that marks Offset itself.
	Data, Seq uint64
	// Asked counts the primary's requests for an acknowledgement.
	Asked int
}

// Step is what Apply needs next.
type Step uint8

// The steps.
const (
	ApplyAgain Step = iota
	ReadMore
	// HoldOn means that the disk, a snapshot or a pause takes no writes for now.
	HoldOn
)

// Apply runs one round of commands from the start of stream, and returns the size of
// those that it is done with; the next call must see the rest again. After an error
// the data is that of the last whole unit, and unless it is ErrUnlinked, the stream cannot be followed further.
func (a *Applier) Apply(stream []byte) (size int, next Step, err error) {
	r, e := getRound(), a.link.engine
	defer r.release()
	r.parse(a.client, stream[a.queued:])
	if r.end == 0 && r.failure == nil {
		return 0, ReadMore, nil
	}
	e.lock()
	defer e.unlock()
	if err := a.check(); err != nil {
		return 0, HoldOn, err
	}
	if a.mustWait() || !a.link.hasLogRoom(a.queued+r.end) {
		a.client.parser.Restart()
		return 0, HoldOn, nil
	}
	if size, err = a.runRound(r); size > 0 {
		a.advance(stream[:size])
	}
	if a.spoiled {
		a.undo()
	}
	if r.full {
		return size, ApplyAgain, err
	}
	return size, ReadMore, err
}

func (a *Applier) check() error {
	switch e := a.link.engine; {
	case a.client.ending || !a.link.isCurrent():
		return ErrUnlinked
	case e.marked.seq != e.appended:
		return errors.New("the log has a write that is not the primary's")
	case e.UsedMemory() > capacity:
		return errOutgrown
	}
	return nil
}

func (a *Applier) mustWait() bool {
	e := a.link.engine
	if e.refusal != nil || e.now < e.pause.writesUntil || e.congested && e.log.Backlog() > e.backlogLimit() {
		return true
	}
	a.waived = e.congested && !a.waived
	return a.waived
}

// runRound returns the size of the whole units that it has run.
func (a *Applier) runRound(r *round) (size int, err error) {
	e := a.link.engine
	client := a.client
	r.warm(e.space.Table(client.DB))
	for i := range r.requests {
		req := &r.requests[i]
		r.warmObject(e.space.Table(client.DB), i)
		if err := a.serve(req); err != nil {
			return size, err
		}
		if !client.transaction.open {
			size = a.queued + req.end
			a.at.DB = client.DB
		}
	}
	if !client.transaction.open {
		size = a.queued + r.end
	}
	a.queued += r.end - size
	return size, r.failure
}

func (a *Applier) advance(applied []byte) {
	e := a.link.engine
	if last := e.openSeq() - 1; last != a.Seq {
		a.Data = last
	}
	a.at.Offset += int64(len(applied))
	e.markPosition(a.at)
	e.Relay(applied, a.at.DB)
	a.Offset = a.at.Offset
	a.Seq = e.marked.seq
	a.client.LastActive = e.now
	a.client.bytesIn += int64(len(applied))
	if cap(a.client.out.Buf) > maxPooledBuffer {
		a.client.out.Buf = nil
	}
}

func (a *Applier) serve(req *request) error {
	if req.cmd == nil {
		// Cairn sends a command's true name, and Redis the one that rename-command has given it.
		req.cmd, req.err = a.link.engine.Resolve(req.args)
	}
	cmd := req.cmd
	t := &a.client.transaction
	switch {
	case req.err == nil && belongsInStream(cmd):
	case spec.Is(req.args[0], "REPLCONF"):
		if len(req.args) > 1 && spec.Is(req.args[1], "GETACK") {
			a.Asked++
		}
		return nil
	case cmd == nil:
		return commandFailure(req.args, "Cairn has no such command")
	case req.err != nil:
		return commandFailure(req.args, req.err.Error())
	default:
		return commandFailure(req.args, "it has no place in a primary's stream")
	}
	a.client.LastCommand = cmd
	if t.open && !cmd.Is(spec.Immediate) {
		t.queue(cmd, req.args)
		return nil
	}
	return a.runUnit(req)
}

// runUnit runs a command or, for EXEC, a transaction. One that fails leaves nothing in the log.
func (a *Applier) runUnit(req *request) (err error) {
	e := a.link.engine
	t := &a.client.transaction
	before := e.batch.Batch
	if t.open && req.cmd.Name == "EXEC" {
		for i := 0; i < len(t.queued) && err == nil; i++ {
			err = a.run(&request{cmd: t.queued[i].cmd, args: t.queued[i].args})
		}
		t.queued = t.queued[:0] // EXEC itself would go on after a failure
	}
	if err == nil {
		err = a.run(req)
	}
	if err != nil {
		a.spoiled = e.batch.Open()
		e.batch.Batch = before
		return err
	}
	e.endUnit(a.client)
	return nil
}

func (a *Applier) run(req *request) error {
	e := a.link.engine
	out := &a.client.out
	out.Buf = out.Buf[:0]
	call := e.pushCall(a.client, req.cmd, req.args)
	call.hints = req.hints
	if err := e.runReplayed(call); err != nil {
		return commandFailure(req.args, err.Error())
	}
	// A script's failure may show only in its reply.
	if len(out.Buf) > 0 && out.Buf[0] == '-' {
		return commandFailure(req.args, string(bytes.TrimSpace(out.Buf[1:])))
	}
	return nil
}

func commandFailure(args [][]byte, reason string) error {
	return fmt.Errorf("cannot apply %.64q: %.200q", args[:min(len(args), 2)], reason)
}

// undo takes back what a failed unit has changed, by recovering the data from
// the disk. That is slow, but rare, and spares every other unit a copy of what it overwrites.
func (a *Applier) undo() {
	e := a.link.engine
	if 2*e.space.Bytes() > e.residentLimit() && e.hasDisk() {
		e.dropKeys()
		debug.FreeOSMemory()
	}
	other, err := e.recoverTwin()
	if errors.Is(err, ErrMemoryOnly) {
		e.logger.Error("part of the transaction that failed stays applied, since this server has no disk to recover from")
		a.link.forgetPosition()
		return
	}
	if err != nil {
		e.fatal(fmt.Errorf("undoing a transaction of the primary's that failed: %w", err))
		return
	}
	defer other.Close()
	e.replaceData(other, e.space.TakeOver)
}
