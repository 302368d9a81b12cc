package replication

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/harness"
)

// newerWrites are in the forms that a newer server may pass on.
var newerWrites = []string{
	"RPUSH s a b c d",
	"LMOVEM s d LEFT LEFT COUNT 2 OBO",
	"LMOVEM s d RIGHT RIGHT EXACTLY 2 BULK",
	"SET k v",
	"DELIFEQ k v",
	"GEOADD g 13 38 inside 20 38 outside",
	"GEOSEARCHSTORE found g BYPOLYGON 3 12 37 16 37 13 40",
}

func expectNewerWrites(t *testing.T, node *harness.Node) {
	t.Helper()
	for range 2 {
		client := node.Client()
		client.Expect(`["b" "a" "c" "d"]`, "LRANGE", "d", "0", "-1")
		client.Expect(":0", "EXISTS", "s", "k")
		client.Expect(`["inside"]`, "ZRANGE", "found", "0", "-1")
		node.Crash()
	}
}

func TestAReplicaAppliesCommandsOfANewerPrimary(t *testing.T) {
	t.Parallel()
	source := startPeer(t, harness.Redis88)
	primary := source.Client()
	node := harness.StartCairn(t, following(source.Addr())...)
	replica := node.Client()
	awaitSync(t, primary, replica)
	for _, line := range newerWrites {
		// Redis passes this on without running it.
		primary.Must(strings.Fields("DEBUG REPLICATE " + line)...)
	}
	awaitSync(t, primary, replica)
	expectNewerWrites(t, node)
}

func TestATakeoverAppliesCommandsOfANewerAOF(t *testing.T) {
	t.Parallel()
	var aof []byte
	for _, line := range newerWrites {
		aof = resp.AppendRequest(aof, strings.Fields(line)...)
	}
	node := harness.NewCairn(t, "--appendonly", "yes")
	harness.Check(t, os.MkdirAll(node.Dir, 0o700))
	harness.Check(t, os.WriteFile(filepath.Join(node.Dir, "appendonly.aof"), aof, 0o600))
	harness.Check(t, node.Start())
	expectNewerWrites(t, node)
}
