package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// TempSuffix ends the name of a file that is not finished. A crash may leave one behind.
const TempSuffix = ".tmp"

// zeros is only ever read, so its pages cost no memory.
var zeros = Aligned(1 << 20)

// WriteZeros fills a range of a file with zeros.
func WriteZeros(f io.WriterAt, offset, length int64) error {
	for end := offset + length; offset < end; offset += int64(len(zeros)) {
		if _, err := f.WriteAt(zeros[:min(int64(len(zeros)), end-offset)], offset); err != nil {
			return err
		}
	}
	return nil
}

// MkdirAll makes a directory and its missing parents, durably.
func MkdirAll(fsys FS, dir string) error {
	parent := filepath.Dir(filepath.Clean(dir))
	err := fsys.Mkdir(dir)
	if errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err = MkdirAll(fsys, parent); err == nil {
			err = fsys.Mkdir(dir)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		if info, statErr := fsys.Stat(dir); statErr != nil || !info.IsDir() {
			return err
		}
		// A process that was killed may have made it without syncing, so that is done here too.
		err = nil
	}
	if err != nil {
		return err
	}
	if err := fsys.SyncDir(parent); !isUnsyncable(err) {
		return err
	}
	return nil
}

// isUnsyncable tells a directory that can never be synced from one whose sync has failed. The parent of a data
// directory is often such a one: unreadable, or on a read-only root such as squashfs, with the data mounted below it.
func isUnsyncable(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) ||
		errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EBADF)
}

// RemoveAll removes a file, or a directory and all that it holds. A missing one is no error.
func RemoveAll(fsys FS, name string) error {
	// Trying Remove first means that a symbolic link is removed, not followed.
	err := fsys.Remove(name)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if !errors.Is(err, fs.ErrExist) { // which "directory not empty" matches
		return err
	}
	children, err := fsys.List(name)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := RemoveAll(fsys, filepath.Join(name, child)); err != nil {
			return err
		}
	}
	return fsys.Remove(name)
}

// ReadFile returns a file's contents.
func ReadFile(fsys FS, name string) ([]byte, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(f)
	return data, errors.Join(err, f.Close())
}

// WriteFile creates or replaces a file as Publish does.
func WriteFile(fsys FS, name string, data []byte) error {
	return Publish(fsys, name, func(f File) error {
		_, err := f.Write(data)
		return err
	})
}

// Publish creates or replaces a file, atomically and durably, with what fill writes.
func Publish(fsys FS, name string, fill func(File) error) error {
	temp := name + TempSuffix
	f, err := Recreate(fsys, temp)
	if err != nil {
		return err
	}
	if err = fill(f); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = fsys.Rename(temp, name)
	}
	if err != nil {
		return errors.Join(err, RemoveAll(fsys, temp))
	}
	return fsys.SyncDir(filepath.Dir(name))
}

// PublishNew is Publish for a name that a user gave, which must be free.
func PublishNew(fsys FS, name string, fill func(File) error) error {
	for _, taken := range []string{name, name + TempSuffix} {
		if _, err := fsys.Stat(taken); err == nil {
			return fmt.Errorf("%s exists, and nothing is ever overwritten: name a new file", taken)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return Publish(fsys, name, fill)
}

// Recreate makes an empty file. It unlinks one that exists and never truncates
// it, because that one may have other hard links.
func Recreate(fsys FS, name string) (File, error) {
	f, err := fsys.Create(name)
	if !errors.Is(err, fs.ErrExist) {
		return f, err
	}
	if err := fsys.Remove(name); err != nil {
		return nil, err
	}
	return fsys.Create(name)
}

// Share gives a file a second name, in place of any file that has it. Without hard links, that is a copy.
// The name is durable after SyncDir.
func Share(fsys FS, from, to string) error {
	err := fsys.Link(from, to)
	if err == nil || errors.Is(err, fs.ErrExist) && isSame(fsys, from, to) {
		return nil
	}
	in, err := fsys.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	return Publish(fsys, to, func(out File) error {
		_, err := io.Copy(out, in)
		return err
	})
}

func isSame(fsys FS, a, b string) bool {
	first, err := fsys.Stat(a)
	if err != nil {
		return false
	}
	second, err := fsys.Stat(b)
	return err == nil && os.SameFile(first, second)
}
