package disk_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
)

func want(t *testing.T, got, err error) {
	t.Helper()
	if !errors.Is(got, err) {
		t.Fatalf("got %v, want %v", got, err)
	}
}

func second[T any](_ T, err error) error { return err }

// both runs one test on the real file system and on the simulated one, which must agree.
func both(t *testing.T, run func(t *testing.T, fsys disk.FS, path func(string) string)) {
	for name, fsys := range map[string]disk.FS{"os": disk.OS, "sim": sim.New(1)} {
		t.Run(name, func(t *testing.T) {
			root := filepath.Join(t.TempDir(), "a", "b")
			want(t, disk.MkdirAll(fsys, root), nil)
			run(t, fsys, func(name string) string { return filepath.Join(root, name) })
		})
	}
}

func TestNames(t *testing.T) {
	both(t, func(t *testing.T, fsys disk.FS, path func(string) string) {
		want(t, disk.MkdirAll(fsys, path("d/e")), nil)
		want(t, disk.MkdirAll(fsys, path("d/e")), nil)
		want(t, disk.WriteFile(fsys, path("d/f"), []byte("old")), nil)
		want(t, disk.MkdirAll(fsys, path("d/f")), fs.ErrExist)
		want(t, second(fsys.Create(path("d/f"))), fs.ErrExist)
		want(t, second(fsys.Open(path("none"))), fs.ErrNotExist)
		want(t, fsys.Link(path("d/f"), path("link")), nil)
		want(t, disk.WriteFile(fsys, path("d/f"), []byte("new")), nil)
		want(t, fsys.Rename(path("d"), path("moved")), nil)
		want(t, fsys.Remove(path("moved")), fs.ErrExist)
		want(t, disk.RemoveAll(fsys, path("moved")), nil)
		want(t, disk.RemoveAll(fsys, path("moved")), nil)
		want(t, disk.Publish(fsys, path("x"), func(disk.File) error { return syscall.EIO }), syscall.EIO)
		names, _ := fsys.List(path(""))
		if data, _ := disk.ReadFile(fsys, path("link")); string(data) != "old" || !slices.Equal(names, []string{"link"}) {
			t.Errorf("the directory holds %v, and the link %q", names, data)
		}
	})
}

func TestContents(t *testing.T) {
	both(t, func(t *testing.T, fsys disk.FS, path func(string) string) {
		f, err := fsys.Create(path("f"))
		want(t, err, nil)
		want(t, errors.Join(second(f.Write([]byte("abcd"))), f.Truncate(2), f.Allocate(0, 6), f.Allocate(0, 1),
			second(f.WriteAt([]byte("z"), 4)), f.Sync(), f.Close()), nil)
		want(t, f.Close(), fs.ErrClosed)
		if data, _ := disk.ReadFile(fsys, path("f")); string(data) != "ab\x00\x00z\x00" {
			t.Errorf("the file holds %q", data)
		}
		if space, err := fsys.Space(path("")); err != nil || space.Free <= 0 || space.Free > space.Total {
			t.Errorf("Space = %+v, %v", space, err)
		}
	})
}

func TestLock(t *testing.T) {
	both(t, func(t *testing.T, fsys disk.FS, path func(string) string) {
		for range 2 {
			lock, err := fsys.Lock(path("LOCK"))
			want(t, err, nil)
			want(t, second(fsys.Lock(path("LOCK"))), disk.ErrLocked)
			want(t, lock.Close(), nil)
		}
	})
}

func TestFilesArePrivateAndSymbolicLinksAreNotFollowed(t *testing.T) {
	kept := filepath.Join(t.TempDir(), "kept")
	doomed := t.TempDir()
	file := filepath.Join(kept, "f")
	want(t, errors.Join(disk.MkdirAll(disk.OS, kept), disk.WriteFile(disk.OS, file, nil),
		os.Symlink(kept, filepath.Join(doomed, "link")), disk.RemoveAll(disk.OS, doomed)), nil)
	for _, path := range []string{kept, file} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}
