// Package script runs Redis's scripts and functions: the redis API, the
// conversions between Lua and replies, the script cache and the libraries.
// Nothing in it is safe for concurrent use.
package script

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/script/lua"
	"github.com/cairn/cairn/engine/script/lualib"
)

// Host is the server, as one running script sees it.
type Host interface {
	// Call runs a command. The reply, which may be an error, holds until the
	// next call. err is the reason why the command did not run.
	Call(args [][]byte, resp3 bool) (reply []byte, err error)
	// Permits reports whether the user may run a command. It fails if there is no such command.
	Permits(args [][]byte) (bool, error)
	// Log writes a message at one of the levels from LogDebug to LogWarning.
	Log(level int, message string)
	// Poll is called often while a script runs long. An error stops the script.
	Poll() error
	// KeepLock is called when the Lua code has ended, before the reply or any size is written.
	KeepLock()
	// Memory is lua.Supervisor's.
	Memory() int64
}

// ReplyError is the error reply with which a script ended.
type ReplyError struct {
	Text string
	// Counted is true if a command of the script gave this reply, which is then in the statistics already.
	Counted bool
}

func (f *ReplyError) Error() string { return f.Text }

// Program is a script or a function that is ready to run.
type Program struct {
	// Name is a script's SHA-1 or a function's name.
	Name  string
	Flags Flags

	machine *machine
	body    lua.Value
	// library is nil for a script.
	library *Library
}

// machine is one Lua state. Scripts share one, and functions another.
type machine struct {
	lua.State
	// main is a native function, so that a reply is made under the script's limits too.
	main lua.Value
	// takesArgs is true if keys and arguments are parameters, and not the globals KEYS and ARGV.
	takesArgs bool

	// What follows belongs to the running script.
	host    Host
	out     *resp.Writer
	words   [][]byte
	keys    int
	failure *ReplyError
	command request
	resp3   bool // as redis.setresp chose
}

func newMachine(version string, takesArgs bool) *machine {
	m := &machine{takesArgs: takesArgs}
	m.Supervisor, m.main = m, lua.NewNative(m.runAndReply)
	lualib.Open(&m.State)
	setAPI(m.Globals, m.api(version))
	m.Globals.Meta = strict
	return m
}

// strict is the metatable that makes reading a missing name an error.
var strict = lualib.Indexing(lua.NewNative(func(c lua.Call) lua.Value {
	c.Fail("Script attempted to access nonexistent global variable '%s'", c.Text(2))
	return lua.Nil
}))

// Poll implements lua.Supervisor.
func (m *machine) Poll() {
	if err := m.host.Poll(); err != nil {
		m.Halt(errorTable(&m.State, err.Error()))
	}
}

// Memory implements lua.Supervisor.
func (m *machine) Memory() int64 { return m.host.Memory() }

// Run runs the program on words, of which the first keys are keys, and writes
// its reply. If that is an error, it is returned and nothing is written.
func (p *Program) Run(host Host, words [][]byte, keys int, out *resp.Writer) *ReplyError {
	m, start := p.machine, out.Mark()
	m.host = host
	m.out = out
	m.words = words
	m.keys = keys
	m.resp3 = false
	var inherited int64
	if p.library != nil {
		inherited = p.library.kept.Bytes
	}
	if p.library == nil || !p.library.kept.CanKeep {
		m.Lend()
	}
	_, raised := m.Run(inherited, m.main, p.body)
	if raised != nil {
		host.KeepLock()
		out.Rewind(start)
		m.failure = explain(raised)
		if raised.Chunk != "" {
			m.failure.Text += fmt.Sprintf(" script: %s, on @%s:%d.", p.Name, raised.Chunk, raised.Line)
		}
	}
	failure := m.failure
	m.release()
	if p.library != nil {
		p.library.worked(m.Steps())
	}
	return failure
}

const (
	// keptBytes is the largest buffer that outlasts a script.
	keptBytes = 64 << 10
	// machineBytes is about the size of a machine with its libraries.
	machineBytes = 32 << 10
)

func (m *machine) release() {
	if cap(m.command.bytes) > keptBytes {
		m.command = request{}
	}
	if m.RanLong() && !m.takesArgs {
		m.Globals.SetField("KEYS", lua.Nil)
		m.Globals.SetField("ARGV", lua.Nil)
	}
	m.Reclaim()
	m.host = nil
	m.out = nil
	m.words = nil
	m.failure = nil
}

func (m *machine) runAndReply(c lua.Call) lua.Value {
	keys := m.toTable(m.words[:m.keys])
	args := m.toTable(m.words[m.keys:])
	var result lua.Value
	if m.takesArgs {
		result = m.Apply(c.Arg(1), keys, args)
	} else {
		m.Globals.SetField("KEYS", keys)
		m.Globals.SetField("ARGV", args)
		result = m.Apply(c.Arg(1))
	}
	m.host.KeepLock()
	m.Hold(result)
	if t := result.Table(); t != nil && t.Field("err").Kind() == lua.StringKind {
		m.failure = failureOf(t)
	} else {
		m.reply(result, 0)
	}
	return lua.Nil
}

// toTable copies the keys or the arguments, and holds them, since a census passes over the globals.
func (m *machine) toTable(words [][]byte) lua.Value {
	t := m.NewTable(len(words), 0)
	m.Hold(t.Value())
	for i, word := range words {
		m.Afford(len(word))
		m.StoreAt(t, i+1, m.Copy(word))
	}
	return t.Value()
}

// countedMark is the field by which Redis marks a command's error in Lua.
const countedMark = "ignore_error_stats_update"

func errorTable(s *lua.State, text string) lua.Value { return s.Record("err", lua.String(text)) }

// commandError is the error table of a command that failed.
func commandError(s *lua.State, text string) lua.Value {
	failure := errorTable(s, text)
	failure.Table().SetField(countedMark, lua.Bool(true))
	return failure
}

// failureOf copies the text, which may be borrowed.
func failureOf(t *lua.Table) *ReplyError {
	text, ok := t.Field("err").ToString()
	if !ok {
		text = "ERR unknown error"
	}
	return &ReplyError{Text: strings.Clone(lua.UntilNUL(text)), Counted: t.Field(countedMark).Truthy()}
}

func explain(raised *lua.Error) *ReplyError {
	if t := raised.Value.Table(); t != nil {
		return failureOf(t)
	}
	return &ReplyError{Text: "ERR " + lua.UntilNUL(raised.Value.String())}
}

// refusal is an error in Redis's words, without its code.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }
