//go:build !linux

package arena

import "golang.org/x/sys/unix"

const releaseAdvice = unix.MADV_FREE

// allowHugePages does nothing: only Linux takes such advice.
func allowHugePages([]byte, bool) {}

// populate does nothing: without huge pages, no fault takes long.
func populate([]byte) {}
