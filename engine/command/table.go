// Package command joins the families of commands, which are its sub-packages, into the table.
package command

import (
	"sync"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/admin"
	"github.com/cairn/cairn/engine/command/bitmaps"
	"github.com/cairn/cairn/engine/command/configure"
	"github.com/cairn/cairn/engine/command/connection"
	"github.com/cairn/cairn/engine/command/geo"
	"github.com/cairn/cairn/engine/command/group"
	"github.com/cairn/cairn/engine/command/hashes"
	"github.com/cairn/cairn/engine/command/hyperloglog"
	"github.com/cairn/cairn/engine/command/keys"
	"github.com/cairn/cairn/engine/command/lists"
	"github.com/cairn/cairn/engine/command/pubsub"
	"github.com/cairn/cairn/engine/command/scripting"
	"github.com/cairn/cairn/engine/command/sets"
	"github.com/cairn/cairn/engine/command/sorting"
	"github.com/cairn/cairn/engine/command/streams"
	"github.com/cairn/cairn/engine/command/strs"
	"github.com/cairn/cairn/engine/command/users"
	"github.com/cairn/cairn/engine/command/zsets"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication"
)

// Table returns every command of a lone server. It is shared, and never changes.
var Table = sync.OnceValue(func() *engine.Table { return newTable(nil) })

// MemberTable is Table and the commands that only a member of a replicated group has.
var MemberTable = sync.OnceValue(func() *engine.Table { return newTable(group.Commands) })

// TableFor returns the table that suits a server's settings.
func TableFor(settings *config.Config) *engine.Table {
	if settings.InGroup() {
		return MemberTable()
	}
	return Table()
}

func newTable(more []engine.Command) *engine.Table {
	table := engine.NewTable(
		engine.TransactionCommands,
		keys.Commands,
		connection.Commands,
		pubsub.Commands,
		admin.Commands,
		users.Commands,
		admin.ClusterCommands,
		zsets.Commands,
		sorting.Commands,
		geo.Commands,
		configure.Commands,
		replication.Commands,
		scripting.Commands,
		strs.Commands,
		bitmaps.Commands,
		lists.Commands,
		hashes.Commands,
		sets.Commands,
		streams.Commands,
		hyperloglog.Commands,
		more,
	)
	table.ExpireFields = hashes.ExpireFields
	table.LoadLibrary = scripting.LoadLibrary
	table.TakeLibraries = scripting.TakeLibraries
	table.NewReplication = replication.New
	table.Info = append(table.Info, scripting.Info, users.Info)
	table.Setups = append(table.Setups, users.Setup)
	return table
}
