// Package scripting holds EVAL, SCRIPT, FCALL and FUNCTION.
package scripting

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/engine/script"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
	"github.com/cairn/cairn/engine/version"
)

// Commands are the family's rows.
var Commands = slices.Concat(evalCommands, []engine.Command{scriptCommand, functionCommand})

// state is what one engine keeps of scripts.
type state struct {
	cache     *script.Cache
	libraries *script.Libraries
	running   host
	// charged is what the engine's account has for the cache and the libraries.
	charged int64
	// nextRecount is when the libraries may be counted again.
	nextRecount time.Time
}

func stateOf(c *engine.ServerCall) *state {
	return engine.Attachment(c, func() *state {
		return &state{cache: script.NewCache(version.Redis), libraries: script.NewLibraries(version.Redis)}
	})
}

// Tick implements engine.Ticker. Counting takes at most a hundredth of the time.
func (s *state) Tick(e *engine.Engine) {
	if start := time.Now(); start.After(s.nextRecount) {
		s.libraries.Recount()
		s.charge(e)
		s.nextRecount = start.Add(100 * time.Since(start))
	}
}

// charge brings the engine's account up to date.
func (s *state) charge(e *engine.Engine) {
	total := s.cache.Usage().Total() + s.libraries.Usage().Total()
	if total != s.charged {
		s.charged = total
		e.Memory.SetCharge(memory.ForScripts, total)
	}
}

func limitsOf(c *engine.ServerCall) script.Limits {
	settings := c.Config()
	return script.Limits{Script: settings.ScriptMaxMemory, Server: settings.MaxMemory}
}

// Info gives the family's fields of one section of INFO.
func Info(c *engine.ServerCall, section string) []stats.Field {
	field := func(name string, n int64) stats.Field {
		return stats.Field{Name: name, Value: strconv.FormatInt(n, 10)}
	}
	switch s := stateOf(c); section {
	case "memory":
		eval := s.cache.Usage()
		loaded := s.libraries.Usage()
		libraries, functions := s.libraries.Size()
		return []stats.Field{
			field("used_memory_lua", eval.Compiled),
			field("used_memory_vm_eval", eval.Compiled),
			field("used_memory_scripts_eval", eval.Sources),
			field("number_of_cached_scripts", int64(s.cache.Len())),
			field("number_of_functions", int64(functions)),
			field("number_of_libraries", int64(libraries)),
			field("used_memory_vm_functions", loaded.Compiled),
			field("used_memory_vm_total", eval.Compiled+loaded.Compiled),
			field("used_memory_functions", loaded.Sources),
			field("used_memory_scripts", eval.Sources+loaded.Sources),
		}
	case "stats":
		return []stats.Field{field("evicted_scripts", s.cache.Evicted)}
	}
	return nil
}

// host is the engine as a script sees it.
type host struct {
	*engine.Script
	call *engine.ServerCall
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
	if !h.Script.Poll() {
		return nil
	}
	// Redis has the same words for FUNCTION KILL.
	return spec.Error("ERR Script killed by user with SCRIPT KILL...")
}

func (h *host) Memory() int64 { return h.call.Config().ScriptMaxMemory }
