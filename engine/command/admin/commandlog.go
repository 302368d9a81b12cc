package admin

import (
	"math"
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
)

const watches = spec.Admin | anyTime

var slowlogRow = engine.Command{
	Name: "SLOWLOG", Arity: -2, Since: "2.2.12", Summary: "Looks at the commands that took long.",
	Sub: []engine.Command{
		{
			Name: "GET", Arity: -2, Flags: watches, Serve: getLogged, Tips: []string{spec.TipToAllNodes, spec.TipUnpredictable},
			Since: "2.2.12", Syntax: "[count]", Summary: "Returns the latest slow commands: ten, or all for -1.",
		},
		{
			Name: "LEN", Arity: 2, Flags: watches, Serve: countLogged, Tips: []string{spec.TipToAllNodes, spec.TipSum, spec.TipUnpredictable},
			Since: "2.2.12", Summary: "Counts the entries.",
		},
		{
			Name: "RESET", Arity: 2, Flags: watches, Serve: resetLogged, Tips: []string{spec.TipToAllNodes, spec.TipAllSucceeded},
			Since: "2.2.12", Summary: "Forgets the entries.",
		},
		engine.HelpRow("6.2.0"),
	},
}

const logSyntax = "<SLOW | LARGE-REQUEST | LARGE-REPLY>"

var commandlogRow = engine.Command{
	Name: "COMMANDLOG", Arity: -2, Since: "8.1.0", Summary: "Looks at the commands that took long or were large.",
	Sub: []engine.Command{
		{
			Name: "GET", Arity: 4, Flags: watches, Serve: getLogged, Tips: []string{spec.TipToAllNodes, spec.TipUnpredictable},
			Since: "8.1.0", Syntax: "count " + logSyntax, Summary: "Returns the latest entries of a log, or all for -1. From Valkey.",
		},
		{
			Name: "LEN", Arity: 3, Flags: watches, Serve: countLogged, Tips: []string{spec.TipToAllNodes, spec.TipSum, spec.TipUnpredictable},
			Since: "8.1.0", Syntax: logSyntax, Summary: "Counts the entries of a log. From Valkey.",
		},
		{
			Name: "RESET", Arity: 3, Flags: watches, Serve: resetLogged, Tips: []string{spec.TipToAllNodes, spec.TipAllSucceeded},
			Since: "8.1.0", Syntax: logSyntax, Summary: "Forgets the entries of a log. From Valkey.",
		},
		engine.HelpRow("8.1.0"),
	},
}

// chosenLog is the slow log for SLOWLOG, and for COMMANDLOG the one that the last argument names.
func chosenLog(c *engine.ServerCall) (*stats.CommandLog, error) {
	recorder := &c.Engine().Stats
	switch name := c.Args[len(c.Args)-1]; {
	case isSlowlog(c) || spec.Is(name, "SLOW"):
		return &recorder.Slowlog, nil
	case spec.Is(name, "LARGE-REQUEST"):
		return &recorder.LargeRequests, nil
	case spec.Is(name, "LARGE-REPLY"):
		return &recorder.LargeReplies, nil
	}
	return nil, spec.Error("ERR type should be one of the following: slow, large-request, large-reply")
}

func isSlowlog(c *engine.ServerCall) bool { return c.Command.Parent().Name == "SLOWLOG" }

func getLogged(c *engine.ServerCall) (err error) {
	count := int64(10)
	switch {
	case len(c.Args) > 3 && isSlowlog(c):
		return c.SubcommandError()
	case len(c.Args) > 2:
		if count, err = spec.IntBetween(c.Args[2], -1, math.MaxInt64, "ERR count should be greater than or equal to -1"); err != nil {
			return err
		}
	}
	log, err := chosenLog(c)
	if err != nil {
		return err
	}
	entries := log.Entries
	w := c.Out
	if count >= 0 && count < int64(len(entries)) {
		entries = entries[len(entries)-int(count):]
	}
	w.Array(len(entries))
	for _, entry := range slices.Backward(entries) {
		w.Array(6)
		w.Int(entry.ID)
		w.Int(entry.Time)
		w.Int(entry.Cost)
		w.Array(len(entry.Args))
		for _, arg := range entry.Args {
			w.Bulk(arg)
		}
		w.BulkString(entry.Address)
		w.BulkString(entry.ClientName)
	}
	return nil
}

func countLogged(c *engine.ServerCall) error {
	log, err := chosenLog(c)
	if err == nil {
		c.Out.Count(len(log.Entries))
	}
	return err
}

func resetLogged(c *engine.ServerCall) error {
	log, err := chosenLog(c)
	if err == nil {
		log.Trim(0)
		c.Out.OK()
	}
	return err
}
