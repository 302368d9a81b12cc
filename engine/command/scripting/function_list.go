package scripting

import (
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/glob"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/script"
	"github.com/cairn/cairn/engine/spec"
)

const language = "LUA"

func listLibraries(c *engine.ServerCall) error {
	pattern := []byte("*")
	hasPattern := false
	withCode := false
	for args := c.Args[2:]; len(args) > 0; args = args[1:] {
		switch {
		case !withCode && spec.Is(args[0], "WITHCODE"):
			withCode = true
		case hasPattern || !spec.Is(args[0], "LIBRARYNAME"):
			return spec.Errorf("ERR Unknown argument %s", resp.CutAtNUL(args[0], len(args[0])))
		case len(args) == 1:
			return spec.Error("ERR library name argument was not given")
		default:
			pattern = args[1]
			hasPattern = true
			args = args[1:]
		}
	}
	listed := slices.DeleteFunc(stateOf(c).libraries.All(), func(l *script.Library) bool { return !glob.MatchFold(pattern, []byte(l.Name)) })
	c.Out.Array(len(listed))
	for _, library := range listed {
		describeLibrary(c.Out, library, withCode)
	}
	return nil
}

// words writes strings that are parts of a map.
func words(out *resp.Writer, all ...string) {
	for _, word := range all {
		out.BulkString(word)
	}
}

func describeLibrary(out *resp.Writer, library *script.Library, withCode bool) {
	if withCode {
		out.Map(4)
	} else {
		out.Map(3)
	}
	words(out, "library_name", library.Name, "engine", language, "functions")
	out.Array(len(library.Functions))
	for _, function := range library.Functions {
		describeFunction(out, function)
	}
	if withCode {
		out.BulkString("library_code")
		out.Bulk(library.Source)
	}
}

func describeFunction(out *resp.Writer, function *script.Function) {
	out.Map(3)
	words(out, "name", function.Name, "description")
	if function.Description != nil {
		out.BulkString(*function.Description)
	} else {
		out.Null()
	}
	out.BulkString("flags")
	flags := function.Flags.Names()
	out.Set(len(flags))
	for _, flag := range flags {
		out.Status(flag)
	}
}

func functionStats(c *engine.ServerCall) error {
	running := c.RunningScript()
	if running != nil && !running.Function {
		return c.KillScript(true) // It refuses, with the BUSY that names SCRIPT KILL.
	}
	c.Out.Map(2)
	c.Out.BulkString("running_script")
	if running != nil {
		describeRunning(c.Out, running)
	} else {
		c.Out.Null()
	}
	libraries, functions := stateOf(c).libraries.Size()
	c.Out.BulkString("engines")
	c.Out.Map(1)
	c.Out.BulkString(language)
	c.Out.Map(2)
	c.Out.BulkString("libraries_count")
	c.Out.Count(libraries)
	c.Out.BulkString("functions_count")
	c.Out.Count(functions)
	return nil
}

func describeRunning(out *resp.Writer, running *engine.Script) {
	out.Map(3)
	words(out, "name", running.Name, "command")
	out.Array(len(running.Invocation()))
	for _, arg := range running.Invocation() {
		out.Bulk(arg)
	}
	out.BulkString("duration_ms")
	out.Int(running.Running().Milliseconds())
}
