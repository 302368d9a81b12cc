package script

import (
	"crypto/sha1"
	"encoding/hex"
	"math"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/script/lua"
	"github.com/cairn/cairn/engine/script/lualib"
)

// The levels of redis.log.
const (
	LogDebug = iota
	LogVerbose
	LogNotice
	LogWarning
)

// api is the table that a running script knows as redis.
func (m *machine) api(version string) *lua.Table {
	t := withConstants(version, lualib.Functions{
		"call": m.call, "pcall": m.protectedCall, "log": m.log, "setresp": m.setProtocol, "acl_check_cmd": m.checkACL,
		"sha1hex": sha1Hex, "error_reply": errorReply, "status_reply": statusReply, "set_repl": setReplication,
		"replicate_commands": func(lua.Call) lua.Value { return lua.Bool(true) },
		// These two act only under the debugger, which Cairn does not have.
		"breakpoint": func(lua.Call) lua.Value { return lua.Bool(false) },
		"debug":      func(c lua.Call) lua.Value { return c.Return() },
	})
	for flags, name := range []string{"REPL_NONE", "REPL_AOF", "REPL_REPLICA", "REPL_ALL"} {
		t.SetField(name, lua.Int(flags))
	}
	t.SetField("REPL_SLAVE", t.Field("REPL_REPLICA"))
	return t
}

// setAPI gives the table both its names: Redis's and Valkey's.
func setAPI(globals, api *lua.Table) {
	globals.SetField("redis", api.Value())
	globals.SetField("server", api.Value())
}

// withConstants adds what the redis table has even while a library loads.
func withConstants(version string, functions lualib.Functions) *lua.Table {
	t := functions.Table()
	for level, name := range []string{LogDebug: "LOG_DEBUG", LogVerbose: "LOG_VERBOSE", LogNotice: "LOG_NOTICE", LogWarning: "LOG_WARNING"} {
		t.SetField(name, lua.Int(level))
	}
	packed := 0
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part)
		packed = packed<<8 | n
	}
	t.SetField("REDIS_VERSION", lua.String(version))
	t.SetField("REDIS_VERSION_NUM", lua.Int(packed))
	return t
}

// check raises an error reply unless ok.
func check(c lua.Call, ok bool, why string) {
	if !ok {
		c.Raise(errorTable(c.State, "ERR "+why))
	}
}

// request is a command's arguments, in buffers that the next one reuses.
type request struct {
	args  [][]byte
	bytes []byte
}

// fill returns an error's text if the values are no command.
func (r *request) fill(c lua.Call) (problem string) {
	if len(c.Args) == 0 {
		return "ERR Please specify at least one argument for this redis lib call"
	}
	r.args = r.args[:0]
	r.bytes = r.bytes[:0]
	for _, v := range c.Args {
		start := len(r.bytes)
		switch v.Kind() {
		case lua.StringKind:
			c.Take(len(v.Text()))
			r.bytes = append(r.bytes, v.Text()...)
		case lua.NumberKind:
			r.bytes = appendExactly(r.bytes, v.Float())
		default:
			return "ERR Lua redis lib command arguments must be strings or integers"
		}
		r.args = append(r.args, r.bytes[start:len(r.bytes):len(r.bytes)])
	}
	return ""
}

// appendExactly keeps all of a number's digits, where Lua would print 14.
func appendExactly(dst []byte, f float64) []byte {
	if n := lua.Truncate(f); float64(n) == f && math.Abs(f) <= 1<<62 {
		return number.AppendInt(dst, n)
	}
	if math.IsNaN(f) {
		return lua.AppendNumber(dst, f)
	}
	return number.AppendFloat(dst, f)
}

func (m *machine) run(c lua.Call) (reply lua.Value, failed bool) {
	if problem := m.command.fill(c); problem != "" {
		return errorTable(c.State, problem), true
	}
	raw, err := m.host.Call(m.command.args, m.resp3)
	if err != nil {
		return commandError(c.State, err.Error()), true
	}
	return m.fromReply(raw), len(raw) > 0 && raw[0] == '-'
}

func (m *machine) call(c lua.Call) lua.Value {
	reply, failed := m.run(c)
	if failed {
		c.Raise(reply)
	}
	return reply
}

func (m *machine) protectedCall(c lua.Call) lua.Value {
	reply, _ := m.run(c)
	return reply
}

func (m *machine) checkACL(c lua.Call) lua.Value {
	if problem := m.command.fill(c); problem != "" {
		c.Raise(errorTable(c.State, problem))
	}
	allowed, err := m.host.Permits(m.command.args)
	if err != nil {
		c.Raise(errorTable(c.State, err.Error()))
	}
	return lua.Bool(allowed)
}

func (m *machine) log(c lua.Call) lua.Value {
	check(c, len(c.Args) >= 2, "redis.log() requires two arguments or more.")
	level, ok := c.Arg(1).ToNumber()
	check(c, ok, "First argument must be a number (log level).")
	check(c, LogDebug-1 < level && level < LogWarning+1, "Invalid log level.")
	m.host.Log(int(level), strings.Clone(c.Join(c.Args[1:], " ").Text()))
	return c.Return()
}

// lenient is an argument as an integer, or 0.
func lenient(c lua.Call) int64 {
	f, _ := c.Arg(1).ToNumber()
	return lua.Truncate(f)
}

func (m *machine) setProtocol(c lua.Call) lua.Value {
	check(c, len(c.Args) == 1, "redis.setresp() requires one argument.")
	version := lenient(c)
	check(c, version == 2 || version == 3, "RESP version must be 2 or 3.")
	m.resp3 = version == 3
	return c.Return()
}

// setReplication only checks its argument: a write that was left out of the log would be lost.
func setReplication(c lua.Call) lua.Value {
	check(c, len(c.Args) == 1, "redis.set_repl() requires one argument.")
	check(c, lenient(c)&^3 == 0, "Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	return c.Return()
}

func digest(text string) string {
	sum := sha1.Sum([]byte(text))
	return hex.EncodeToString(sum[:])
}

func sha1Hex(c lua.Call) lua.Value {
	check(c, len(c.Args) == 1, "wrong number of arguments")
	text, _ := c.Arg(1).ToString()
	c.Spend(len(text))
	return lua.String(digest(text))
}

const badReplyArgs = "ERR wrong number or type of arguments"

func errorReply(c lua.Call) lua.Value {
	if len(c.Args) != 1 || c.Arg(1).Kind() != lua.StringKind {
		return errorTable(c.State, badReplyArgs)
	}
	text := strings.TrimPrefix(lua.UntilNUL(c.Text(1)), "-")
	code, message, hasCode := strings.Cut(text, " ")
	if !hasCode {
		code = "ERR"
		message = text
	}
	return errorTable(c.State, code+" "+strings.Trim(message, "\r\n"))
}

func statusReply(c lua.Call) lua.Value {
	if len(c.Args) != 1 || c.Arg(1).Kind() != lua.StringKind {
		return errorTable(c.State, badReplyArgs)
	}
	return c.Record("ok", c.Arg(1))
}
