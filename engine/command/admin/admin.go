// Package admin holds the commands about the server itself.
package admin

import (
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

// Commands are the family's rows.
var Commands = inGroup(spec.ServerGroup,
	slices.Concat(serverCommands, []engine.Command{infoRow, commandRow, debugRow, memoryRow, slowlogRow, commandlogRow, hotkeysRow, latencyRow}))

func inGroup(group spec.Group, rows []engine.Command) []engine.Command {
	for i := range rows {
		rows[i].Group = group
	}
	return rows
}

const (
	anyTime    = spec.Loading | spec.Stale
	operates   = spec.Admin | spec.NoScript
	snapshots  = operates | spec.NoAsyncLoading
	privileged = spec.AdminCategory | spec.DangerousCategory
)

var unpredictable = []string{spec.TipUnpredictable}

var serverCommands = []engine.Command{
	{Name: "SAVE", Arity: 1, Flags: snapshots | spec.NoMulti, Serve: save, Since: "1.0.0", Summary: "Takes a snapshot, writes the RDB file if one is kept, and waits for both. Other clients go on."},
	{Name: "BGSAVE", Arity: -1, Flags: snapshots, Serve: saveInBackground, Since: "1.0.0", Syntax: "[SCHEDULE]", Summary: "Starts what SAVE does."},
	{Name: "BGREWRITEAOF", Arity: 1, Flags: snapshots, Serve: rewrite, Since: "1.0.0", Summary: "Starts a snapshot, which takes the place of the log before it."},
	{
		Name: "ERASEHISTORY", Arity: 1, Flags: snapshots | spec.NoMulti, Serve: eraseHistory, Since: "8.8.0",
		Summary: "Removes all deleted and overwritten data from this server's disk, and with it the means to undo. Cairn's own.",
	},
	{
		Name: "LASTSAVE", Arity: 1, Flags: anyTime | spec.Fast, Categories: privileged, Serve: lastSave, Tips: unpredictable,
		Since: "1.0.0", Summary: "Returns the Unix time of the last save.",
	},
	{
		Name: "SHUTDOWN", Arity: -1, Flags: operates | anyTime | spec.NoMulti | spec.AllowBusy, Serve: shutDown,
		Since: "1.0.0", Syntax: "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", Summary: "Stops the server. The log has every write, with or without a save.",
	},
	{
		Name: "TIME", Arity: 1, Flags: anyTime | spec.Fast | spec.NoData, Serve: tellTime, Tips: unpredictable,
		Since: "2.6.0", Summary: "Returns the Unix time in seconds and microseconds.",
	},
	{Name: "MONITOR", Arity: 1, Flags: operates | anyTime, Serve: monitor, Since: "1.0.0", Summary: "Shows every command as the server runs it."},
	{
		Name: "ROLE", Arity: 1, Flags: spec.NoScript | anyTime | spec.Fast | spec.NoData, Categories: privileged, Serve: role,
		Since: "2.8.12", Summary: "Says whether the server is a primary or a replica, with its offset and its replicas or its primary.",
	},
	{
		Name: "MODULE", Arity: -2, Since: "4.0.0", Summary: "Looks at modules, of which Cairn loads none.",
		Sub: []engine.Command{
			{Name: "LIST", Arity: 2, Flags: operates, Serve: listModules, Tips: []string{spec.TipUnordered}, Since: "4.0.0", Summary: "Returns an empty list."},
			engine.HelpRow("5.0.0"),
		},
	},
}

func save(c *engine.ServerCall) error {
	c.Engine().Snapshots().Request(awaitOutcome(c))
	return nil
}

func eraseHistory(c *engine.ServerCall) error {
	c.Engine().Snapshots().Erase(awaitOutcome(c))
	return nil
}

// awaitOutcome has the client wait until the function that it returns is called, without the lock.
func awaitOutcome(c *engine.ServerCall) func(error) {
	wait := c.AwaitOutcome()
	return func(err error) {
		wait.Finish(func(w *resp.Writer) {
			if err != nil {
				w.Error("ERR " + err.Error())
			} else {
				w.OK()
			}
		})
	}
}

func saveInBackground(c *engine.ServerCall) error {
	schedule := len(c.Args) == 2 && spec.Is(c.Args[1], "SCHEDULE")
	if len(c.Args) > 1 && !schedule {
		return spec.ErrSyntax
	}
	c.Engine().Snapshots().Request(nil)
	return sayStarted(c, "Background saving")
}

func rewrite(c *engine.ServerCall) error {
	c.Engine().Snapshots().Rewrite()
	return sayStarted(c, "Background append only file rewriting")
}

// sayStarted never refuses: the server takes snapshots by itself, so one may be running at any time.
func sayStarted(c *engine.ServerCall, what string) error {
	if c.Nested() {
		c.Out.Status(what + " scheduled")
	} else {
		c.Out.Status(what + " started")
	}
	return nil
}

func lastSave(c *engine.ServerCall) error {
	if snapshots := c.Engine().Snapshots(); snapshots != nil {
		c.Out.Int(snapshots.LastSave())
	} else {
		c.Out.Int(c.Engine().Clock.Now().Add(-c.Engine().Clock.Uptime()).Unix())
	}
	return nil
}

func shutDown(c *engine.ServerCall) error {
	given := map[string]bool{}
	for _, arg := range c.Args[1:] {
		word := spec.Word(arg)
		given[word] = true
		if !slices.Contains([]string{"NOSAVE", "SAVE", "NOW", "FORCE", "ABORT"}, word) {
			return spec.ErrSyntax
		}
	}
	switch script := c.RunningScript(); {
	case given["SAVE"] && given["NOSAVE"] || given["ABORT"] && len(given) > 1:
		return spec.ErrSyntax
	case given["ABORT"]:
		return spec.Error("ERR No shutdown in progress.")
	case script != nil && !given["NOSAVE"]:
		return script.BusyError()
	}
	// Success has no reply: the connection closes when the server has stopped.
	wait := c.AwaitOutcome()
	c.Engine().RequestShutdown(engine.Shutdown{
		Save: given["SAVE"], NoSave: given["NOSAVE"], Now: given["NOW"], Force: given["FORCE"],
		Refused: func() {
			wait.Finish(func(w *resp.Writer) { w.Error("ERR Errors trying to SHUTDOWN. Check logs.") })
		},
	})
	return nil
}

func tellTime(c *engine.ServerCall) error {
	micros := c.Time().UnixMicro()
	c.Out.Array(2)
	c.Out.BulkInt(micros / 1e6)
	c.Out.BulkInt(micros % 1e6)
	return nil
}

func monitor(c *engine.ServerCall) error {
	if c.Nested() {
		return spec.Error("ERR MONITOR isn't allowed for DENY BLOCKING client")
	}
	if !c.Client().Subscriber.Monitors() {
		c.Engine().PubSub.StartMonitoring(&c.Client().Subscriber)
		c.Out.OK()
	}
	return nil
}

func listModules(c *engine.ServerCall) error {
	c.Out.Array(0)
	return nil
}
