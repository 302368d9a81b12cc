package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist"
)

// Is reports whether head, the start of a decompressed file, is that of a backup.
func Is(head []byte) bool { return bytes.HasPrefix(head, []byte(root+labelName+"\x00")) }

// Unpack reads a decompressed backup, and shows it as a data directory at dir, which is
// the backup's own name. Reading that checks its checksums.
func Unpack(r io.Reader, dir string) (*Unpacked, error) {
	u := &Unpacked{FS: disk.OS, dir: filepath.Clean(dir), entries: map[string]*entry{}}
	u.entries[u.dir] = newFolder(u.dir)
	if err := u.fill(r); err != nil {
		return nil, errors.Join(err, u.Close())
	}
	return u, nil
}

func (u *Unpacked) fill(r io.Reader) (err error) {
	archive := tar.NewReader(r)
	last := "its start"
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = u.addFile(archive, header)
		}
		if err != nil {
			return fmt.Errorf("the backup cannot be unpacked after %s: %w", last, err)
		}
		last = fmt.Sprintf("%q", header.Name)
	}
	// The compression's checksum comes after the archive's end.
	if _, err := io.Copy(io.Discard, r); err != nil {
		return fmt.Errorf("the backup is damaged: %w", err)
	}
	if _, err := u.Stat(filepath.Join(u.dir, persist.IdentityName)); err != nil {
		return fmt.Errorf("the backup breaks off after %s", last)
	}
	u.Label, err = labelFormat.Read(u, filepath.Join(u.dir, labelName))
	return err
}

func (u *Unpacked) addFile(contents io.Reader, header *tar.Header) error {
	name, inRoot := strings.CutPrefix(header.Name, root)
	if !inRoot || !filepath.IsLocal(name) || header.Typeflag != tar.TypeReg {
		return fmt.Errorf("%q has no place in a backup", header.Name)
	}
	if err := u.add(filepath.Join(u.dir, name), &entry{info: header.FileInfo(), offset: u.data.Len()}); err != nil {
		return err
	}
	_, err := io.Copy(&u.data, contents)
	return err
}

// add also makes the folders that lead to path.
func (u *Unpacked) add(path string, e *entry) error {
	parent := filepath.Dir(path)
	if u.entries[path] != nil {
		return fmt.Errorf("%q comes twice", path)
	}
	if u.entries[parent] == nil {
		if err := u.add(parent, newFolder(parent)); err != nil {
			return err
		}
	}
	u.entries[path] = e
	u.entries[parent].names = append(u.entries[parent].names, filepath.Base(path))
	return nil
}
