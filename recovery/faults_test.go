package recovery

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
)

func TestDeletingFreesADiskThatTheLogHasFilled(t *testing.T) {
	n := newMachine(t).start()
	n.fs.SetCapacity(4 << 20)
	s := scribbler{n.client, rand.New(rand.NewPCG(1, 0))}
	for i := 0; n.client.Do("SET", strconv.Itoa(i), s.text(1000)).Type != '-'; i++ {
		n.Log.Tick()
	}
	if err := n.Snapshots.Take(); !disk.IsFull(err) {
		t.Fatalf("a snapshot on the full disk gives %v", err)
	}
	n.do("FLUSHALL")
	n.fs.SetCapacity(n.fs.Used() + 64<<10) // too little to outlast the log's next segments
	n.save()
	n.Snapshots.Maintain()
	n.Log.Tick()
	n.do("SET", "k", "v")
	if used := n.fs.Used(); used > 1<<20 {
		t.Errorf("one key takes %d bytes", used)
	}
	n.contents().expect(t, n.killed().start().contents())
}

func TestScrubbingDoesNotTakeALackOfDescriptorsForRot(t *testing.T) {
	m := newMachine(t, "--snapshot-scrub-interval", "1")
	o := m.setup()
	o.Manual = false
	n := m.startWith(o)
	n.do("SET", "k", "v")
	n.save()
	var refused atomic.Bool
	layer := n.newestLayer()
	m.fs.Intercept(func(op sim.Op) error {
		if op.Kind == sim.Open && op.Path == layer && !refused.Swap(true) {
			return syscall.EMFILE
		}
		return nil
	})
	m.wait(time.Minute)
	for !refused.Load() {
		time.Sleep(time.Millisecond)
	}
	must(t, n.Close())
	if found := n.info("snapshot_rot_found"); found != "0" {
		t.Errorf("%s files were found rotten", found)
	}
}

// badBlock is a disk on which one block of one file cannot be read.
type badBlock struct {
	disk.FS
	path   string
	offset int64
}

func (b badBlock) Open(path string) (disk.File, error) {
	f, err := b.FS.Open(path)
	if err != nil || path != b.path {
		return f, err
	}
	return fileWithBadBlock{f, b}, nil
}

type fileWithBadBlock struct {
	disk.File
	bad badBlock
}

func (f fileWithBadBlock) ReadAt(p []byte, offset int64) (int, error) {
	if offset+int64(len(p)) <= f.bad.offset || offset >= f.bad.offset+disk.BlockSize {
		return f.File.ReadAt(p, offset)
	}
	return 0, &fs.PathError{Op: "read", Path: f.bad.path, Err: syscall.EIO}
}

func TestASalvageGoesPastABlockOfTheLogThatCannotBeRead(t *testing.T) {
	const keys = 12
	n := newMachine(t).start()
	for i := range keys {
		n.do("SET", strconv.Itoa(i), strings.Repeat("x", 1000))
	}
	n.do("SET", "last", "the end")
	segment, err := disk.ReadFile(n.fs, firstSegment)
	must(t, err)
	tail := int64(bytes.Index(segment, []byte("the end"))) / disk.BlockSize * disk.BlockSize

	// No frame witnesses the tail, so its loss must not pass for a torn write.
	for _, offset := range []int64{disk.BlockSize, tail} {
		o := n.killed().setup()
		o.FS = badBlock{o.FS, firstSegment, offset}
		saved, losses, err := Salvage(o, false)
		must(t, err)
		if got := saved.Engine.Progress().Keys; got < keys-4 || got > keys || losses.Exact() {
			t.Errorf("with a bad block at %d, %d keys were saved, with the losses %+v", offset, got, losses)
		}
		mentions(t, strings.Join(losses.Damage, "\n"), firstSegment+" at byte "+strconv.FormatInt(offset, 10), syscall.EIO.Error())
		must(t, saved.Close())
	}
}

func TestHistoryMakesRoomForTheSnapshotThatReplacesADamagedOne(t *testing.T) {
	n := newMachine(t).start()
	n.live(10)
	want := n.contents()
	damaged := n.newest().Path
	m := n.killed()
	m.edit(n.newestLayer(), flipping("hours"))
	n = m.start()
	m.fs.SetCapacity(m.fs.Used())
	before := len(n.generations())
	n.Snapshots.Maintain()
	if len(n.generations()) >= before || n.newest().Path != damaged {
		t.Fatalf("of %d snapshots, these are left: %v", before, n.list("snapshots"))
	}
	m.fs.SetCapacity(0)
	want.expect(t, n.killed().start().contents())
	n.save()
	if _, err := m.fs.Stat(damaged); err == nil {
		t.Error("the damaged snapshot outlives its replacement")
	}
}

func TestATimeIsRefusedWhereAWrongClockHasDatedTheLog(t *testing.T) {
	const year = 365 * 24 * time.Hour
	n := newMachine(t).start()
	n.wait(year)
	n.do("SET", "early", "v")
	n.wait(time.Hour - year)
	n.do("SET", "late", "v")
	n.wait(time.Hour)
	if _, err := Read(n.setup(), Until{Time: n.now().Add(-90 * time.Minute)}); !errors.Is(err, ErrOutOfRange) {
		t.Errorf("a moment before the clock was set back gives %v", err)
	}
	n.contents().expect(t, n.asOf(Until{Before: 3}))
}
