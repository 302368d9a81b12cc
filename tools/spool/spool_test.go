package spool

import (
	"bytes"
	"io"
	"os"
	"slices"
	"testing"
)

func TestABufferGivesBackWhatItGot(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	var b Buffer
	for _, size := range []int{0, 5, 2*inMemory + 7, 3, inMemory} {
		want := make([]byte, size)
		for i := range want {
			want[i] = byte(i % 251)
		}
		b.Reset()
		for piece := range slices.Chunk(want, 1<<20) {
			if _, err := b.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := io.ReadAll(b.Reader()); err != nil || !bytes.Equal(got, want) || b.Len() != int64(size) {
			t.Fatalf("%d bytes came back as %d others: %v", size, len(got), err)
		}
	}
	if names, _ := os.ReadDir(temp); len(names) > 0 || cap(b.tail) > 2*inMemory {
		t.Errorf("it has left %v, and holds %d bytes", names, cap(b.tail))
	}
	if err := b.Close(); err != nil {
		t.Fatal(err)
	}
}
