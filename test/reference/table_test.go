package reference

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

// completeGroups are those of which Cairn has every command and subcommand.
var completeGroups = []string{"generic", "string", "bitmap", "list", "hash", "set", "sorted-set", "transactions", "cluster"}

// The commands that Redis 8.8 does not have.
var (
	ownCommands    = []string{"erasehistory"}
	valkeyCommands = []string{"delifeq", "commandlog"}
	// newerCommands are from Redis 8.10. Its documentation gives each the facts of an older command, but for these.
	newerCommands = map[string]struct{ like, arity string }{
		"lmovem": {"lmove", ":-5"}, "blmovem": {"blmove", ":-6"}, "sunioncard": {"sintercard", ":-3"}, "sdiffcard": {"sintercard", ":-3"},
	}
)

// field returns the value of a name in a map reply.
func field(reply resp.Reply, name string) resp.Reply {
	for pair := range slices.Chunk(reply.Items, 2) {
		if string(pair[0].Text) == name {
			return pair[1]
		}
	}
	return resp.Reply{}
}

// facts returns what clients learn of a command from COMMAND and COMMAND DOCS, but for prose.
func facts(client *harness.Client, name string, command harness.Command) map[string]string {
	var specs []string
	for _, spec := range command.Items[8].Items {
		for _, part := range []string{"flags", "begin_search", "find_keys"} {
			specs = append(specs, replies.Format(field(spec, part)))
		}
	}
	docs := field(client.Must("COMMAND", "DOCS", name), name)
	return map[string]string{
		"arity":      replies.Format(command.Items[1]),
		"flags":      replies.Format(command.Items[2]),
		"keys":       replies.Format(resp.Reply{Type: '*', Items: command.Items[3:6]}),
		"categories": replies.Format(command.Items[6]),
		"key specs":  strings.Join(specs, " "),
		"group":      string(field(docs, "group").Text),
		"since":      string(field(docs, "since").Text),
	}
}

// A table is what a server says of its commands.
type table struct {
	client   *harness.Client
	commands map[string]harness.Command
}

func tableOf(node *harness.Node) table {
	client := node.Client()
	client.Must("HELLO", "3")
	return table{client, client.Commands()}
}

func (all table) facts(name string) map[string]string {
	return facts(all.client, name, all.commands[name])
}

func (all table) expect(t *testing.T, name string, want map[string]string) {
	t.Helper()
	if _, ok := all.commands[name]; !ok {
		t.Errorf("%s, of the %s group, is missing", name, want["group"])
		return
	}
	for fact, got := range all.facts(name) {
		if got != want[fact] {
			t.Errorf("%s: %s\n%s", name, fact, replies.Contrast(got, want[fact]))
		}
	}
}

func parentOf(name string) string {
	parent, _, _ := strings.Cut(name, "|")
	return parent
}

func TestTableAgreesWithRedis(t *testing.T) {
	theirs := tableOf(harness.StartRedis(t))
	ours := tableOf(harness.StartCairn(t))
	for _, name := range slices.Sorted(maps.Keys(theirs.commands)) {
		want := theirs.facts(name)
		if _, ok := ours.commands[name]; ok || slices.Contains(completeGroups, want["group"]) {
			ours.expect(t, name, want)
		}
	}
	for name, newer := range newerCommands {
		want := theirs.facts(newer.like)
		want["arity"] = newer.arity
		want["since"] = "8.10.0"
		ours.expect(t, name, want)
	}
	elsewhere := slices.Concat(ownCommands, valkeyCommands, slices.Collect(maps.Keys(newerCommands)))
	for name := range ours.commands {
		if _, ok := theirs.commands[name]; !ok && !slices.Contains(elsewhere, parentOf(name)) {
			t.Errorf("Redis has no %s", name)
		}
	}
}

func TestValkeysCommandsAgreeWithValkey(t *testing.T) {
	theirs := tableOf(harness.Valkey.Start(t))
	ours := tableOf(harness.StartCairn(t))
	for name := range theirs.commands {
		if slices.Contains(valkeyCommands, parentOf(name)) {
			ours.expect(t, name, theirs.facts(name))
		}
	}
}
