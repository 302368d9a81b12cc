package engine

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/invariants"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
	"github.com/cairn/cairn/engine/value"
)

// Call is one run of a command about keys, and all that its handler may use: the arguments, the keys and the
// reply. The call, its arguments and the keys that it finds are valid only until the handler returns.
type Call struct {
	Command *Command
	// Args starts with the command's name.
	Args [][]byte
	Out  *resp.Writer
	// Now is the time in Unix milliseconds. It stands still during a transaction or a script.
	Now    int64
	Source spec.Source

	engine *Engine
	client *Client
	hints  []keyspace.Hint
	// keysBelow and textBelow are how much of the stack the calls around this one use.
	keysBelow, textBelow int
	// replyStart is where the reply began in Out. It is negative once a lazy part has taken the beginning away.
	replyStart resp.Mark
	progress
}

// progress is the part of a Call that is zero when it begins.
type progress struct {
	// nested is set inside a transaction or a script; retried, when a command that has waited runs again.
	nested, retried bool
	// changed says that the handler changed data, and logged that it has said how.
	changed, logged bool
	// waits says that the handler has parked its client instead of replying.
	waits bool
	// expiring is set while changes are deletions of what is past its deadline.
	expiring bool
	// script is the script that made the call, if any.
	script    *Script
	stopwatch stats.Stopwatch
	// work is nil until the call has been slow or large, or has left work to another goroutine.
	work *stats.Work
}

// ServerCall is the Call of a command about the connection or the server, which may use both.
type ServerCall struct{ Call }

// stack is what calls borrow from, so that running one allocates nothing.
type stack struct {
	calls                 []*ServerCall
	keys                  []*Key
	callsInUse, keysInUse int
	// text has the results of Arg.
	text []byte
	// lastDigits is lastInt in decimal.
	lastInt    int64
	lastDigits []byte

	// script is nil, or points to scriptSpace while a script runs.
	script      *Script
	scriptSpace Script
	// scriptsDebug lets scripts run DEBUG.
	scriptsDebug bool
	// audit is nil, except while a command about keys runs in a build with the tag `invariants`.
	audit *invariants.Audit
	// unreplayable is why the script that is being replayed must count as failed.
	unreplayable error
}

func (e *Engine) pushCall(client *Client, cmd *Command, args [][]byte) *ServerCall {
	s := &e.stack
	if s.callsInUse == len(s.calls) {
		s.calls = append(s.calls, &ServerCall{Call{engine: e}})
	}
	c := s.calls[s.callsInUse]
	s.callsInUse++
	c.Command = cmd
	c.Args = args
	c.Out = client.Out()
	c.Now = e.Clock.Ms
	c.Source = client.source
	c.client = client
	c.hints = nil
	c.keysBelow = s.keysInUse
	c.textBelow = len(s.text)
	c.progress = progress{}
	return c
}

func (e *Engine) popCall(c *ServerCall) {
	s := &e.stack
	s.callsInUse--
	s.keysInUse = c.keysBelow
	s.text = s.text[:c.textBelow]
}

// trim lets go of what finished calls still point to.
func (s *stack) trim() {
	const keptKeys, keptScratch, keptBytes = 256, 8, 256 << 10
	if len(s.keys) > keptKeys {
		s.keys = slices.Clone(s.keys[:keptKeys])
	}
	for i, k := range s.keys {
		*k = Key{scratch: k.scratch}
		if cap(k.scratch) > keptBytes || i > keptScratch {
			k.scratch = nil
		}
	}
	for _, c := range s.calls {
		c.Call = Call{engine: c.engine}
	}
	if cap(s.text) > keptBytes {
		s.text = nil
	}
}

// DB is the selected database.
func (c *Call) DB() int { return c.client.DB }

// Config is the settings in force.
func (c *Call) Config() *config.Config { return c.engine.Config() }

// Limits are the thresholds of the compact encodings.
func (c *Call) Limits() *value.Limits { return &c.Config().Limits }

// InScript reports whether a script made the call.
func (c *Call) InScript() bool { return c.script != nil }

// MaxStringSize is the longest string that a command may make.
func (c *Call) MaxStringSize() int64 {
	if c.Source != spec.FromClient {
		return math.MaxInt64
	}
	return c.Config().MaxBulkLen
}

// Random is the source of chance. A lazy reply must seed one of its own from it.
func (c *Call) Random() *rand.Rand { return c.engine.random }

// MayReadAnyKey reports whether the user may run the command on keys that its arguments do not name.
func (c *Call) MayReadAnyKey() bool {
	user := c.client.User
	return user == nil || user.ReadsAllKeys(c.Command, c.Args, c.DB())
}

// Redact hides an argument from SLOWLOG and MONITOR. Call it once the argument has been used.
func (c *Call) Redact(index int) { c.Args[index] = []byte("(redacted)") }

// IntArg formats a number for LogAs, without allocating.
func (c *Call) IntArg(n int64) []byte {
	s := &c.engine.stack
	// Deadlines, the usual numbers, are long and the same for many commands in a row.
	if n != s.lastInt || len(s.lastDigits) == 0 {
		s.lastInt = n
		s.lastDigits = number.AppendInt(s.lastDigits[:0], n)
	}
	return Arg(c, s.lastDigits)
}

// Arg copies text for LogAs, or to keep it across a change of the key that it points into.
func Arg[S ~string | ~[]byte](c *Call, text S) []byte {
	s := &c.engine.stack
	start := len(s.text)
	s.text = append(s.text, text...)
	return s.text[start:len(s.text):len(s.text)]
}

// ArityError is the reply to a number of arguments that the row's Arity lets through but is wrong.
func (c *Call) ArityError() error { return c.Command.arityError() }

// ExpireTimeError is the reply to a deadline that is out of range.
func (c *Call) ExpireTimeError() error {
	return spec.Errorf("ERR invalid expire time in '%s' command", c.Command.fullName)
}

// SubcommandError is the reply to a subcommand whose arguments make no sense.
func (c *Call) SubcommandError() error {
	return spec.Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", spec.Quote(c.Args[1]), c.Command.top().Name)
}

// Engine is the server. Its lock is held.
func (c *ServerCall) Engine() *Engine { return c.engine }

// Client is who sent the command.
func (c *ServerCall) Client() *Client { return c.client }

// Nested reports whether a transaction or a script made the call.
func (c *ServerCall) Nested() bool { return c.nested }

// SetConfig puts new settings in force, or none of them.
func (c *ServerCall) SetConfig(next *config.Config) error {
	e := c.engine
	if err := e.Settings.Change(next, e.logger); err != nil {
		return err
	}
	e.Stats.Reconfigure()
	e.conns.EvictClients()
	return nil
}

// Attached is state that a family of commands keeps for each engine, such as compiled scripts.
type Attached interface {
	// Tick does its own work, if it has any. It runs under the lock, and never while a script does.
	Tick(*Engine)
}

// Attachment returns the engine's state of one type. create makes it at the first use.
func Attachment[T Attached](c *ServerCall, create func() T) T {
	for _, attached := range c.engine.attachments {
		if state, ok := attached.(T); ok {
			return state
		}
	}
	state := create()
	c.engine.attachments = append(c.engine.attachments, state)
	return state
}
