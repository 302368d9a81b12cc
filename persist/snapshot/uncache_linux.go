package snapshot

import (
	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/aof/disk"
)

// uncache advises the kernel to drop the file's pages, if it is a real file.
func uncache(f disk.File) {
	if real, ok := f.(interface{ Fd() uintptr }); ok {
		_ = unix.Fadvise(int(real.Fd()), 0, 0, unix.FADV_DONTNEED)
	}
}
