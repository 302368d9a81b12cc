package differential

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

// Each release has its own way of passing writes on. A replica must follow all of them, and log them so that a restart gives the same data.
func TestAReplicaFollowsRandomCommands(t *testing.T) {
	background, own := readTemplates(t, familyNames(t)...)
	templates := slices.Concat(background, own)
	for _, peer := range append(slices.Clone(harness.Peers), cairnPeer) {
		for seed := *firstSeed; seed < *firstSeed+max(*seeds/2, 1); seed++ {
			t.Run(fmt.Sprint(peer, "/seed=", seed), func(t *testing.T) {
				t.Parallel()
				newFollowing(t, peer, seed).play(templates)
			})
		}
	}
}

const cairnPeer harness.Peer = "cairn"

// following is one seed's run of a primary and its replica.
type following struct {
	*drawing
	t                                *testing.T
	replicaNode                      *harness.Node
	writer, primary, reader, replica *harness.Client
	// model has the data that the replica should have. For a peer it is a replica of the same
	// release, since some fail to pass a change on, such as a BITFIELD that only grows its string.
	model     *harness.Client
	modelPort int
}

func newFollowing(t *testing.T, peer harness.Peer, seed uint64) *following {
	var source *harness.Node
	if peer == cairnPeer {
		source = harness.StartCairn(t, "--appendfsync", "no")
	} else {
		source = peer.Start(t, "--repl-diskless-sync-delay", "0")
	}
	follow := []string{"--replicaof", "127.0.0.1", strconv.Itoa(source.Port)}
	f := &following{drawing: newDrawing(seed), t: t, writer: source.Client(), primary: source.Client()}
	if f.model, f.modelPort = f.primary, source.Port; peer != cairnPeer {
		model := peer.Start(t, append(follow, "--repl-diskless-sync-delay", "0")...)
		f.model, f.modelPort = model.Client(), model.Port
	}
	f.replicaNode = harness.StartCairn(t, append(follow, "--appendfsync", "no")...)
	f.replica, f.reader = f.replicaNode.Client(), f.replicaNode.Client()
	f.dump = func() string { return string(f.primary.Do("DUMP", string(f.primary.Must("RANDOMKEY").Text)).Text) }
	f.libraries = func() string { return string(f.primary.Do("FUNCTION", "DUMP").Text) }
	keepUnblocking(t, source.Client(), f.writer.Must("CLIENT", "ID").String())
	return f
}

// keepUnblocking frees a client that waits for what an older release has refused to write.
func keepUnblocking(t *testing.T, c *harness.Client, id string) {
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
			_, _ = c.Conn.Do("CLIENT", "UNBLOCK", id) // it fails only once the test is over
		}
	}()
}

func (f *following) play(templates []template) {
	f.compare()
	for step := 1; step <= *steps/3; step++ {
		for _, args := range f.draw(templates[f.IntN(len(templates))].part) {
			f.writer.Do(args...)
			// Whatever a client sends the replica must leave its data and its log alone.
			if !slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, "BLOCK") }) {
				f.reader.Do(args...)
			}
		}
		if step%100 == 0 {
			f.writer.Do("EXEC")
			f.compare()
		}
		if step%500 == 0 {
			f.crash()
		}
	}
}

func (f *following) compare() {
	digest := func(c *harness.Client) string { return string(c.Do("DEBUG", "DIGEST").Text) }
	replicas := "2"
	if f.model == f.primary {
		replicas = "1"
	}
	// WAIT is for the connection's own last write, which follows all of the writer's.
	f.primary.Must("SET", "fence", strconv.Itoa(f.Int()))
	harness.Eventually(f.t, "the replicas have caught up", func() bool {
		if strings.Contains(f.replicaNode.Output(), "replication has stopped") {
			f.t.Fatal("replication has stopped")
		}
		return f.primary.Must("WAIT", replicas, "100").String() == replicas
	})
	if digest(f.model) == digest(f.replica) {
		return
	}
	// Redis 6.2 digests scores in its own way, and Valkey fields with deadlines. So a new replica stands in for the model.
	node := harness.StartCairn(f.t, "--appendfsync", "no", "--replicaof", "127.0.0.1", strconv.Itoa(f.modelPort))
	defer node.Kill()
	copied := node.Client()
	harness.Eventually(f.t, "the copy is made", func() bool { return len(copied.Must("CLIENT", "LIST", "TYPE", "master").Text) > 0 })
	if digest(copied) != digest(f.replica) {
		f.t.Fatalf("the replica's data differs:\n%s", copied.Contents().Diff(f.replica.Contents(), replies.SlackMs))
	}
}

func (f *following) crash() {
	if f.IntN(2) == 0 {
		f.replica.Must("SAVE")
	}
	before := f.replica.Contents()
	f.replicaNode.Crash()
	f.replica, f.reader = f.replicaNode.Client(), f.replicaNode.Client()
	if diff := before.Diff(f.replica.Contents(), 0); diff != "" {
		f.t.Fatalf("the restart changed the replica's data:\n%s", diff)
	}
	f.compare()
	if strings.Count(f.replicaNode.Output(), "a full sync begins") > 1 {
		f.t.Fatal("the restart took a full sync")
	}
}
