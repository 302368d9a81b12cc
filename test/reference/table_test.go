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

// ownCommands are those that Redis does not have.
var ownCommands = []string{"erasehistory"}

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

func TestTableAgreesWithRedis(t *testing.T) {
	redis := harness.StartRedis(t).Client()
	cairn := harness.StartCairn(t).Client()
	redis.Must("HELLO", "3")
	cairn.Must("HELLO", "3")
	theirs := redis.Commands()
	ours := cairn.Commands()

	for _, name := range slices.Sorted(maps.Keys(theirs)) {
		want := facts(redis, name, theirs[name])
		command, ok := ours[name]
		if !ok {
			if slices.Contains(completeGroups, want["group"]) {
				t.Errorf("%s, of the %s group, is missing", name, want["group"])
			}
			continue
		}
		for fact, got := range facts(cairn, name, command) {
			if got != want[fact] {
				t.Errorf("%s: %s\n%s", name, fact, replies.Contrast(got, want[fact]))
			}
		}
	}
	for name := range ours {
		parent, _, _ := strings.Cut(name, "|")
		if _, ok := theirs[name]; !ok && !slices.Contains(ownCommands, parent) {
			t.Errorf("Redis has no %s", name)
		}
	}
}
