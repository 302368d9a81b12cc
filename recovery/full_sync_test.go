package recovery

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/arena"
	"github.com/cairn/cairn/persist"
)

// withOldData starts a node that has some keys in a snapshot, and some in the log.
func (m machine) withOldData() (*testNode, contents) {
	n := m.start()
	n.do("MSET", "old", "1", "synced:1", "old")
	n.save()
	n.do("RPUSH", "list", "old")
	return n, n.contents()
}

// crashEverywhereAtOnce is crashEverywhere for work on several goroutines.
func (m machine) crashEverywhereAtOnce(work func()) []machine {
	var (
		mu     sync.Mutex
		images []machine
	)
	m.fs.Intercept(func(op sim.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if seed := uint64(len(images)); op.Mutates() {
			images = append(images, m.with(m.fs.AfterPowerCut(seed)), m.with(m.fs.AfterKill(seed)))
		}
		return nil
	})
	work()
	m.fs.Intercept(nil)
	mu.Lock()
	defer mu.Unlock()
	// An operation that has begun may still add to images, so the result must not share its spare capacity.
	return append(slices.Clone(images), m.with(m.fs.AfterPowerCut(1)))
}

func TestACrashAroundAFullSyncLeavesTheOldDataOrTheNewWithItsPosition(t *testing.T) {
	for _, retention := range []string{"0", "1h"} {
		n, old := newMachine(t, "--history-retention", retention).withOldData()
		p := newPrimary(t)
		states := map[string]contents{"? -1": old}
		images := n.crashEverywhereAtOnce(func() {
			equal(t, p.lead(n), "? -1")
			states[next(startOffset)] = p.sync(50)
			for i := range 3 {
				p.commit("MULTI", "SELECT 1", "INCR count", "SELECT 2", "INCR count", "EXEC")
				states[next(p.offset)] = n.contents()
				if i == 1 {
					n.save()
				}
			}
		})
		seen := map[string]bool{}
		for i, image := range images {
			recovered := image.start()
			other := newPrimary(t)
			got := recovered.contents()
			asked := other.lead(recovered)
			seen[asked] = true
			if states[asked] == nil {
				t.Fatalf("image %d asks for %q", i, asked)
			}
			states[asked].expect(t, got)

			// A snapshot whose break never came must not return under later writes.
			recovered.do("REPLICAOF", "NO", "ONE")
			recovered.do("SET", "later", "v")
			again := recovered.with(recovered.fs.AfterPowerCut(uint64(i))).start()
			recovered.contents().expect(t, again.contents())
			equal(t, strings.HasPrefix(newPrimary(t).lead(again), primaryID), false)
			must(t, errors.Join(recovered.Close(), again.Close()))
		}
		equal(t, len(seen), len(states))
	}
}

func TestAFullSyncReplacesTheLibrariesAndIsTheBaseOfTheNextSnapshot(t *testing.T) {
	n, _ := newMachine(t).withOldData()
	n.do("FUNCTION", "LOAD", "#!lua name=old\nredis.register_function('bye', function() return 1 end)")
	p := newPrimary(t)
	p.lead(n)
	p.sync(1000)
	p.commit("DEL synced:1", "SET synced:2 changed", "SET new v")
	n.save()
	equal(t, n.info("snapshot_layers"), "2")
	for _, node := range []*testNode{n, n.killed().start()} {
		n.contents().expect(t, node.contents())
		equal(t, node.do("FCALL_RO", "hi", "0").Int, 7)
		equal(t, len(node.do("FUNCTION", "LIST").Items), 1)
	}
}

func TestACutFullSyncLeavesNothingBehind(t *testing.T) {
	n, old := newMachine(t).withOldData()
	files := fmt.Sprint(n.list("snapshots"))
	memory := arena.InUse()
	p := newPrimary(t)
	p.lead(n)
	sent, _ := fullSync(20_000)
	p.write(sent[:len(sent)-1])
	eventually(t, "the keys have come", func() bool { return n.link().SyncRead == n.link().SyncTotal-1 })
	old.expect(t, n.contents())
	must(t, p.conn.Close())

	equal(t, p.accept(), "? -1")
	old.expect(t, n.contents())
	equal(t, fmt.Sprint(n.list("snapshots")), files)
	equal(t, arena.InUse(), memory)
	p.sync(10).expect(t, n.contents())
}

func TestAPromotionEndsAFullSyncWhereverItIs(t *testing.T) {
	for _, step := range []sim.Kind{sim.Create, sim.Rename, sim.SyncDir} {
		n, _ := newMachine(t).withOldData()
		files := fmt.Sprint(n.list("snapshots"))
		reached, release := n.stall(func(op sim.Op) bool {
			return op.Kind == step && strings.Contains(op.Path, persist.SnapshotsName) && (step == sim.Create || !strings.Contains(op.Path, disk.TempSuffix))
		})
		p := newPrimary(t)
		p.lead(n)
		sent, _ := fullSync(50)
		p.write(sent)
		<-reached
		n.do("REPLICAOF", "NO", "ONE")
		n.do("RPUSH", "list", "promoted")
		want := n.contents()
		equal(t, want["0 list"], "-1 list old promoted")
		want.expect(t, n.killed().start().contents())

		release()
		eventually(t, "the snapshot is gone", func() bool { return !n.Snapshots.InProgress() })
		equal(t, fmt.Sprint(n.list("snapshots")), files)
		want.expect(t, n.contents())
		want.expect(t, n.killed().start().contents())
	}
}

func TestAFullSyncWaitsForRoomOnTheDisk(t *testing.T) {
	n, old := newMachine(t).withOldData()
	n.fs.SetCapacity(n.fs.Used())
	p := newPrimary(t)
	p.lead(n)
	sent, want := fullSync(1000)
	p.write(sent)
	n.awaitFailure("cannot be stored")
	old.expect(t, n.contents())

	n.fs.SetCapacity(0)
	p.offset = startOffset
	p.awaitAck()
	want.expect(t, n.contents())
	want.expect(t, n.killed().start().contents())
}

// synced is a node with old data, a full sync a minute later, and a write a minute after that.
type synced struct {
	*testNode
	old, whole, last contents
	began            time.Time
	base             persist.Generation
}

func newSynced(t *testing.T) synced {
	var s synced
	s.testNode, s.old = newMachine(t).withOldData()
	s.began = s.now()
	s.Log.Tick() // for a spare segment, so that the old log can go
	s.wait(time.Minute)
	p := newPrimary(t)
	p.lead(s.testNode)
	s.whole, s.base = p.sync(50), s.newest()
	s.Log.Tick()
	s.wait(time.Minute)
	p.commit("RPUSH list new")
	s.last = s.contents()
	return s
}

func TestHistoryReachesBothSidesOfAFullSync(t *testing.T) {
	s := newSynced(t)
	s.old.expect(t, s.asOf(Until{Time: s.began.Add(30 * time.Second)}))
	s.old.expect(t, s.asOf(Until{Before: s.base.Seq + 1}))
	s.whole.expect(t, s.asOf(Until{Before: s.base.Seq + 2}))
	s.whole.expect(t, s.asOf(Until{Time: s.began.Add(90 * time.Second)}))
	s.last.expect(t, s.asOf(Until{}))

	s.do("CONFIG", "SET", "history-retention", "0")
	s.Snapshots.Maintain()
	if _, err := Read(s.setup(), Until{Before: s.base.Seq + 1}); !errors.Is(err, ErrOutOfRange) {
		t.Errorf("without history, the moment before the sync gives %v", err)
	}
	s.whole.expect(t, s.asOf(Until{Before: s.base.Seq + 2}))
}

func TestTheLogIsNeverReplayedAcrossAFullSync(t *testing.T) {
	s := newSynced(t)
	damaged := s.killed()
	damaged.edit(s.newestLayer(), func(data []byte) []byte { data[10] ^= 1; return data })
	damaged.refuses(s.newestLayer(), "a full sync replaced the data")

	lost := s.killed()
	must(t, disk.RemoveAll(lost.fs, s.base.Path))
	lost.refuses("a full sync replaced the data")
	s.old.expect(t, lost.asOf(Until{Before: s.base.Seq + 1}))

	// A backup and verify read the log this way, without applying it.
	d, err := persist.ReadDirectory(lost.fs, dataDir)
	must(t, err)
	view, err := OpenView(d, math.MaxUint64)
	must(t, err)
	defer view.Close()
	if _, broken := errors.AsType[*aof.BreakError](view.Log.Export(func(string, []byte) error { return nil })); !broken {
		t.Error("the log is exported past the break")
	}

	saved, losses, err := Salvage(lost.setup(), false)
	must(t, err)
	defer saved.Close()
	equal(t, fmt.Sprint(losses.Records), fmt.Sprint([]RecordRange{{First: s.base.Seq + 1}}))
	equal(t, saved.Engine.Progress().Keys, int64(len(s.old)))
}

func TestADirectoryThatIsMadeOfAReplicasContinuesNoPrimary(t *testing.T) {
	s := newSynced(t)
	s.save()
	source, err := Read(s.setup(), Until{})
	must(t, err)
	defer source.Close()
	must(t, source.SaveAs("/copy", nil))

	m := s.machine
	m.directives = []string{"--dir", "/copy"}
	copied := m.start()
	s.last.expect(t, copied.contents())
	equal(t, newPrimary(t).lead(copied), "? -1")
}
