package engine

import (
	"bytes"
	"slices"
	"time"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

// Script is a running script's access to the engine. All its writes are one record of the log.
type Script struct {
	ScriptOptions

	call    *Call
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
	// it has a shebang and was checked as a whole with Call.OutOfMemory and Call.WriteRefusal.
	IgnoresOOM bool
}

// BeginScript starts a script, which must be ended. There is one at a time.
func (c *Call) BeginScript(options ScriptOptions) *Script {
	e := c.engine
	s := &e.scriptSpace
	*s = Script{ScriptOptions: options, call: c, db: c.Client.DB, out: resp.Writer{Buf: s.out.Buf[:0]}}
	e.script = s
	e.feedMonitors(c)
	return s
}

// End ends the script. A SELECT inside it does not outlast it.
func (s *Script) End() {
	s.relock()
	e := s.call.engine
	s.call.Client.DB = s.db
	e.script = nil
	if cap(s.out.Buf) > maxPooledBuffer {
		s.out.Buf = nil
	}
	if s.started != 0 {
		e.scriptBegan.Store(0)
	}
	if e.busy {
		e.busy = false
		e.notBusy.Broadcast()
	}
}

// Call runs a command for the script. It returns the reply in RESP, which
// holds until the next call and may be an error reply; or, if the command was
// refused before it ran, that error in the wording for scripts.
func (s *Script) Call(args [][]byte, resp3 bool) (reply []byte, err error) {
	s.relock()
	e := s.call.engine
	client := s.call.Client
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
	cmd, err := resolve(e.names.find(args[0]), args)
	switch {
	case cmd == nil:
		return nil, spec.Error("ERR Unknown Redis command called from script")
	case err != nil:
		return cmd, spec.Error("ERR Wrong number of args calling Redis command from script")
	case cmd.Is(spec.NoScript) && !s.mayDebug(cmd):
		return cmd, spec.Error("ERR This Redis command is not allowed from script")
	case s.call.Replaying() && actsOutside(cmd):
		return cmd, s.refuseReplay(cmd)
	}
	if err := e.authorize(s.call.Client, cmd, args, InScript); err != nil {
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
	case cmd.Is(spec.Grows) && e.outOfMemory && !s.IgnoresOOM:
		return cmd, spec.ErrOOM
	}
	if cmd.Is(spec.Write) {
		// Even a script that has begun to write must stop here, or all would wait for a record that cannot be logged.
		return cmd, s.call.ReserveLog(args)
	}
	return cmd, nil
}

func (s *Script) mayDebug(cmd *Command) bool {
	e := s.call.engine
	return e.scriptsDebug && cmd.Is(spec.Protected) && e.settings.EnableDebugCommand.Allows(s.call.Client.Local)
}

// LetScriptsDebug serves DEBUG SET-DISABLE-DENY-SCRIPTS. Redis then allows
// every command; here scripts stay out of EVAL, MULTI and the like.
func (e *Engine) LetScriptsDebug(on bool) { e.scriptsDebug = on }

// Permits reports whether the script's user may run a command, for redis.acl_check_cmd.
func (s *Script) Permits(args [][]byte) (bool, error) {
	s.relock()
	e := s.call.engine
	cmd, err := resolve(e.names.find(args[0]), args)
	switch {
	case cmd == nil:
		return false, spec.Error("ERR Invalid command passed to redis.acl_check_cmd()")
	case err != nil:
		return false, spec.Error("ERR Wrong number of args for redis.acl_check_cmd()")
	}
	return e.authorize(s.call.Client, cmd, args, AsQuestion) == nil, nil
}

// collect gathers a streamed reply, which the script must hold whole. It joins the
// pieces only at the end, so that one that is too long takes no more than the limit.
func (s *Script) collect(produce func(*resp.Writer)) {
	if s.tooLong {
		return
	}
	source := newStream(produce, s.out.RESP3)
	defer source.stop()
	source.start(func() {})
	var gathered chunks
	defer gathered.releaseAll()
	room := s.call.Config().ScriptMaxMemory - int64(len(s.out.Buf))
	for piece := range source.pieces {
		gathered.push(piece)
		if gathered.bytes > room {
			s.tooLong = true
			return
		}
	}
	s.out.Buf = slices.Grow(s.out.Buf, int(gathered.bytes))
	for piece := gathered.first; piece != nil; piece = piece.next {
		s.out.Buf = append(s.out.Buf, piece.data...)
	}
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
		s.started = e.uptime()
		e.scriptBegan.Store(int64(s.started))
	}
	e.serveObserver()
	if limit := e.settings.BusyReplyThreshold; !e.busy && limit > 0 && s.Running().Milliseconds() >= limit {
		e.logger.Warn("a script is still running; other clients get BUSY", "script", s.Name, "after", s.Running())
		e.busy = true
		s.call.Client.peer.Detach()
	}
	if e.busy {
		e.mu.lend()
	}
	killed = s.killed || e.stopping.Load()
	if e.busy && !s.keepsLock {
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
func (c *Call) Time() time.Time {
	if c.script == nil {
		return c.engine.clock()
	}
	if c.script.time.IsZero() {
		c.script.time = c.engine.clock()
	}
	return c.script.time
}

// Running is about how long the script has run.
func (s *Script) Running() time.Duration { return s.call.engine.uptime() - s.started }

// Invocation is the command that started the script.
func (s *Script) Invocation() [][]byte { return s.call.Args }

// RunningScript returns the script that keeps the server busy, or nil.
func (c *Call) RunningScript() *Script { return c.engine.script }

// KillScript serves SCRIPT KILL and, with function set, FUNCTION KILL.
func (c *Call) KillScript(function bool) error {
	switch s := c.engine.script; {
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

// OutOfMemory reports whether commands that grow the data are being refused.
func (c *Call) OutOfMemory() bool { return c.engine.outOfMemory && !c.Replaying() }

// WriteRefusal is the reply to a write while the server takes none, or nil.
func (c *Call) WriteRefusal() error {
	if c.engine.link != nil && !c.Client.follows {
		return ErrReadOnly
	}
	return c.engine.writeRefusal()
}

// Attachment returns the state that a command family keeps per engine, such
// as compiled scripts. create makes it at the first use.
func Attachment[T any](c *Call, create func() *T) *T {
	for _, attached := range c.engine.attachments {
		if state, ok := attached.(*T); ok {
			return state
		}
	}
	state := create()
	c.engine.attachments = append(c.engine.attachments, state)
	return state
}

// CloneArgs copies arguments, to keep them after the call.
func CloneArgs(args [][]byte) [][]byte {
	joined := bytes.Join(args, nil)
	cloned := make([][]byte, len(args))
	for i, arg := range args {
		cloned[i], joined = joined[:len(arg):len(arg)], joined[len(arg):]
	}
	return cloned
}
