package harness

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// The requests FIFREEZE and FITHAW of linux/fs.h, which package unix lacks.
const (
	freezeRequest = 0xC0045877
	thawRequest   = 0xC0045878
)

// Disk is a file system of a test's own, which it can really fill or freeze.
type Disk struct {
	Dir string
	t   testing.TB
}

// SmallDisk mounts a tmpfs of a size such as "16m", or skips the test.
func SmallDisk(t testing.TB, size string) *Disk {
	t.Helper()
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size); err != nil {
		t.Skipf("this test needs permission to mount a tmpfs: %v", err)
	}
	return mounted(t, dir)
}

// FreezableDisk mounts a small ext4, since a tmpfs cannot be frozen, or skips the test.
func FreezableDisk(t testing.TB) *Disk {
	t.Helper()
	return loopDisk(t, 32<<20, "mkfs.ext4", "-q", "-b", "4096")
}

// CopyOnWriteDisk mounts a small btrfs, or skips the test.
func CopyOnWriteDisk(t testing.TB) *Disk {
	t.Helper()
	return loopDisk(t, 200<<20, "mkfs.btrfs", "-q")
}

func loopDisk(t testing.TB, size int64, format ...string) *Disk {
	t.Helper()
	dir := t.TempDir()
	image := filepath.Join(t.TempDir(), "image")
	Check(t, errors.Join(os.WriteFile(image, nil, 0o600), os.Truncate(image, size)))
	for _, words := range [][]string{append(format, image), {"mount", "-o", "loop", image, dir}} {
		if output, err := exec.CommandContext(t.Context(), words[0], words[1:]...).CombinedOutput(); err != nil {
			t.Skipf("this test needs to run %s and mount: %v: %s", format[0], err, output)
		}
	}
	return mounted(t, dir)
}

// mounted makes sure of the mount, because filling or freezing the machine's own disk would stop all its users.
func mounted(t testing.TB, dir string) *Disk {
	var inside, outside unix.Stat_t
	Check(t, errors.Join(unix.Stat(dir, &inside), unix.Stat(filepath.Dir(dir), &outside)))
	if inside.Dev == outside.Dev {
		t.Fatalf("nothing is mounted on %s", dir)
	}
	t.Cleanup(func() { Check(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return &Disk{dir, t}
}

// Fill takes all the space that is free. It may be repeated.
func (d *Disk) Fill() {
	d.t.Helper()
	f, err := os.OpenFile(d.filler(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	Check(d.t, err)
	defer f.Close()
	for block := make([]byte, 4096); err == nil; {
		_, err = f.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatal(err)
	}
}

// MakeReadOnly remounts it so.
func (d *Disk) MakeReadOnly() {
	Check(d.t, syscall.Mount("", d.Dir, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
}

// Free gives back what Fill took.
func (d *Disk) Free() { Check(d.t, os.Remove(d.filler())) }

func (d *Disk) filler() string { return filepath.Join(d.Dir, "filler") }

// Freeze makes every change wait until thaw, or the end of the test. Call it after
// making the disk's nodes, which cannot be killed while it lasts.
func (d *Disk) Freeze() (thaw func()) {
	d.t.Helper()
	root, err := os.Open(d.Dir)
	Check(d.t, err)
	if err := unix.IoctlSetInt(int(root.Fd()), freezeRequest, 0); err != nil {
		d.t.Skipf("this test needs to freeze a file system: %v", errors.Join(err, root.Close()))
	}
	thaw = sync.OnceFunc(func() {
		Check(d.t, errors.Join(unix.IoctlSetInt(int(root.Fd()), thawRequest, 0), root.Close()))
	})
	d.t.Cleanup(thaw)
	return thaw
}
