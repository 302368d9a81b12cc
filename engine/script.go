package engine

import (
	"fmt"
	"time"

	"github.com/cairn/cairn/engine/journal"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

// maxKeptReply is the largest buffer that is kept for replies that go to no connection.
const maxKeptReply = 1 << 20

// Script is a running script's access to the engine. All its writes are one record of the log.
type Script struct {
	ScriptOptions

	call    *ServerCall
	started time.Duration
	time    time.Time // what TIME said first
	db      int
	out     resp.Writer
	wrote   bool
	killed  bool
	tooLong bool
	// unlocked is set while a busy script computes without the engine lock. keepsLock rules that out.
	unlocked, keepsLock bool
}

// ScriptOptions say what a script may do.
type ScriptOptions struct {
	// Function tells FCALL from EVAL, for BUSY and the two KILL commands.
	Function bool
	// Name is the function's name or the script's digest.
	Name string
	// ReadOnly refuses writes.
	ReadOnly bool
	// IgnoresOOM lets writes through while memory is full: the script declared allow-oom, or
	// it has a shebang and was checked as a whole with OutOfMemory and WriteRefusal.
	IgnoresOOM bool
}

// BeginScript starts a script, which must be ended. There is one at a time.
func (c *ServerCall) BeginScript(options ScriptOptions) *Script {
	e := c.engine
	s := &e.stack.scriptSpace
	*s = Script{ScriptOptions: options, call: c, db: c.client.DB, out: resp.Writer{Buf: s.out.Buf[:0]}}
	e.stack.script = s
	c.tellMonitors()
	return s
}

// End ends the script. A SELECT inside it does not outlast it.
func (s *Script) End() {
	s.relock()
	e := s.call.engine
	s.call.client.DB = s.db
	e.stack.script = nil
	if cap(s.out.Buf) > maxKeptReply {
		s.out.Buf = nil
	}
	if s.started != 0 {
		e.health.NoteScript(0)
	}
	if e.mu.busy {
		e.mu.busy = false
		e.mu.notBusy.Broadcast()
	}
}

// Call runs a command for the script. It returns the reply in RESP, which
// holds until the next call and may be an error reply; or, if the command was
// refused before it ran, that error in the wording for scripts.
func (s *Script) Call(args [][]byte, resp3 bool) (reply []byte, err error) {
	s.relock()
	e := s.call.engine
	client := s.call.client
	cmd, err := s.admit(args)
	if err != nil {
		e.countRejection(cmd, err)
		return nil, err
	}
	s.out.Buf = s.out.Buf[:0]
	s.out.RESP3 = resp3
	s.tooLong = false
	s.wrote = s.wrote || cmd.Is(spec.Write)
	call := e.pushCall(client, cmd, args)
	call.Out = &s.out
	call.nested = true
	call.script = s
	_ = e.run(call) // the error is in the reply
	if s.tooLong {
		return nil, spec.Error("ERR reply is too long for a script")
	}
	return s.out.Buf, nil
}

func (s *Script) admit(args [][]byte) (*Command, error) {
	e := s.call.engine
	cmd, err := e.Resolve(args)
	switch {
	case cmd == nil:
		return nil, spec.Error("ERR Unknown Redis command called from script")
	case err != nil:
		return cmd, spec.Error("ERR Wrong number of args calling Redis command from script")
	case cmd.Is(spec.NoScript) && !s.mayDebug(cmd):
		return cmd, spec.Error("ERR This Redis command is not allowed from script")
	case s.call.Source != spec.FromClient && cmd.Is(spec.Admin|spec.ActsOutside):
		return cmd, s.refuseReplay(cmd)
	}
	if err := e.authorize(s.call.client, cmd, args, InScript); err != nil {
		return cmd, err
	}
	switch {
	case s.ReadOnly && cmd.Is(spec.Write|spec.MayWrite):
		return cmd, spec.Error("ERR Write commands are not allowed from read-only scripts.")
	case s.wrote:
		// Having begun to write, the script may finish.
	case cmd.Is(spec.Write) && s.call.WriteRefusal() != nil:
		return cmd, s.call.WriteRefusal()
	case !cmd.Is(spec.Stale) && s.call.IsStale():
		return cmd, spec.Error("ERR Can not execute the command on a stale replica")
	case cmd.Is(spec.Grows) && s.call.OutOfMemory() && !s.IgnoresOOM:
		return cmd, spec.ErrOOM
	}
	if cmd.Is(spec.Write) {
		// Even a script that has begun to write must stop here, or all would wait for a record that cannot be logged.
		return cmd, s.call.ReserveLog(journal.SizeOf(args))
	}
	return cmd, nil
}

func (s *Script) mayDebug(cmd *Command) bool {
	e := s.call.engine
	return e.stack.scriptsDebug && cmd.Is(spec.Protected) && e.Config().EnableDebugCommand.Allows(s.call.client.Local)
}

// LetScriptsDebug serves DEBUG SET-DISABLE-DENY-SCRIPTS. Redis then allows
// every command; here scripts stay out of EVAL, MULTI and the like.
func (e *Engine) LetScriptsDebug(on bool) { e.stack.scriptsDebug = on }

// Permits reports whether the script's user may run a command, for redis.acl_check_cmd.
func (s *Script) Permits(args [][]byte) (bool, error) {
	s.relock()
	e := s.call.engine
	cmd, err := e.Resolve(args)
	switch {
	case cmd == nil:
		return false, spec.Error("ERR Invalid command passed to redis.acl_check_cmd()")
	case err != nil:
		return false, spec.Error("ERR Wrong number of args for redis.acl_check_cmd()")
	}
	return e.authorize(s.call.client, cmd, args, AsQuestion) == nil, nil
}

// Poll must be called every millisecond or so while a script runs, on its
// goroutine. It reports whether the script must stop.
//
// Past busy-reply-threshold it lets other clients in, to be told BUSY or to kill
// the script. It then returns without the engine lock, so that they need not wait
// for the script's thread to be scheduled. The script's other methods take it back.
func (s *Script) Poll() (killed bool) {
	s.relock()
	e := s.call.engine
	if s.started == 0 {
		s.started = e.Clock.Uptime()
		e.health.NoteScript(s.started)
	}
	e.serveObserver()
	if limit := e.Config().BusyReplyThreshold; !e.mu.busy && limit > 0 && s.Running().Milliseconds() >= limit {
		e.logger.Warn("a script is still running; other clients get BUSY", "script", s.Name, "after", s.Running())
		e.mu.busy = true
		s.call.client.Peer().Detach()
	}
	if e.mu.busy {
		e.mu.lend()
	}
	killed = s.killed || e.Journal.Stopped()
	if e.mu.busy && !s.keepsLock {
		s.unlocked = true
		e.mu.Unlock()
	}
	return killed
}

// KeepLock must be called before a script writes its reply, or anything else that other goroutines read.
func (s *Script) KeepLock() {
	s.relock()
	s.keepsLock = true
}

func (s *Script) relock() {
	if s.unlocked {
		s.call.engine.mu.Lock()
		s.unlocked = false
	}
}

// Time reads the clock, once for a whole script.
func (c *ServerCall) Time() time.Time {
	if c.script == nil {
		return c.engine.Clock.Now()
	}
	if c.script.time.IsZero() {
		c.script.time = c.engine.Clock.Now()
	}
	return c.script.time
}

// Running is about how long the script has run.
func (s *Script) Running() time.Duration { return s.call.engine.Clock.Uptime() - s.started }

// Invocation is the command that started the script.
func (s *Script) Invocation() [][]byte { return s.call.Args }

// RunningScript returns the script that keeps the server busy, or nil.
func (c *ServerCall) RunningScript() *Script { return c.engine.stack.script }

// KillScript serves SCRIPT KILL and, with function set, FUNCTION KILL.
func (c *ServerCall) KillScript(function bool) error {
	switch s := c.engine.stack.script; {
	case s == nil:
		return spec.Error("NOTBUSY No scripts in execution right now.")
	case s.wrote:
		return spec.Error("UNKILLABLE Sorry the script already executed write commands against the dataset. " +
			"You can either wait the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.")
	case s.Function != function:
		return s.BusyError()
	default:
		s.killed = true
		return nil
	}
}

// BusyError is the reply to a command that must wait for the script.
func (s *Script) BusyError() error {
	if s.Function {
		return spec.Error("BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE.")
	}
	return spec.Error("BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.")
}

// refuseReplay ends a replayed script that calls a command with effects beyond the data. What that did to
// the data on its own server is unknown, so the replay must fail even if the script catches the error.
func (s *Script) refuseReplay(cmd *Command) error {
	s.killed = true
	err := fmt.Errorf("its script calls %s, which has effects outside the data", cmd.fullName)
	s.call.engine.stack.unreplayable = err
	return err
}
