package recovery

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/value/str"
	"github.com/cairn/cairn/persist/sealed"
	"github.com/cairn/cairn/persist/snapshot"
)

const firstSegment = dataDir + "/log/000000000001.log"

func (n *testNode) killed() machine { return n.with(n.fs.AfterKill(1)) }

func (n *testNode) newestLayer() string {
	d := n.newest().Descriptor
	return d.Path + "/" + d.Layers[len(d.Layers)-1].Name
}

func TestClientsGetLoadingUntilTheDataIsThere(t *testing.T) {
	n := newMachine(t).start()
	n.do("SET", "k", "v")
	prepared, err := Prepare(n.killed().setup())
	must(t, err)
	defer prepared.Close()
	client := prepared.Engine.Local()
	mentions(t, string(client.Do("GET", "k").Text), "LOADING")
	must(t, prepared.Load(context.Background()))
	if got := client.Do("GET", "k").Text; string(got) != "v" {
		t.Errorf("GET gives %q", got)
	}
}

func TestATornTailIsCutKeptAndReported(t *testing.T) {
	n := newMachine(t).start()
	n.do("SET", "k", "whole")
	want := n.contents()
	n.do("SET", "k", "torn")
	m := n.killed()
	m.edit(firstSegment, flipping("torn"))
	saved, losses, err := Salvage(m.setup(), false)
	must(t, err)
	must(t, saved.Close())
	mentions(t, strings.Join(losses.Damage, "\n"), firstSegment, "unfinished write")

	n = m.start()
	want.expect(t, n.contents())
	m.logged("torn write")
	if kept, err := disk.ReadFile(m.fs, n.End.Torn[0].KeptAs); err != nil || !bytes.Contains(kept, []byte("uorn")) {
		t.Errorf("kept aside: %q, %v", kept, err)
	}
}

func TestDamageToSyncedRecordsIsRefused(t *testing.T) {
	n := newMachine(t).start()
	n.do("SET", "k", "synced")
	n.do("SET", "k", "witness")
	m := n.killed()
	m.edit(firstSegment, flipping("synced"))
	m.refuses(firstSegment+" at byte ", "cairn repair")
}

func TestAnOlderSnapshotStandsInForADamagedOne(t *testing.T) {
	n := newMachine(t).start()
	for _, text := range []string{"first", "second"} {
		n.do("RPUSH", "list", text)
		n.save()
	}
	n.do("RPUSH", "list", "third")
	want := n.contents()
	damaged := n.newestLayer()
	m := n.killed()
	m.edit(damaged, flipping("second"))

	n = m.start()
	want.expect(t, n.contents())
	m.logged(damaged + " is damaged")
	n.save()
	if names := n.list("snapshots"); !n.newest().Descriptor.Full() || !slices.Equal(names, []string{"00000001-1", "00000003-3"}) {
		t.Errorf("after the next snapshot there are %v", names)
	}
}

func TestADamagedSnapshotWithoutHistoryIsRefused(t *testing.T) {
	n := newMachine(t, "--history-retention", "0").start()
	for range 3 {
		n.do("SET", "k", "value")
		n.Log.Tick()
		n.save()
	}
	m := n.killed()
	m.edit(n.newestLayer(), flipping("value"))
	m.refuses(n.newestLayer()+" is damaged between byte 0 and", "older files cannot stand in", "cairn repair")
}

func TestALogThatEndsBeforeASnapshotIsRefused(t *testing.T) {
	n := newMachine(t).start()
	n.do("SET", "k", "last")
	n.save()
	for _, snapshotToo := range []bool{false, true} {
		m := n.killed()
		m.edit(firstSegment, flipping("last"))
		if snapshotToo {
			m.edit(n.newestLayer(), flipping("last"))
		}
		m.refuses("ends at record 0", "synced up to 1")
	}
}

func TestFilesOfAnotherDirectoryOrVersionAreRefused(t *testing.T) {
	n := newMachine(t).start()
	n.do("SET", "k", "v")
	n.save()
	reseal := func(old, changed string) func([]byte) []byte {
		return func(data []byte) []byte {
			return sealed.Seal(bytes.Replace(data[:bytes.LastIndex(data, []byte("crc32c "))], []byte(old), []byte(changed), 1))
		}
	}
	m := n.killed()
	m.edit(n.newest().Path+"/"+snapshot.DescriptorName, reseal("snapshot 1", "snapshot 2"))
	m.refuses("another version", "Use the version")
	m = n.killed()
	m.edit(dataDir+"/IDENTITY", reseal(n.Directory.ID.String(), aof.ID{1}.String()))
	m.refuses("belongs to another data directory")
}

func TestFewerDatabasesAreRefusedOnlyIfTheyAreInUse(t *testing.T) {
	n := newMachine(t, "--databases", "100").start()
	n.do("SELECT", "99")
	n.do("SET", "k", "v")
	fewer := func() machine {
		m := n.killed()
		m.directives = nil
		return m
	}
	fewer().refuses("database 99", "--databases")
	if read, err := Read(fewer().setup(), Until{}); err != nil || read.Engine.Progress().Keys != 1 {
		t.Fatalf("a tool has to be told the number of databases: %v", err)
	}
	n.save()
	fewer().refuses("database 99", "--databases")
	n.do("DEL", "k")
	n.save()
	fewer().start()
}

// crashEverywhere runs work, and returns what a power cut and a kill could leave before each of its changes.
func (m machine) crashEverywhere(work func()) (images []machine) {
	m.fs.Intercept(func(op sim.Op) error {
		if seed := uint64(len(images)); op.Mutates() {
			images = append(images, m.with(m.fs.AfterPowerCut(seed)), m.with(m.fs.AfterKill(seed)))
		}
		return nil
	})
	defer m.fs.Intercept(nil)
	work()
	return images
}

func TestACrashWhileTheDirectoryIsMadeLeavesOneThatStarts(t *testing.T) {
	m := newMachine(t)
	for i, image := range m.crashEverywhere(func() { m.start() }) {
		n := image.start()
		n.do("SET", "k", "v")
		n.contents().expect(t, n.with(n.fs.AfterPowerCut(uint64(i))).start().contents())
	}
}

func TestACrashDuringARestoreNeverLeavesPartOfTheData(t *testing.T) {
	m := newMachine(t)
	images := m.crashEverywhere(func() {
		must(t, Create(m.setup(), func(e *engine.Engine) error {
			v := str.MakeText([]byte("v"))
			return e.Import(0, []byte("k"), 0, &v)
		}))
	})
	for _, image := range images {
		names, _ := image.fs.List(dataDir)
		switch {
		case slices.Contains(names, "IDENTITY"):
			contents{"0 k": "-1 stringv"}.expect(t, image.start().contents())
		case slices.Contains(names, "log"):
			image.refuses("did not finish")
		}
	}
}

func TestACrashDuringASnapshotOrPruningLosesNothing(t *testing.T) {
	n := newMachine(t, "--history-retention", "0").start()
	for round := range 3 {
		n.do("RPUSH", "list", fmt.Sprint(round))
		n.do("SET", fmt.Sprint(round), "v")
		n.Log.Tick()
		want := n.contents()
		for _, image := range n.crashEverywhere(n.save) {
			after := image.start()
			want.expect(t, after.contents())
			after.save()
			if names := after.list("snapshots"); len(names) != 1 {
				t.Fatalf("litter is left: %v", names)
			}
			want.expect(t, after.with(after.fs.AfterPowerCut(1)).start().contents())
		}
	}
}

func TestWithoutHardLinksEverySnapshotIsFull(t *testing.T) {
	n := newMachine(t).start()
	n.fs.Intercept(func(op sim.Op) error {
		if op.Kind == sim.Link {
			return syscall.EPERM
		}
		return nil
	})
	for _, key := range []string{"a", "b"} {
		n.do("SET", key, "v")
		n.save()
		if !n.newest().Descriptor.Full() {
			t.Fatal("the snapshot is not full")
		}
	}
	n.contents().expect(t, n.killed().start().contents())
}

func TestAFailedSnapshotStopsNoWritesAndLeavesNoLitter(t *testing.T) {
	n := newMachine(t).start()
	n.do("SET", "a", "1")
	n.save()
	n.do("SET", "b", "2")
	n.fs.Intercept(sim.FailOnce(1, syscall.EIO, func(op sim.Op) bool { return op.Kind == sim.Sync && strings.Contains(op.Path, "MANIFEST") }))
	if err := n.Snapshots.Take(); !errors.Is(err, syscall.EIO) || n.info("rdb_last_bgsave_status") != "err" || len(n.list("snapshots")) != 1 {
		t.Fatalf("the snapshot gives %v, and leaves %v", err, n.list("snapshots"))
	}
	n.do("SET", "c", "3")
	n.save()
	if !n.newest().Descriptor.Full() || n.info("rdb_last_bgsave_status") != "ok" {
		t.Fatal("the next snapshot is not a sound, full one")
	}
	n.contents().expect(t, n.killed().start().contents())
}
