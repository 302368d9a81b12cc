package replication

import (
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func peakMemory(t *testing.T, node *harness.Node) int64 {
	t.Helper()
	peak, err := harness.MemoryField(node.Pid(), "status", "VmHWM")
	harness.Check(t, err)
	return int64(peak)
}

func TestASecondFullSyncStaysWithinMaxmemory(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	const limit, size = 120 << 20, 100 << 20
	for name, valueSize := range map[string]int{"records": 1000, "objects": 1 << 20} {
		t.Run(name, func(t *testing.T) {
			first := harness.StartCairn(t)
			node := harness.StartCairn(t, "--maxmemory", strconv.Itoa(limit))
			primary := first.Client()
			replica := node.Client()
			primary.Must("DEBUG", "POPULATE", strconv.Itoa(size/valueSize*9/10), "key", strconv.Itoa(valueSize))
			if name == "objects" { // Zeros would take no memory.
				for i := range size / valueSize * 9 / 10 {
					primary.Must("SET", "key:"+strconv.Itoa(i), strings.Repeat("x", valueSize))
				}
			}
			for range 2 {
				follow(t, replica, first.Addr())
				awaitSync(t, primary, replica)
				replica.Must("REPLICAOF", "NO", "ONE")
				replica.Must("DEL", "key:1")
			}
			expectSyncs(t, primary, 2, 0)
			if peak := peakMemory(t, node); peak > limit*115/100+40e6 && !harness.Race {
				t.Errorf("the replica took %d MB", peak/1e6)
			}
		})
	}
}

func TestSparseBitmapsCostLittleInASyncAndARestart(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t)
	primary := node.Client()
	primary.Must("SETBIT", "bit", "4294967295", "1")
	primary.Must("SETRANGE", "range", "100000000", "x")
	primary.Must("BITFIELD", "field", "SET", "u8", "800000000", "255")
	used, err := primary.InfoInt("memory", "used_memory")
	harness.Check(t, err)

	follower := harness.StartCairn(t, following(node.Addr())...)
	awaitSync(t, primary, follower.Client())
	primary.Must("BITOP", "DIFF", "difference", "field", "range")
	awaitSync(t, primary, follower.Client())
	sent, err := primary.InfoInt("stats", "total_net_output_bytes")
	harness.Check(t, err)
	if sent > used {
		t.Errorf("%d bytes of memory were counted, and %d sent", used, sent)
	}
	follower.Crash()
	replica := follower.Client()
	awaitSync(t, primary, replica)
	replica.Expect(":4294967295", "BITPOS", "bit", "1")
	replica.Expect(":4", "BITCOUNT", "difference")
	replica.Expect(":100000001", "STRLEN", "difference")
	if peak := max(peakMemory(t, node), peakMemory(t, follower)); peak > 100e6 && !harness.Race {
		t.Errorf("a server took %d MB", peak/1e6)
	}
}

func TestEveryPeerLoadsASparseString(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t)
	primary := node.Client()
	for zeros := 1; zeros < 600; zeros += 23 {
		primary.Must("SETRANGE", strconv.Itoa(zeros), strconv.Itoa(98304-zeros), "x")
		primary.Must("SETRANGE", strconv.Itoa(zeros), "200000", strings.Repeat("y", zeros))
		primary.Must("SETBIT", strconv.Itoa(zeros), strconv.Itoa(8*(200000+2*zeros)), "0")
	}
	for _, peer := range harness.Peers {
		t.Run(string(peer), func(t *testing.T) {
			t.Parallel()
			sameData(t, node.Client(), startPeer(t, peer, following(node.Addr())...).Client())
		})
	}
}
