package aof

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
)

const (
	testDir     = "/data/log"
	testSegment = 8192
)

var testID = ID{1, 2, 3}

func testOptions(fsys disk.FS, policy Policy) Options {
	return Options{
		FS: fsys, Dir: testDir, ID: testID, Policy: policy, SegmentSize: testSegment, Manual: true,
		Random: rand.NewChaCha8([32]byte{}),
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(t testing.TB, opts Options) *Writer {
	t.Helper()
	w, err := Create(opts, 0)
	check(t, err)
	t.Cleanup(func() { _ = w.Close() })
	if opts.Manual {
		w.Tick()
	}
	return w
}

// add appends a record that says which it is, with size bytes of filling, and returns its number.
func add(w *Writer, size int) uint64 {
	seq := w.Stats().Seq + 1
	var b Batch
	b.Add(0, 0, ByClient, [][]byte{strconv.AppendUint(nil, seq, 10), bytes.Repeat([]byte{byte(seq) | 1}, size)})
	b.EndRecord()
	w.Append(b.Bytes(), b.Records())
	return seq
}

// commit appends and commits count records, one at a time.
func commit(t testing.TB, w *Writer, count, size int) {
	t.Helper()
	for range count {
		check(t, w.Commit(add(w, size)))
		if w.opts.Manual {
			_ = w.supply()
		}
	}
}

// settle lets enough ticks pass for a sync, its witness, and the witness's sync.
func settle(w *Writer) {
	for range 3 * ticksPerSync {
		w.Tick()
	}
}

// read reads a log of records made by add, and fails the test if any is wrong or out of place.
func read(t testing.TB, fsys disk.FS, dir string, after uint64) (End, error) {
	t.Helper()
	r, err := OpenReader(fsys, dir, testID, after)
	if err != nil {
		return End{}, err
	}
	defer r.Close()
	seq := after
	err = r.Replay(func(commands []Command) error {
		for _, c := range commands {
			seq++
			if c.Seq != seq || string(c.Args[0]) != strconv.FormatUint(seq, 10) ||
				bytes.Count(c.Args[1], []byte{byte(seq) | 1}) != len(c.Args[1]) {
				t.Errorf("record %d reads as %d, %.20q", seq, c.Seq, c.Args)
				return io.ErrUnexpectedEOF
			}
		}
		return nil
	})
	if err == nil && r.End().Seq != seq {
		t.Errorf("the log ends at %d, but the last record read was %d", r.End().Seq, seq)
	}
	return r.End(), err
}

func mustRead(t testing.TB, fsys disk.FS, after, want uint64) End {
	t.Helper()
	end, err := read(t, fsys, testDir, after)
	check(t, err)
	if end.Seq != want {
		t.Fatalf("the log ends at record %d, want %d", end.Seq, want)
	}
	return end
}

func resume(t testing.TB, opts Options, end End) *Writer {
	t.Helper()
	w, err := Resume(opts, end)
	check(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

// files returns the paths in the log's directory that end in suffix.
func files(t testing.TB, fsys disk.FS, suffix string) (paths []string) {
	t.Helper()
	names, err := fsys.List(testDir)
	check(t, err)
	for _, name := range names {
		if strings.HasSuffix(name, suffix) {
			paths = append(paths, filepath.Join(testDir, name))
		}
	}
	return paths
}

func alter(t testing.TB, fsys disk.FS, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := disk.ReadFile(fsys, path)
	check(t, err)
	check(t, disk.WriteFile(fsys, path, change(data)))
}

func flip(t testing.TB, fsys disk.FS, path string, offset int64) {
	t.Helper()
	alter(t, fsys, path, func(b []byte) []byte { b[offset] ^= 0x10; return b })
}

func wantDamage(t testing.TB, err error, path string, offset int64) {
	t.Helper()
	damage, ok := errors.AsType[*Damage](err)
	if !ok || damage.Path != path || damage.Offset != offset {
		t.Fatalf("got %v, want damage in %s at byte %d", err, path, offset)
	}
}

func isSegmentOp(kind sim.Kind) func(sim.Op) bool {
	return func(op sim.Op) bool { return op.Kind == kind && strings.HasSuffix(op.Path, plainSuffix) }
}

func segmentPath(number uint64) string { return filepath.Join(testDir, fileName(number, plainSuffix)) }
