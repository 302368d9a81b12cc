package replication

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

const echoLibrary = "#!lua name=lib\nredis.register_function{function_name='echo', callback=function(_, a) return a[1] end, flags={'no-writes'}}"

// sameContents is sameData for a replica that may have a digest of its own, as Valkey has for field deadlines.
func sameContents(t *testing.T, primary, replica *harness.Client) {
	t.Helper()
	awaitSync(t, primary, replica)
	if diff := primary.Contents().Diff(replica.Contents(), 0); diff != "" {
		t.Fatalf("the replica's data is not its primary's:\n%s", diff)
	}
}

func TestEveryPeerFollowsCairn(t *testing.T) {
	t.Parallel()
	for _, peer := range harness.Peers {
		t.Run(string(peer), func(t *testing.T) {
			t.Parallel()
			node := harness.StartCairn(t, "--requirepass", "secret")
			primary := node.Client()
			primary.Must("AUTH", "secret")
			primary.FillVariety(peer)
			if peer != harness.Redis62 {
				primary.FillStreams(peer)
				primary.Must("FUNCTION", "LOAD", echoLibrary)
			}
			replicaNode := startPeer(t, peer, append(following(node.Addr()), "--masterauth", "secret")...)
			replica := replicaNode.Client()
			awaitSync(t, primary, replica)
			if peer == harness.Redis62 || peer == harness.Redis72 {
				// They lack commands that show deadlines, so a newer replica of theirs shows their data.
				replica = startPeer(t, harness.Redis88, following(replicaNode.Addr())...).Client()
				awaitSync(t, primary, replica)
			}
			if peer != harness.Redis62 {
				replica.Expect(`"hi"`, "FCALL_RO", "echo", "0", "hi")
			}

			primary.Must("SELECT", "5")
			primary.Must("INCR", "n")
			primary.Expect(":1", "WAIT", "1", "0")
			primary.Expect(":1", "CLIENT", "KILL", "TYPE", "replica")
			primary.Must("INCR", "n")
			sameContents(t, primary, replica)
			expectSyncs(t, primary, 1, 1)
		})
	}
}

func TestRedisCLIFetchesAFile(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t)
	primary := node.Client()
	primary.FillVariety(harness.Redis88)
	primary.FillStreams(harness.Redis88)
	primary.Must("FUNCTION", "LOAD", echoLibrary)
	loaded := func(option string) *harness.Client {
		redis := harness.Redis88.New(t)
		cli := exec.Command(harness.Tool(t, "redis", "redis-cli"), "-h", "127.0.0.1", "-p", strconv.Itoa(node.Port), option, filepath.Join(redis.Dir, "dump.rdb"))
		if output, err := cli.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		harness.Check(t, redis.Start())
		client := redis.Client()
		client.Expect(`"hi"`, "FCALL_RO", "echo", "0", "hi")
		return client
	}
	loaded("--rdb").Expect(replies.Format(primary.Must("DEBUG", "DIGEST")), "DEBUG", "DIGEST")
	loaded("--functions-rdb").Expect(":0", "DBSIZE")
	if primary.Field("replication", "repl_backlog_active") != "0" {
		t.Error("a backup has started the stream")
	}
}

func TestSyncSendsALengthAndThenTheWrites(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--repl-ping-replica-period", "3600")
	primary := node.Client()
	replica := node.Client()
	primary.Must("DEBUG", "POPULATE", "50000", "key", "100")
	digest := replies.Format(primary.Must("DEBUG", "DIGEST"))
	harness.Check(t, replica.Send("SYNC"))
	header, err := "\n", error(nil)
	for header == "\n" && err == nil {
		header, err = replica.Reader.ReadString('\n')
	}
	primary.Must("SET", "later", "1")
	size, err := strconv.ParseInt(strings.Trim(header, "$\r\n"), 10, 64)
	harness.Check(t, err)
	file, err := io.ReadAll(io.LimitReader(replica.Reader, size))
	harness.Check(t, err)
	for _, want := range []string{`["SELECT" "0"]`, `["SET" "later" "1"]`} {
		if got := replies.Format(replica.Receive()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}

	redis := harness.Redis88.New(t)
	harness.Check(t, os.WriteFile(filepath.Join(redis.Dir, "dump.rdb"), file, 0o600))
	harness.Check(t, redis.Start())
	redis.Client().Expect(digest, "DEBUG", "DIGEST")
}

func TestARestartedPrimaryRefusesAReplicaThatHasALostWrite(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t)
	replica := startPeer(t, harness.Redis88, following(node.Addr())...).Client()
	primary := node.Client()
	awaitSync(t, primary, replica)
	// The log makes its spare segment in the background, and renames files for that, which would fail the copy.
	harness.Eventually(t, "the log has its spare", func() bool {
		_, err := os.Stat(filepath.Join(node.Dir, "log", "000000000002.newest"))
		return err == nil
	})
	older := filepath.Join(t.TempDir(), "older")
	harness.Check(t, os.CopyFS(older, os.DirFS(node.Dir)))
	primary.Must("SET", "lost", "1")
	primary.Expect(":1", "WAIT", "1", "0")

	// The older directory stands for a power cut that took the write.
	node.Kill()
	node.Dir = older
	harness.Check(t, node.Start())
	primary = node.Client()
	primary.Must("SET", "kept", "1")
	sameData(t, primary, replica)
	replica.Expect(":0", "EXISTS", "lost")
	expectSyncs(t, primary, 1, 0)
}

func TestReplicasContinueFromAPromotedCairn(t *testing.T) {
	t.Parallel()
	top := harness.StartCairn(t)
	middle := harness.StartCairn(t, following(top.Addr())...)
	old := top.Client()
	promoted := middle.Client()
	sibling := startPeer(t, harness.Valkey, following(top.Addr())...).Client()
	awaitSync(t, old, promoted)
	old.Must("SELECT", "7")
	old.Must("INCR", "n")
	awaitSync(t, old, sibling)
	old.Must("INCR", "n")
	awaitSync(t, old, promoted)

	// The chained replica starts in the middle of a stream that has selected a database.
	chained := startPeer(t, harness.Redis88, following(middle.Addr())...).Client()
	awaitSync(t, old, chained)
	old.Must("CONFIG", "SET", "repl-ping-replica-period", "3600")
	old.Must("INCR", "n")
	sameData(t, old, chained)

	promoted.Must("REPLICAOF", "NO", "ONE")
	promoted.Must("SET", "after", "1")
	for _, replica := range []*harness.Client{old, sibling} {
		follow(t, replica, middle.Addr())
	}
	for _, replica := range []*harness.Client{old, sibling, chained} {
		sameData(t, promoted, replica)
	}
	expectSyncs(t, promoted, 1, 3)
}
