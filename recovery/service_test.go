package recovery

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/server"
	"github.com/cairn/cairn/persist"
)

// stall blocks the operations that match until the returned function is called. reached closes at the first.
func (m machine) stall(matches func(sim.Op) bool) (reached <-chan struct{}, release func()) {
	first := make(chan struct{})
	gate := make(chan struct{})
	arrive := sync.OnceFunc(func() { close(first) })
	release = sync.OnceFunc(func() { close(gate) })
	m.fs.Intercept(func(op sim.Op) error {
		if matches(op) {
			arrive()
			<-gate
		}
		return nil
	})
	m.t.Cleanup(release)
	return first, release
}

// socketClient goes through the server's own loops, which must not wait for the disk either.
type socketClient struct {
	net.Conn
	t       *testing.T
	replies *bufio.Reader
}

func (n *testNode) dial() socketClient {
	conn, err := net.Dial("unix", n.Engine.Config().UnixSocket)
	must(n.t, err)
	n.t.Cleanup(func() { conn.Close() })
	must(n.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return socketClient{conn, n.t, bufio.NewReader(conn)}
}

func (c socketClient) send(args ...string) socketClient {
	_, err := c.Write(resp.AppendRequest(nil, args...))
	must(c.t, err)
	return c
}

func (c socketClient) expect(text string) {
	c.t.Helper()
	if reply, err := resp.ReadReply(c.replies); err != nil || string(reply.Text) != text {
		c.t.Fatalf("got %q, %v; want %q", reply.Text, err, text)
	}
}

func startServing(t *testing.T, directives ...string) *testNode {
	dir, err := os.MkdirTemp("", "cairn") // a socket's path must be short
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	m := newMachine(t, append(directives, "--port", "0", "--unixsocket", dir+"/socket")...)
	o := m.setup()
	o.Manual = false
	o.SegmentSize = 0
	n := m.startWith(o)
	listener, err := server.Listen(n.Engine, server.Options{Loops: 1})
	must(t, err)
	listener.Start()
	t.Cleanup(listener.Close)
	return n
}

func TestAStalledDiskHoldsBackOnlyWriters(t *testing.T) {
	for _, policy := range []string{"always", "everysec"} {
		t.Run(policy, func(t *testing.T) {
			n := startServing(t, "--appendfsync", policy)
			writer := n.dial()
			reader := n.dial()
			for range 50 { // a lone client's commits move onto the loop's own goroutine
				writer.send("SET", "untouched", "v").expect("OK")
			}
			_, release := n.stall(sim.Op.Mutates)
			n.Snapshots.Request(nil)
			writer.send("SET", "first", "v")
			for n.Log.UnsafeBytes() == 0 {
				time.Sleep(time.Millisecond)
			}

			const offered = 100
			megabyte := strings.Repeat("x", 1<<20)
			for range offered {
				n.Engine.Local().Send("SET", "big", megabyte)
			}
			if unsafeBytes := n.Log.UnsafeBytes(); unsafeBytes > offered/2<<20 {
				t.Errorf("%d bytes wait for the disk", unsafeBytes)
			}
			reader.send("PING").expect("PONG")
			reader.send("GET", "untouched").expect("v")

			must(t, writer.SetReadDeadline(time.Now().Add(20*time.Millisecond)))
			if _, err := writer.replies.Peek(1); !errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("the writer did not have to wait for the disk: %v", err)
			}
			must(t, writer.SetReadDeadline(time.Now().Add(time.Minute)))
			release()
			writer.expect("OK")
		})
	}
}

func TestARequestIsInProgressUntilASnapshotCutAfterItIsPublished(t *testing.T) {
	n := newMachine(t).start()
	n.do("SET", "a", "1")
	reached, release := n.stall(func(op sim.Op) bool { return strings.Contains(op.Path, "layer-") })
	n.Snapshots.Request(nil)
	<-reached
	n.do("SET", "b", "2")
	done := make(chan error)
	n.Snapshots.Request(func(err error) { done <- err })
	mentions(t, n.info("rdb_bgsave_in_progress"), "1")
	n.wait(time.Minute)
	release()
	must(t, <-done)
	if n.newest().Seq != 2 || n.Snapshots.InProgress() || n.Snapshots.LastSave() != n.now().Unix() {
		t.Errorf("the snapshot is at record %d: %v", n.newest().Seq, n.Snapshots.Info())
	}
}

func TestWritersThatOutrunASnapshotAreSlowed(t *testing.T) {
	m := newMachine(t, "--auto-aof-rewrite-min-size", "1000")
	o := m.setup()
	o.Manual = false
	n := m.startWith(o)
	reached, release := m.stall(func(op sim.Op) bool { return strings.Contains(op.Path, "layer-") })
	await := func(slowed string) {
		for n.info("snapshot_slows_writers") != slowed {
			time.Sleep(time.Millisecond)
		}
	}
	n.do("SET", "k", strings.Repeat("x", 1000))
	<-reached
	mentions(t, n.info("snapshot_slows_writers"), "0")
	n.do("SET", "k", strings.Repeat("x", 16_000))
	await("1")
	n.do("SET", "k", "slowed, but not stopped")
	release()
	await("0")
}

func TestStoppingAbandonsASnapshot(t *testing.T) {
	n := startForScribbling(t, 1)
	s := scribbler{n.client, rand.New(rand.NewPCG(1, 0))}
	for i := range 100 {
		n.do("SET", strconv.Itoa(i), s.text(50_000))
	}
	want := n.contents()
	reached, release := n.stall(func(op sim.Op) bool { return strings.Contains(op.Path, "layer-") })
	n.Snapshots.Request(nil)
	<-reached
	closed := make(chan error)
	go func() { closed <- n.Close() }()
	// A request fails at once when the stop has begun.
	for stopping := new(atomic.Bool); !stopping.Load(); time.Sleep(time.Millisecond) {
		n.Snapshots.Request(func(error) { stopping.Store(true) })
	}
	release()
	must(t, <-closed)
	if left := n.list("snapshots"); len(left) > 0 {
		t.Errorf("the stop waited for %v", left)
	}
	want.expect(t, n.start().contents())
}

// live writes and takes a snapshot once an hour, and returns the contents at each half hour.
func (n *testNode) live(hours int) map[time.Time]contents {
	states := map[time.Time]contents{}
	for range hours {
		n.do("INCR", "hours")
		n.wait(30 * time.Minute)
		states[n.now()] = n.contents()
		n.wait(30 * time.Minute)
		n.Log.Tick()
		n.save()
		n.Log.Tick()
		n.Snapshots.Maintain()
	}
	return states
}

func TestHistoryHoldsADayAndSaysWhereItStarts(t *testing.T) {
	n := newMachine(t).start()
	states := n.live(30)
	oldest := n.now().Add(-24 * time.Hour)
	if got := n.info("history_oldest_time"); got != fmt.Sprint(oldest.Unix()) {
		t.Errorf("the history starts at %s, want %d", got, oldest.Unix())
	}
	for moment, want := range states {
		if moment.After(oldest) {
			want.expect(t, n.asOf(Until{Time: moment}))
		} else if _, err := Read(n.setup(), Until{Time: moment}); moment.Before(oldest.Add(-time.Hour)) && !errors.Is(err, ErrOutOfRange) {
			t.Errorf("%v before the history, Read gives %v", oldest.Sub(moment), err)
		}
	}
	segments, err := aof.List(n.fs, n.Directory.LogPath())
	must(t, err)
	if len(segments) > 26 || !segments[0].Compressed {
		t.Errorf("the log has %d segments, and the first is %+v", len(segments), segments[0])
	}

	n.wait(25 * time.Hour)
	n.Snapshots.Maintain()
	if names := n.list("snapshots"); len(names) != 1 {
		t.Errorf("a day later, an idle server still has %v", names)
	}
}

func TestHistoryGoesFirstWhenTheDiskIsShort(t *testing.T) {
	n := newMachine(t).start()
	n.live(10)
	before := len(n.list("snapshots"))
	n.fs.SetCapacity(n.fs.Used())
	n.Snapshots.Maintain()
	if after := len(n.list("snapshots")); after >= before {
		t.Errorf("%d snapshots were kept of %d", after, before)
	}
	n.logged("history was given up")
	n.contents().expect(t, n.killed().start().contents())
}

func TestDataThatWaitsForAReplicaCostsNoHistory(t *testing.T) {
	n := newMachine(t).start()
	n.live(10)
	before := len(n.list("snapshots"))
	file, err := n.Engine.NewScratch()
	must(t, err)
	defer file.Close()
	const room, step = 16 << 20, 1 << 20
	size := int64(0)
	for ; size <= room; size += step {
		// The simulator does not count a file without a name.
		n.fs.SetCapacity(n.fs.Used() + room - size)
		n.Snapshots.Maintain()
		if _, err := file.WriteAt(make([]byte, step), size); err != nil {
			break
		}
	}
	if after := len(n.list("snapshots")); after != before || size == 0 {
		t.Errorf("%d snapshots were kept of %d, beside a scratch file of %d bytes", after, before, size)
	}
}

func TestAViewOutlivesPruning(t *testing.T) {
	n := newMachine(t, "--history-retention", "0").start()
	n.live(1)
	for range 40 {
		n.do("APPEND", "k", strings.Repeat("x", 1000))
		n.Log.Tick()
	}
	d, err := persist.ReadDirectory(n.fs, dataDir)
	must(t, err)
	view, err := OpenView(d, math.MaxUint64)
	must(t, err)
	defer view.Close()
	opened := n.list("log")
	n.live(2)
	if slices.Contains(n.list("log"), opened[1]) {
		t.Fatal("nothing was pruned")
	}
	must(t, view.Log.Replay(func([]aof.Command) error { return nil }))
	must(t, view.Snapshot.Verify())
	if end := view.Log.End().Seq; end < 41 {
		t.Errorf("the view ends at record %d", end)
	}
}
