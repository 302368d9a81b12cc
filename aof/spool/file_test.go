package spool

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"testing"
	"testing/iotest"
)

func TestExtentsComeBackWhereverTheyLie(t *testing.T) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	for _, bufferSize := range []int{0, 50, 1000} {
		d := &drive{open: map[*file]bool{}}
		f := NewFile(d.create, bufferSize)
		var all []byte
		var extents []Extent
		for range 300 {
			for range random.IntN(4) {
				d.full = random.IntN(5) == 0
				data := noise(random, 100)
				n, err := f.Write(data)
				if n != len(data) && (n != 0 || !errors.Is(err, syscall.ENOSPC)) {
					t.Fatalf("wrote %d of %d bytes: %v", n, len(data), err)
				}
				all = append(all, data[:n]...)
			}
			extents = append(extents, f.EndExtent())
			e := extents[random.IntN(len(extents))]
			want := all[e.Offset:e.end()]
			if got, err := f.Load([]byte("+"), e); err != nil || string(got) != "+"+string(want) {
				t.Fatalf("%+v is loaded as %d other bytes: %v", e, len(got), err)
			}
			if err := iotest.TestReader(f.Reader(e), want); err != nil {
				t.Fatal(err)
			}
		}
		if err := iotest.TestReader(io.NewSectionReader(f, 0, f.Len()), all); err != nil {
			t.Fatal(err)
		}
		if err := f.Close(); err != nil || len(d.open) > 0 {
			t.Errorf("%d files stay open: %v", len(d.open), err)
		}
	}
}

func TestNoWayOfReadingAnExtentMissesDamage(t *testing.T) {
	for name, harm := range map[string]func([]byte) []byte{
		"a changed byte": func(data []byte) []byte { return append([]byte("?"), data[1:]...) },
		"a lost end":     func(data []byte) []byte { return data[:3] },
	} {
		d := &drive{open: map[*file]bool{}}
		f := NewFile(d.create, 0)
		_, _ = f.Write([]byte("on disk"))
		for stored := range d.open {
			stored.data = harm(stored.data)
		}
		_, rereadErr := io.ReadAll(f.Reread())
		e := f.EndExtent()
		_, loadErr := f.Load(nil, e)
		_, readErr := io.ReadFull(iotest.OneByteReader(f.Reader(e)), make([]byte, e.Length))
		for _, err := range []error{rereadErr, loadErr, readErr} {
			if !errors.Is(err, ErrDamaged) {
				t.Errorf("%s gives %v", name, err)
			}
		}
	}
}

func TestTheZeroFileLeavesNoTraceInTheTemporaryDirectory(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	var f File
	for _, size := range []int{0, 5, 2*tempBufferSize + 7, 3, tempBufferSize} {
		want := make([]byte, size)
		for i := range want {
			want[i] = byte(i % 251)
		}
		f.Reset()
		for data := range slices.Chunk(want, 1<<20) {
			if _, err := f.Write(data); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := io.ReadAll(f.Reread()); err != nil || !bytes.Equal(got, want) || f.Len() != int64(size) {
			t.Fatalf("%d bytes came back as %d others: %v", size, len(got), err)
		}
	}
	if names, _ := os.ReadDir(temp); len(names) > 0 || cap(f.buffer) > 2*tempBufferSize {
		t.Errorf("it has left %v, and keeps %d bytes in memory", names, cap(f.buffer))
	}
	if err := f.Close(); err != nil {
		t.Fatal(err)
	}
}
