package replication

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// The two ends of a link are clients unlike any other, and these commands visit every client.
func TestManagingUsersAndClientsLeavesTheLinkAlone(t *testing.T) {
	t.Parallel()
	users := filepath.Join(t.TempDir(), "users.acl")
	harness.Check(t, os.WriteFile(users, nil, 0o600))
	source := harness.StartCairn(t, "--aclfile", users)
	primary := source.Client()
	replica := harness.StartCairn(t, append(following(source.Addr()), "--aclfile", users)...).Client()
	awaitSync(t, primary, replica)
	for _, command := range []string{
		"ACL LOAD", "ACL SETUSER app on nopass +@all", "CLIENT KILL USER app", "ACL DELUSER app", "ACL SETUSER default resetchannels",
		"CLIENT LIST", "CLIENT KILL TYPE pubsub", "CLIENT TRACKING on BCAST", "MEMORY STATS", "INFO everything", "CONFIG SET requirepass secret",
	} {
		primary.Must(strings.Fields(command)...)
		replica.Must(strings.Fields(command)...)
		primary.Must("INCR", "count")
		sameData(t, primary, replica)
	}
	expectSyncs(t, primary, 1, 0)
}
