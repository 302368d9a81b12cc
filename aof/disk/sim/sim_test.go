package sim

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/aof/disk"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// overwritten returns a file of two synced sectors of a's, over which b's have been written.
func overwritten(t *testing.T, s *FS) disk.File {
	check(t, disk.WriteFile(s, "f", bytes.Repeat([]byte("a"), 2*sectorSize)))
	f, err := s.Edit("f")
	check(t, err)
	_, err = f.Write(bytes.Repeat([]byte("b"), 2*sectorSize))
	check(t, err)
	return f
}

// sectors describes each sector of the file as a, b or torn.
func sectors(s *FS) string {
	data, _ := disk.ReadFile(s, "f")
	var states []string
	for sector := range slices.Chunk(data, sectorSize) {
		if bytes.Count(sector, sector[:1]) == len(sector) {
			states = append(states, string(sector[:1]))
		} else {
			states = append(states, "torn")
		}
	}
	return strings.Join(states, " ")
}

func names(s *FS) string {
	list, _ := s.List("/")
	return strings.Join(list, " ")
}

func wantOutcomes(t *testing.T, s *FS, describe func(*FS) string, want ...string) {
	t.Helper()
	seen := map[string]bool{}
	for seed := range uint64(1000) {
		outcome := describe(s.AfterPowerCut(seed))
		if again := describe(s.AfterPowerCut(seed)); again != outcome {
			t.Fatalf("seed %d gives both %q and %q", seed, outcome, again)
		}
		seen[outcome] = true
	}
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, want) {
		t.Errorf("power cuts leave %q, want %q", got, want)
	}
}

func TestUnsyncedSectorsAreDroppedReorderedAndTorn(t *testing.T) {
	s := New(1)
	f := overwritten(t, s)
	all := []string{"a a", "a b", "a torn", "b a", "b b", "b torn", "torn a", "torn b", "torn torn"}
	wantOutcomes(t, s, sectors, all...)
	killed := s.AfterKill(1)
	check(t, f.Sync())
	wantOutcomes(t, s, sectors, "b b")
	if sectors(killed) != "b b" {
		t.Errorf("a kill leaves %q", sectors(killed))
	}
	wantOutcomes(t, killed, sectors, all...)
}

func TestUnsyncedNamesAreDroppedAndRenamesAreAtomic(t *testing.T) {
	s := New(1)
	check(t, disk.WriteFile(s, "doomed", nil), disk.WriteFile(s, "old", nil), s.Rename("old", "renamed"), s.Remove("doomed"))
	wantOutcomes(t, s, names, "doomed old", "doomed renamed", "old", "renamed")
	check(t, s.SyncDir("/"))
	wantOutcomes(t, s, names, "renamed")
}

func TestAFailedSyncLosesPagesThatReadsStillSee(t *testing.T) {
	lost := 0
	for seed := range uint64(20) {
		s := New(seed)
		f := overwritten(t, s)
		s.Intercept(FailOnce(1, syscall.EIO, func(op Op) bool { return op.Kind == Sync }))
		if first, second := f.Sync(), f.Sync(); !errors.Is(first, syscall.EIO) || second != nil || sectors(s) != "b b" {
			t.Fatalf("two syncs gave %v and %v, and left %q", first, second, sectors(s))
		}
		if sectors(s.CutPower(seed)) != "b b" {
			lost++
		}
		if err := f.Sync(); !errors.Is(err, ErrCrashed) {
			t.Fatalf("a sync after the power cut: %v", err)
		}
	}
	if lost == 0 {
		t.Error("no page was ever lost")
	}
}

func TestAFullDiskMakesWritesShort(t *testing.T) {
	s := New(1)
	s.SetCapacity(2 * disk.BlockSize)
	f := overwritten(t, s)
	check(t, s.Link("f", "g"))
	if n, err := f.WriteAt(make([]byte, 3*disk.BlockSize), 0); n != 2*disk.BlockSize || !disk.IsFull(err) {
		t.Errorf("wrote %d bytes: %v", n, err)
	}
	if err := f.Allocate(0, 3*disk.BlockSize); !disk.IsFull(err) {
		t.Errorf("Allocate: %v", err)
	}
	check(t, f.Truncate(1), f.Allocate(0, 2*disk.BlockSize))
}
