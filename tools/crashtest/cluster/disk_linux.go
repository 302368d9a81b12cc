package cluster

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// roomy is a limit, not an allocation: a tmpfs takes memory only for its files.
const roomy = "size=2g"

func mount(dir string) error {
	return os.NewSyscallError("mount", syscall.Mount("tmpfs", dir, "tmpfs", 0, roomy+",mode=700"))
}

func unmount(dir string) error {
	return os.NewSyscallError("umount", syscall.Unmount(dir, syscall.MNT_DETACH))
}

// shrink makes a tmpfs as small as its files. To them that is the same as a file that takes the rest, and it needs no memory.
func shrink(dir string) (err error) {
	for range 100 {
		var stat syscall.Statfs_t
		if err := syscall.Statfs(dir, &stat); err != nil {
			return os.NewSyscallError("statfs", err)
		}
		blocks := max(stat.Blocks-stat.Bfree, 1) // 0 would lift the limit
		err = remount(dir, fmt.Sprint("nr_blocks=", blocks))
		if !errors.Is(err, syscall.EINVAL) { // which says that the files have grown meanwhile
			break
		}
	}
	return err
}

func expand(dir string) error { return remount(dir, roomy) }

func remount(dir, options string) error {
	return os.NewSyscallError("remount", syscall.Mount("", dir, "", syscall.MS_REMOUNT, options))
}
