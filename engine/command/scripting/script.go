package scripting

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
)

// Hints for cluster clients.
var (
	onAllNodes  = []string{"request_policy:all_nodes", "response_policy:all_succeeded"}
	onAllShards = []string{"request_policy:all_shards", "response_policy:all_succeeded"}
	onAnyShard  = []string{"request_policy:all_shards", "response_policy:one_succeeded"}
)

var scriptCommand = engine.Command{
	Name: "SCRIPT", Arity: -2, Group: spec.ScriptingGroup, Since: "2.6.0", Summary: "Manages the script cache.",
	Sub: []engine.Command{
		{Name: "DEBUG", Arity: 3, Flags: spec.NoScript, Serve: debugScripts,
			Since: "3.2.0", Syntax: "<YES | SYNC | NO>", Summary: "Accepts only NO: there is no debugger."},
		{Name: "EXISTS", Arity: -3, Flags: spec.NoScript, Serve: scriptsExist,
			Tips:  []string{"request_policy:all_shards", "response_policy:agg_logical_and"},
			Since: "2.6.0", Syntax: "sha1 [sha1 ...]", Summary: "Tells which scripts are cached."},
		{Name: "FLUSH", Arity: -2, Flags: spec.NoScript, Serve: flushScripts, Tips: onAllNodes,
			Since: "2.6.0", Syntax: "[ASYNC | SYNC]", Summary: "Empties the script cache."},
		{Name: "KILL", Arity: 2, Flags: spec.NoScript | spec.AllowBusy | spec.NoData, Serve: killing(false), Tips: onAnyShard,
			Since: "2.6.0", Summary: "Stops a busy script that has not written."},
		{Name: "LOAD", Arity: 3, Flags: spec.NoScript | spec.Stale, Serve: loadScript, Tips: onAllNodes,
			Since: "2.6.0", Syntax: "script", Summary: "Caches a script without running it, and gives its SHA-1."},
		engine.HelpRow("5.0.0"),
	},
}

func debugScripts(c *engine.ServerCall) error {
	switch spec.Word(c.Args[2]) {
	case "NO":
		c.Out.OK()
		return nil
	case "YES", "SYNC":
		return spec.Error("ERR Cairn has no Lua debugger")
	}
	return spec.Error("ERR Use SCRIPT DEBUG YES/SYNC/NO")
}

func scriptsExist(c *engine.ServerCall) error {
	cache := stateOf(c).cache
	c.Out.Array(len(c.Args[2:]))
	for _, sha := range c.Args[2:] {
		c.Out.Flag(cache.Find(sha) != nil)
	}
	return nil
}

// hasFlushMode reports whether FLUSH has nothing after it but ASYNC or SYNC, which make no difference.
func hasFlushMode(c *engine.ServerCall) bool {
	return len(c.Args) == 2 || len(c.Args) == 3 && (spec.Is(c.Args[2], "ASYNC") || spec.Is(c.Args[2], "SYNC"))
}

func flushScripts(c *engine.ServerCall) error {
	if !hasFlushMode(c) {
		return spec.Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	s := stateOf(c)
	s.cache.Flush()
	s.charge(c.Engine())
	c.Out.OK()
	return nil
}

func killing(function bool) func(*engine.ServerCall) error {
	return func(c *engine.ServerCall) error {
		if err := c.KillScript(function); err != nil {
			return err
		}
		c.Out.OK()
		return nil
	}
}

func loadScript(c *engine.ServerCall) error {
	s := stateOf(c)
	program, err := s.cache.Load(c.Args[2], true, limitsOf(c))
	if err != nil {
		return err
	}
	s.charge(c.Engine())
	c.Out.BulkString(program.Name)
	return nil
}
