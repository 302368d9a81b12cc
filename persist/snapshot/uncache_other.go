//go:build !linux

package snapshot

import "github.com/cairn/cairn/aof/disk"

// uncache does nothing where a file's cached pages cannot be dropped.
func uncache(disk.File) {}
