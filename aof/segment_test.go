package aof

import (
	"bytes"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/cairn/cairn/aof/disk"
)

// zeroingFS allocates as a file system without fallocate does, and slowly.
type zeroingFS struct{ disk.FS }

type zeroingFile struct{ disk.File }

func (s zeroingFS) Create(name string) (disk.File, error) {
	f, err := s.FS.Create(name)
	return zeroingFile{f}, err
}

func (s zeroingFS) Edit(name string) (disk.File, error) {
	f, err := s.FS.Edit(name)
	return zeroingFile{f}, err
}

func (f zeroingFile) Allocate(offset, length int64) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	time.Sleep(40 * time.Millisecond)
	return disk.WriteZeros(f.File, info.Size(), offset+length-info.Size())
}

func TestZerosNeverLandOnAFrameThatLengthensTheFile(t *testing.T) {
	var batch Batch
	batch.Add(0, 1, ByClient, [][]byte{[]byte("SET"), []byte("k"), bytes.Repeat([]byte("x"), 16<<20)})
	batch.EndRecord()
	for round := range 6 {
		o := Options{FS: zeroingFS{disk.OS}, Dir: filepath.Join(t.TempDir(), "log"), SegmentSize: 1 << 20, Policy: Always}
		w, err := Create(o, 0)
		check(t, err)
		w.Append(batch.Bytes(), 1)
		committed := make(chan error)
		go func() { committed <- w.Commit(1) }()
		time.Sleep(time.Duration(round) * time.Millisecond)
		err = w.Reserve(100, false)
		for errors.Is(err, ErrNotYet) { // a busy disk outlasts the patience of one call
			err = w.Reserve(100, false)
		}
		check(t, err)
		check(t, <-committed)
		check(t, w.Close())

		r, err := OpenReader(disk.OS, o.Dir, o.ID, 0)
		check(t, err)
		_, err = r.Next()
		check(t, err)
		r.Close()
	}
}
