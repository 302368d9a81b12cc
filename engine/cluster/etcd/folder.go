package etcd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cairn/cairn/aof/disk"
	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/server/v3/storage/datadir"
	"go.etcd.io/etcd/server/v3/storage/wal"
)

const (
	segmentBytes = 1 << 20
	// databaseBytes is reserved for the database, which compaction keeps far smaller.
	databaseBytes = 2 << 20
	// roomBytes is the free space below which a disk counts as full.
	roomBytes = databaseBytes + 2*segmentBytes
)

// etcd has no setting for the size of its log's segments but this variable, which is 64 MB.
func init() { wal.SegmentSizeBytes = segmentBytes } //nolint:reassign // it is exported to be set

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

// reserve takes the space that a member needs to start and to write a segment's worth, or finds it taken already.
func (f folder) reserve() error {
	if err := os.Rename(f.spare(1), f.spare(0)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := allocate(f.spare(0), os.O_CREATE, segmentBytes); err != nil {
		return err
	}
	return f.reserveDatabase()
}

// reserveDatabase leaves a missing database missing, since etcd would take an empty one for one that it has written.
func (f folder) reserveDatabase() error {
	if err := allocate(f.database(), 0, databaseBytes); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// allocate changes neither the size of the file nor its contents, so etcd may have it open.
func allocate(path string, flags int, bytes int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	return fileutil.Preallocate(file, bytes, false)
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
