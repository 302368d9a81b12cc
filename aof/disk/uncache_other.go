//go:build !linux

package disk

// Uncache does nothing where a file's cached pages cannot be dropped.
func Uncache(File) {}
