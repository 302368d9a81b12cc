package blackbox

import (
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

const limitedUser = "--user app on nopass ~* &* +@all db=2,1"

func TestTheSameCommandsNeedTheirDatabaseAsInValkey(t *testing.T) {
	t.Parallel()
	cairn := harness.StartCairn(t, limitedUser).Client()
	valkey := harness.StartValkey(t, limitedUser).Client()
	known := replies.Strings(cairn.Must("COMMAND", "LIST"))
	for _, name := range replies.Strings(valkey.Must("COMMAND", "LIST")) {
		if !slices.Contains(known, name) {
			continue
		}
		arity := int(valkey.Must("COMMAND", "INFO", name).Items[0].Items[1].Int)
		words := strings.Split(name, "|")
		for len(words) < max(arity, -arity) {
			words = append(words, "1")
		}
		question := append([]string{"ACL", "DRYRUN", "app"}, words...)
		got := replies.Format(cairn.Do(question...))
		want := replies.Format(valkey.Do(question...))
		// Valkey lets these two take a key out of a database that the user may not read.
		isDenied := strings.Contains(want, "access database") || name == "copy" || name == "move"
		if strings.Contains(got, "access database") != isDenied {
			t.Errorf("%s gives %s, and in Valkey %s", name, got, want)
		}
	}
}

func TestAUserStaysWithinItsDatabases(t *testing.T) {
	t.Parallel()
	const denied = "No permissions to access database"
	story := [][2]string{
		{"AUTH app any", "OK"}, {"GET a", denied}, {"SELECT 0", denied}, {"SELECT 99", "out of range"},
		{"MULTI", "OK"}, {"SELECT 1", "QUEUED"}, {"SET a v", "QUEUED"}, {"EXEC", "[+OK +OK]"},
		{"MOVE a 0", denied}, {"COPY a b DB 0", denied}, {"COPY a b REPLACE DB 2", "1"}, {"SWAPDB 1 0", denied}, {"SWAPDB 1 2", "OK"},
		{"EVAL redis.call('select',0) 0", denied}, {"FLUSHALL", denied}, {"FLUSHDB", "OK"},
		{"ACL LOG 1", `"database"`}, {"ACL GETUSER app", `"databases" "db=1,2"`}, {"ACL LIST", "&* db=1,2 +@all"},
		{"ACL SETUSER app db=1,", "Syntax error"}, {"ACL SETUSER app db=-1", "out of range"},
		{"ACL SETUSER app resetdbs", "OK"}, {"GET a", denied}, {"ACL SETUSER app alldbs", "OK"}, {"SELECT 0", "OK"},
	}
	for _, node := range []*harness.Node{harness.StartCairn(t, limitedUser), harness.StartValkey(t, limitedUser)} {
		client := node.Client()
		for _, step := range story {
			if got := replies.Format(client.Do(strings.Fields(step[0])...)); !strings.Contains(got, step[1]) {
				t.Errorf("%s: %s gives %s", node.Command[0], step[0], got)
			}
		}
	}
}
