package disk_test

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/cairn/cairn/aof/disk"
)

// unsyncedFS fails to sync any directory.
type unsyncedFS struct {
	disk.FS
	failure error
}

func (u unsyncedFS) SyncDir(string) error { return u.failure }

func TestAParentThatCannotBeSyncedIsNoFailure(t *testing.T) {
	for failure, result := range map[syscall.Errno]error{
		syscall.EACCES: nil, syscall.EINVAL: nil, syscall.EROFS: nil, syscall.ENOTSUP: nil, syscall.EIO: syscall.EIO,
	} {
		dir := filepath.Join(t.TempDir(), "data")
		for range 2 { // The directory is new, and then it is there.
			want(t, disk.MkdirAll(unsyncedFS{disk.OS, failure}, dir), result)
		}
	}
}
