package replication

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

const (
	newerStreams   = `XNACK|XCFGSET|XIDMPRECORD|XADD .* IDMP`
	fieldDeadlines = `HP?EXPIRE|H[GS]ETEX .* (EX|PX)`
)

// beyond matches the commands that make what a release cannot hold, as the manual lists it.
var beyond = map[harness.Peer]string{
	harness.Redis74: newerStreams,
	harness.Redis72: newerStreams + "|" + fieldDeadlines,
	harness.Redis62: `X|FUNCTION|SPUBLISH|RESTORE|` + fieldDeadlines,
}

var skipped = regexp.MustCompile(`is sending an error.*`)

// Redis skips what it does not understand, so the stream must put newer commands in older terms.
func TestOlderReplicasUnderstandTheStream(t *testing.T) {
	t.Parallel()
	for peer, pattern := range beyond {
		t.Run(string(peer), func(t *testing.T) {
			t.Parallel()
			node := harness.StartCairn(t, "--appendfsync", "no")
			older := peer.Start(t, following(node.Addr())...)
			primary := node.Client()
			replica := older.Client()
			writer := node.Client()
			awaitSync(t, primary, replica)
			writer.Must("HSET", "plain", "f", "v")
			writer.Must("HGETEX", "plain", "PERSIST", "FIELDS", "1", "f")
			leftOut := regexp.MustCompile(`(?is)^(` + pattern + `)`)
			traffic := newTraffic(t)
			for range *rounds {
				for _, args := range traffic.draw(primary) {
					if !leftOut.MatchString(strings.Join(args, " ")) {
						writer.Do(args...)
					}
				}
			}
			awaitSync(t, primary, replica)
			if refusals := skipped.FindAllString(older.Output(), -1); len(refusals) > 0 {
				t.Fatalf("the replica has skipped commands:\n%s", strings.Join(refusals, "\n"))
			}
		})
	}
}

func TestRedis74KeepsWhatNewerCommandsWrite(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t)
	primary := node.Client()
	replica := harness.Redis74.Start(t, following(node.Addr())...).Client()
	awaitSync(t, primary, replica)
	for _, line := range []string{
		"HSETEX h EX 1000 FIELDS 2 a 1 b 2", "HINCRBYFLOAT h a 0.5", "HSETEX h KEEPTTL FIELDS 2 b 3 c 4", "HSETEX h PXAT 1 FIELDS 1 d 5",
		"MSETEX 2 x 1 y 2 EX 1000", "MSETEX 2 x 3 z 4 KEEPTTL", "MSETEX 1 y 5 XX",
	} {
		primary.Must(strings.Fields(line)...)
	}
	awaitSync(t, primary, replica)
	sameDetails(t, primary, replica, tolerance{})
	replica.Expect(`["1.5" "3" "4" $nil]`, "HMGET", "h", "a", "b", "c", "d")

	want := primary.Contents()
	node.Crash()
	if diff := want.Diff(node.Client().Contents(), 0); diff != "" {
		t.Fatal(diff)
	}
}
