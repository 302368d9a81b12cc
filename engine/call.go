package engine

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

// Call is one run of a command, and all that its handler may use. The call,
// its arguments and the keys it finds hold only until the handler returns.
type Call struct {
	Command *Command
	// Args starts with the command's name.
	Args [][]byte
	Out  *resp.Writer
	// Now is the time in Unix milliseconds. It stands still during a transaction or a script.
	Now    int64
	Client *Client

	engine *Engine
	hints  []keyspace.Hint
	// script is the script that made the call, if any.
	script *Script
	state
}

type state struct {
	// nested is set inside a transaction or a script; retried, when a blocked command runs again.
	nested, retried bool
	// changed says that the handler changed data, and logged that it has said how.
	changed, logged bool
	// blocked says that the handler has parked its client instead of replying.
	blocked bool
	// expiring is set while changes are deletions of what is past its deadline.
	expiring bool
	// started is the uptime from which the call is timed, or zero. later is set if its work goes on elsewhere.
	started time.Duration
	later   *work
}

// Engine is for commands about the server itself. The engine lock is held.
func (c *Call) Engine() *Engine { return c.engine }

// DB is the selected database.
func (c *Call) DB() int { return c.Client.DB }

// Config is the settings in force.
func (c *Call) Config() *config.Config { return c.engine.settings }

// Limits are the thresholds of the compact encodings.
func (c *Call) Limits() *value.Limits { return &c.engine.settings.Limits }

// Replaying reports whether the command comes from the log or a primary. Then nothing
// expires, and no limit may refuse it.
func (c *Call) Replaying() bool { return c.Client.replays }

// Recovering is Replaying but for a primary's commands, which are logged and announced.
func (c *Call) Recovering() bool { return c.Client.replays && !c.Client.follows }

// FromRedisAOF reports whether what is being replayed is in Redis's form: its log, or any primary's stream.
func (c *Call) FromRedisAOF() bool { return c.Client.replaysAOF }

// FromOwnLog reports whether it is Cairn's, which also has the effects that depended on a setting.
func (c *Call) FromOwnLog() bool { return c.Replaying() && !c.FromRedisAOF() }

// InScript reports whether a script made the call.
func (c *Call) InScript() bool { return c.script != nil }

// Nested reports whether a transaction or a script made the call.
func (c *Call) Nested() bool { return c.nested }

// MaxStringSize is the longest string that a command may make.
func (c *Call) MaxStringSize() int64 {
	if c.Replaying() {
		return math.MaxInt64
	}
	return c.engine.settings.MaxBulkLen
}

// Random is the source of chance. A Stream function must seed one of its own from it.
func (c *Call) Random() *rand.Rand { return c.engine.random }

// AlreadyPast reports whether a deadline that is being set has passed, so that
// the command should delete instead and log that. In replay none has.
func (c *Call) AlreadyPast(deadline int64) bool { return deadline <= c.Now && !c.Replaying() }

// IntArg formats a number for LogAs, without allocating.
func (c *Call) IntArg(n int64) []byte {
	e := c.engine
	// Deadlines, the usual numbers, are long and the same for many commands in a row.
	if n != e.lastInt || len(e.lastDigits) == 0 {
		e.lastInt, e.lastDigits = n, number.AppendInt(e.lastDigits[:0], n)
	}
	return Arg(c, e.lastDigits)
}

// Arg copies text for LogAs, or to keep it across a change of the key that it points into.
func Arg[S ~string | ~[]byte](c *Call, text S) []byte {
	e := c.engine
	start := len(e.argSpace)
	e.argSpace = append(e.argSpace, text...)
	return e.argSpace[start:len(e.argSpace):len(e.argSpace)]
}

// Help replies with a container command's subcommands, from their rows.
func Help(c *Call) error {
	parent := c.Command.top()
	c.Out.Array(1 + 2*len(parent.Sub))
	c.Out.Status(parent.Name + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
	for i := range parent.Sub {
		sub := &parent.Sub[i]
		if sub.Syntax == "" {
			c.Out.Status(sub.Name)
		} else {
			c.Out.Status(sub.Name + " " + sub.Syntax)
		}
		c.Out.Status("    " + sub.Summary)
	}
	return nil
}

// HelpRow is the HELP subcommand that every container command has.
func HelpRow(since string) Command {
	return Command{Name: "HELP", Arity: 2, Flags: spec.Loading | spec.Stale | spec.NoData, Run: Help, Since: since, Summary: "Lists the subcommands."}
}
