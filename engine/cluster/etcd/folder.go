package etcd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/cairn/cairn/aof/disk"
	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/datadir"
	"go.etcd.io/etcd/server/v3/storage/wal"
)

const (
	segmentBytes = 1 << 20
	// overhangBytes is reserved behind each segment, since etcd moves on only after a write has passed the end.
	overhangBytes = 256 << 10
	// databaseBytes is reserved for the database, which compaction keeps far smaller.
	databaseBytes = 2 << 20
	// roomBytes is the free space below which a disk counts as full.
	roomBytes = databaseBytes + 2*(segmentBytes+overhangBytes)
)

// etcd has no settings for the sizes of its files but these variables. By default a segment has 64 MB,
// and the database begins with a hole of 16 MB, which takes real space on a tmpfs once it is mapped.
func init() {
	wal.SegmentSizeBytes = segmentBytes
	backend.InitialMmapSize = databaseBytes
}

// folder is the directory of a node's identity and of its member's files.
type folder string

func (f folder) member() string    { return datadir.ToMemberDir(string(f)) }
func (f folder) log() string       { return datadir.ToWALDir(string(f)) }
func (f folder) snapshots() string { return datadir.ToSnapDir(string(f)) }
func (f folder) database() string  { return datadir.ToBackendFileName(string(f)) }

// spare is where etcd prepares its next segment: under number 0 after a start, and then under 1 and 0 in turn.
func (f folder) spare(number int) string { return filepath.Join(f.log(), fmt.Sprint(number, ".tmp")) }

// lacksLog does not take a folder that cannot be read for an empty one.
func (f folder) lacksLog() bool {
	_, err := os.ReadDir(f.log())
	return errors.Is(err, fs.ErrNotExist) || err == nil && !wal.Exist(f.log())
}

func (f folder) clear() error { return disk.RemoveAll(disk.OS, f.member()) }

func (f folder) hasRoom() bool {
	space, err := disk.OS.Space(string(f))
	return err == nil && space.Free >= roomBytes
}

// prepare takes the space that a member needs to start and to write a segment's worth, or finds it taken already.
func (f folder) prepare() error {
	if err := os.Rename(f.spare(1), f.spare(0)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	spare, err := os.OpenFile(f.spare(0), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(spare.Close(), f.reserve())
}

// reserve takes the space into which the files may grow. It must be repeated, since etcd replaces them from time to time.
func (f folder) reserve() error {
	for _, segment := range []string{f.lastSegment(), f.spare(0), f.spare(1)} {
		if err := allocate(segment, segmentBytes+overhangBytes); err != nil {
			return err
		}
	}
	return allocate(f.database(), databaseBytes)
}

// allocate passes over a missing file. It changes neither the size nor the contents, so etcd may have the file open.
func allocate(path string, bytes int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	// A full XFS refuses even space that the file has already.
	const blockBytes = 512
	var stat syscall.Stat_t
	if syscall.Fstat(int(file.Fd()), &stat) == nil && stat.Blocks*blockBytes >= bytes {
		return nil
	}
	return fileutil.Preallocate(file, bytes, false)
}

// lastSegment returns the path of the segment that is being written, or nothing.
func (f folder) lastSegment() (path string) {
	names, _ := disk.OS.List(f.log()) // etcd reports a log that cannot be read
	for _, name := range names {
		if strings.HasSuffix(name, ".wal") {
			path = filepath.Join(f.log(), name)
		}
	}
	return path
}

func (f folder) hasSpare() bool {
	for number := range 2 {
		if info, err := os.Stat(f.spare(number)); err == nil && info.Size() >= segmentBytes {
			return true
		}
	}
	return false
}

// lastSnapshot returns the index of the newest snapshot, or 0.
func (f folder) lastSnapshot() (newest uint64) {
	names, _ := disk.OS.List(f.snapshots()) // without a list, a snapshot seems due, which is the safe side
	for _, name := range names {
		var term, index uint64
		if _, err := fmt.Sscanf(name, "%x-%x.snap", &term, &index); err == nil {
			newest = max(newest, index)
		}
	}
	return newest
}
