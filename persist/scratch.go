package persist

import (
	"fmt"
	"syscall"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine/replication/feed"
)

// scratchStep is how much a scratch file grows between two looks at the free space.
const scratchStep = 8 << 20

type scratch struct {
	spool.Scratch
	directory *Directory
	allowed   int64
}

// NewScratch makes a file without a name. It refuses to grow into the space that the log, snapshots and history need.
func (d *Directory) NewScratch() (spool.Scratch, error) {
	name := d.join(SnapshotsName, "sync-"+feed.NewID()+disk.TempSuffix)
	file, err := spool.Create(d.FS, name)
	if err != nil {
		return nil, err
	}
	return &scratch{Scratch: file, directory: d}, nil
}

func (s *scratch) WriteAt(data []byte, offset int64) (int, error) {
	if end := offset + int64(len(data)); end > s.allowed {
		space, err := s.directory.FS.Space(s.directory.Path)
		if err != nil {
			return 0, err
		}
		// Twice the reserve stays free: on a short disk history is given up, and the file would take that room too.
		if left := space.Free - int64(len(data)) - scratchStep; isShort(disk.Space{Free: left / 2, Total: space.Total}) {
			return 0, fmt.Errorf("%s has only %d bytes free: %w", s.directory.Path, space.Free, syscall.ENOSPC)
		}
		s.allowed = end + scratchStep
	}
	return s.Scratch.WriteAt(data, offset)
}
