// Package scripting holds EVAL, SCRIPT, FCALL and FUNCTION.
package scripting

import (
	"context"
	"log/slog"
	"slices"
	"strconv"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/script"
)

// Commands are the family's rows.
var Commands = slices.Concat(evalCommands, []engine.Command{scriptCommand, functionCommand})

// state is what one engine keeps of scripts.
type state struct {
	cache     *script.Cache
	libraries *script.Libraries
	running   host
}

func stateOf(c *engine.Call) *state {
	return engine.Attachment(c, func() *state {
		return &state{cache: script.NewCache(engine.RedisVersion), libraries: script.NewLibraries(engine.RedisVersion)}
	})
}

// Info gives the family's fields of one section of INFO.
func Info(c *engine.Call, section string) []engine.Field {
	field := func(name string, n int64) engine.Field {
		return engine.Field{Name: name, Value: strconv.FormatInt(n, 10)}
	}
	switch s := stateOf(c); section {
	case "memory":
		scripts, bytes := s.cache.Size()
		libraries, functions := s.libraries.Size()
		return []engine.Field{
			field("used_memory_scripts_eval", bytes), field("number_of_cached_scripts", int64(scripts)),
			field("number_of_functions", int64(functions)), field("number_of_libraries", int64(libraries)),
		}
	case "stats":
		return []engine.Field{field("evicted_scripts", s.cache.Evicted)}
	}
	return nil
}

// host is the engine as a script sees it.
type host struct {
	*engine.Script
	call *engine.Call
}

var logLevels = [...]slog.Level{
	script.LogDebug: slog.LevelDebug, script.LogVerbose: slog.LevelDebug + 1,
	script.LogNotice: slog.LevelInfo, script.LogWarning: slog.LevelWarn,
}

// Log passes the text as a value, which the logger quotes, so that it cannot forge a line.
func (h *host) Log(level int, message string) {
	h.call.Engine().Logger().Log(context.Background(), logLevels[level], "a script says", "text", message)
}

func (h *host) Poll() error {
	switch {
	case !h.Script.Poll():
		return nil
	case h.Function:
		return engine.Error("ERR Script killed by user with FUNCTION KILL...")
	}
	return engine.Error("ERR Script killed by user with SCRIPT KILL...")
}

func (h *host) Memory() (limit, exempt int64) {
	return h.call.Config().ScriptMaxMemory, h.call.Engine().UsedMemory()
}
