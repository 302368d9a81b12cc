package disk

import "golang.org/x/sys/unix"

// Uncache advises the kernel to drop the file's pages, if it is a real file. Those that are not synced stay.
func Uncache(f File) {
	if real, ok := f.(interface{ Fd() uintptr }); ok {
		_ = unix.Fadvise(int(real.Fd()), 0, 0, unix.FADV_DONTNEED)
	}
}
