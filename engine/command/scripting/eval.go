package scripting

import (
	"crypto/sha1"
	"errors"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/script"
	"github.com/cairn/cairn/engine/spec"
)

const (
	runsScript  = spec.NoScript | spec.Stale | spec.SkipMonitor | spec.NoMandatoryKeys
	keysAndArgs = " numkeys [key [key ...]] [arg [arg ...]]"
)

var evalCommands = []engine.Command{
	writing("EVAL", eval, sourceOnlyReads, "2.6.0", "script", "Runs a Lua script atomically."),
	writing("EVALSHA", evalSHA, cachedOnlyReads, "2.6.0", "sha1", "Runs a cached script, named by its SHA-1."),
	writing("FCALL", callFunction, functionOnlyReads, "7.0.0", "function", "Runs a function of a loaded library."),
	reading("EVAL_RO", eval, "script", "Runs a Lua script that may not write."),
	reading("EVALSHA_RO", evalSHA, "sha1", "Runs a cached script that may not write."),
	reading("FCALL_RO", callFunction, "function", "Runs a function that declares no-writes."),
}

func writing(name string, run func(*engine.ServerCall) error, onlyReads func(*engine.ServerCall) bool, since, subject, summary string) engine.Command {
	return engine.Command{
		Name: name, Arity: -3, Group: spec.ScriptingGroup, Flags: runsScript | spec.MayWrite,
		Keys: spec.KeysCountedAt(2, spec.RW|spec.Access|spec.Update), Serve: run, OnlyReads: onlyReads,
		Since: since, Syntax: subject + keysAndArgs, Summary: summary,
	}
}

func reading(name string, run func(*engine.ServerCall) error, subject, summary string) engine.Command {
	row := writing(name, run, nil, "7.0.0", subject, summary)
	row.Flags, row.Keys = runsScript|spec.ReadOnly, spec.KeysCountedAt(2, spec.RO|spec.Access)
	return row
}

func sourceOnlyReads(c *engine.ServerCall) bool { return script.DeclaresNoWrites(c.Args[1]) }

func cachedOnlyReads(c *engine.ServerCall) bool {
	cached := stateOf(c).cache.Find(c.Args[1])
	return cached != nil && cached.Flags()&script.NoWrites != 0
}

func functionOnlyReads(c *engine.ServerCall) bool {
	function := stateOf(c).libraries.Find(c.Args[1])
	return function != nil && function.Flags&script.NoWrites != 0
}

const errNoScript spec.Error = "NOSCRIPT No matching script. Please use EVAL."

func eval(c *engine.ServerCall) error {
	keys, err := keyCount(c, spec.ErrNotInteger)
	if err != nil {
		return err
	}
	s := stateOf(c)
	program, err := s.cache.Load(c.Args[1], false, limitsOf(c))
	if err != nil {
		return err
	}
	return s.run(c, program, keys, false)
}

func evalSHA(c *engine.ServerCall) error {
	if len(c.Args[1]) != 2*sha1.Size {
		return errNoScript
	}
	keys, err := keyCount(c, spec.ErrNotInteger)
	if err != nil {
		return err
	}
	s := stateOf(c)
	cached := s.cache.Find(c.Args[1])
	if cached == nil {
		return errNoScript
	}
	return s.run(c, s.cache.Use(cached, limitsOf(c)), keys, false)
}

func callFunction(c *engine.ServerCall) error {
	c.UseLibraries()
	s := stateOf(c)
	function := s.libraries.Find(c.Args[1])
	if function == nil {
		return spec.Error("ERR Function not found")
	}
	keys, err := keyCount(c, "ERR Bad number of keys provided")
	if err != nil {
		return err
	}
	return s.run(c, &function.Program, keys, true)
}

func keyCount(c *engine.ServerCall, notInteger spec.Error) (int, error) {
	switch keys, err := spec.Int(c.Args[2]); {
	case err != nil:
		return 0, notInteger
	case keys > int64(len(c.Args[3:])):
		return 0, spec.Error("ERR Number of keys can't be greater than number of args")
	case keys < 0:
		return 0, spec.Error("ERR Number of keys can't be negative")
	default:
		return int(keys), nil
	}
}

func (s *state) run(c *engine.ServerCall, program *script.Program, keys int, function bool) error {
	defer s.charge(c.Engine())
	if err := admit(c, program.Flags); err != nil {
		return err
	}
	s.running = host{call: c, Script: c.BeginScript(engine.ScriptOptions{
		Function: function, Name: program.Name,
		ReadOnly:   c.Command.Is(spec.ReadOnly) || program.Flags&script.NoWrites != 0,
		IgnoresOOM: program.Flags&script.Undeclared == 0,
	})}
	failure := program.Run(&s.running, c.Args[3:], keys, c.Out)
	s.running.End()
	switch {
	case failure == nil:
		return nil
	case failure.Counted:
		c.Engine().Stats.Commands[c.Command.ID()].Failed++
		c.Out.Error(failure.Text)
		return nil
	}
	return spec.Error(failure.Text)
}

// admit judges a program as a whole, by what it declares.
func admit(c *engine.ServerCall, flags script.Flags) error {
	switch {
	case flags&(script.Undeclared|script.NoWrites) == 0 && errors.Is(c.WriteRefusal(), spec.ErrReadOnly):
		return spec.ErrReadOnly
	case flags&script.AllowStale == 0 && c.IsStale():
		return spec.ErrMasterDown
	case flags&(script.Undeclared|script.NoWrites) != 0:
		return nil
	case flags&script.AllowOOM == 0 && c.OutOfMemory():
		return spec.ErrOOM
	case c.Command.Is(spec.ReadOnly):
		return spec.Error("ERR Can not execute a script with write flag using *_ro command.")
	}
	return c.WriteRefusal()
}
