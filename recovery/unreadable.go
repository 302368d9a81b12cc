package recovery

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/recovery/foreign"
)

// patchedDisk reads zeros in place of blocks that the device cannot read, so that
// a salvage passes over them as it does over any bytes that fail their checksum.
type patchedDisk struct {
	disk.FS
	holes []string // one description for each such block
}

func (d *patchedDisk) Open(path string) (disk.File, error) {
	f, err := d.FS.Open(path)
	if err != nil {
		return nil, err
	}
	return patchedFile{f, path, d}, nil
}

type patchedFile struct {
	disk.File
	path string
	disk *patchedDisk
}

func (f patchedFile) ReadAt(p []byte, offset int64) (int, error) {
	if n, err := f.File.ReadAt(p, offset); !errors.Is(err, syscall.EIO) {
		return n, err
	}
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	for done := 0; done < len(p); {
		at := offset + int64(done)
		if at >= info.Size() {
			return done, io.EOF
		}
		block := p[done:][:min(int64(len(p)-done), disk.BlockSize-at%disk.BlockSize, info.Size()-at)]
		if _, err := f.File.ReadAt(block, at); errors.Is(err, syscall.EIO) {
			clear(block)
			f.noteHole(at - at%disk.BlockSize)
		} else if err != nil {
			return done, err
		}
		done += len(block)
	}
	return len(p), nil
}

func (f patchedFile) noteHole(offset int64) {
	hole := fmt.Sprintf("%s at byte %d: %v", f.path, offset, syscall.EIO)
	if holes := &f.disk.holes; len(*holes) < foreign.MaxExamples && !slices.Contains(*holes, hole) {
		*holes = append(*holes, hole)
	}
}
