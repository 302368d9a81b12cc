package config

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/cairn/cairn/aof/disk"
)

// ReplaceFile leaves the old content or the new after a crash. The file keeps its owner, group and mode,
// but one that gains a secret is closed to everybody else.
func ReplaceFile(name, content string, addsSecret bool) error {
	name, err := filepath.EvalSymlinks(name)
	if err != nil {
		return err
	}
	old, err := os.Stat(name)
	if err != nil {
		return err
	}
	return disk.Publish(disk.OS, name, func(f disk.File) error {
		temp := name + disk.TempSuffix
		mode := old.Mode().Perm()
		if addsSecret {
			mode &^= 0o007
		}
		if !copyOwners(temp, old) {
			mode &^= 0o070 // These rights were meant for another group.
		}
		if err := os.Chmod(temp, mode); err != nil {
			return err
		}
		_, err := io.WriteString(f, content)
		return err
	})
}

// copyOwners reports whether the file has the old one's group. Only root can also give it the old owner.
func copyOwners(name string, old fs.FileInfo) bool {
	ids, known := old.Sys().(*syscall.Stat_t)
	return known && (os.Chown(name, int(ids.Uid), int(ids.Gid)) == nil || os.Chown(name, -1, int(ids.Gid)) == nil)
}
