package engine

import (
	"math"
	"slices"
	"time"

	"github.com/cairn/cairn/engine/spec"
)

const (
	// maxBacklog bounds the log bytes in memory when the disk stalls.
	maxBacklog = 32 << 20
	// maxSetAside bounds the old values in memory when a snapshot falls behind.
	maxSetAside = 2 << 20
	// holdTime is how long a writer waits for the disk or a snapshot before it looks again.
	holdTime = 20 * time.Millisecond
)

// pause is the state of CLIENT PAUSE. writesUntil is never before allUntil.
type pause struct {
	writesUntil, allUntil int64
	// frozen holds writes back for as long as the server itself needs, whatever clients have asked for.
	frozen     bool
	askedUntil int64
}

// heldWriters are the clients whose next command waits for a pause, the disk or a snapshot.
type heldWriters struct {
	waits []*Wait
	timer *time.Timer
	// committing says that a goroutine is waiting for the disk on their behalf.
	committing bool
}

// Pause holds back writes, or all commands, until a time. It never shortens a pause.
func (e *Engine) Pause(until int64, all bool) {
	e.pause.writesUntil = max(e.pause.writesUntil, until)
	e.pause.askedUntil = max(e.pause.askedUntil, until)
	if all {
		e.pause.allUntil = max(e.pause.allUntil, until)
	}
}

// Unpause ends a pause.
func (e *Engine) Unpause() {
	e.pause.askedUntil = 0
	e.pause.allUntil = 0
	e.freeze(e.pause.frozen)
}

func (e *Engine) freeze(frozen bool) {
	e.pause.frozen = frozen
	e.pause.writesUntil = e.pause.askedUntil
	if frozen {
		e.pause.writesUntil = math.MaxInt64
	}
	e.releaseHeld()
}

// Paused returns what is paused ("none", "write" or "all") and for how many more milliseconds.
func (e *Engine) Paused() (what string, millis int64) {
	switch {
	case e.now < e.pause.allUntil:
		return "all", e.pause.allUntil - e.now
	case e.now < e.pause.writesUntil:
		return "write", e.pause.writesUntil - e.now
	}
	return "none", 0
}

// holdsWrites reports whether the server must make no writes of its own, such as expiry.
func (e *Engine) holdsWrites() bool {
	return e.link != nil || e.now < e.pause.writesUntil ||
		e.refusal != nil && e.log.AdmitDeletion() != nil ||
		e.hasUnsafeWrites && e.log.Backlog() > e.backlogLimit()
}

// holdBack parks a client whose command cannot run yet, and reports whether it did.
func (e *Engine) holdBack(client *Client, req *request) bool {
	if e.now >= e.pause.writesUntil && !e.congested && e.logRoom.awaitedBy == nil || e.busy || client.replica != nil {
		return false
	}
	writes := e.mayWrite(client, req.cmd, req.args)
	awaitsRoom := e.logRoom.awaitedBy == req
	e.logRoom.awaitedBy = nil
	switch {
	case e.now < e.pause.allUntil:
	case !writes:
		return false
	case e.now < e.pause.writesUntil:
	case client.inputEnded:
		// What is left of its input is in memory already.
		return false
	case e.log.Backlog() > e.backlogLimit(), awaitsRoom:
	case !e.congested || client.waived:
		// A snapshot only slows writers: it may be stuck for reasons that the log does not have.
		return false
	}
	client.wait = &Wait{client: client, throttles: e.now >= e.pause.writesUntil}
	e.held.waits = append(e.held.waits, client.wait)
	if e.held.timer == nil {
		e.held.timer = time.AfterFunc(holdTime, func() {
			e.lock()
			defer e.unlock()
			e.held.timer = nil
			e.releaseHeld()
		})
	}
	if !e.held.committing && e.log != nil && e.log.Backlog() > e.backlogLimit() {
		e.held.committing = true
		go e.releaseOnceSafe(e.appended)
	}
	return true
}

// releaseOnceSafe spares writers the rest of holdTime, which would leave a fast disk idle for most of it.
func (e *Engine) releaseOnceSafe(seq uint64) {
	e.Commit(seq)
	e.lock()
	defer e.unlock()
	e.held.committing = false
	e.releaseHeld()
}

func (e *Engine) mayWrite(client *Client, cmd *Command, args [][]byte) bool {
	switch {
	case cmd.Name == "EXEC":
		return slices.ContainsFunc(client.transaction.queued, func(q queuedCommand) bool { return e.mayWrite(client, q.cmd, q.args) })
	case cmd.OnlyReads == nil:
		return cmd.Is(spec.Write | spec.MayWrite)
	}
	defer e.popCall(e.keysInUse, len(e.argSpace))
	return !cmd.OnlyReads(e.pushCall(client, cmd, args))
}

func (e *Engine) releaseHeld() {
	for _, w := range e.held.waits {
		if w.client.wait == w {
			w.client.waived = true
			w.end()
		}
	}
	e.held.waits = nil
}
