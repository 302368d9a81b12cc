package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist"
)

// Is reports whether head, the start of a decompressed file, is that of a backup.
func Is(head []byte) bool { return bytes.HasPrefix(head, []byte(root+labelName+"\x00")) }

// Unpack writes a decompressed backup into the empty scratch directory dir,
// which then is a data directory. Reading that checks its checksums.
func Unpack(r io.Reader, dir string) (*Label, error) {
	archive := tar.NewReader(r)
	last := "its start"
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = unpackFile(archive, header, dir)
		}
		if err != nil {
			return nil, fmt.Errorf("the backup cannot be unpacked after %s: %w", last, err)
		}
		last = fmt.Sprintf("%q", header.Name)
	}
	// The compression's checksum comes after the archive's end.
	if _, err := io.Copy(io.Discard, r); err != nil {
		return nil, fmt.Errorf("the backup is damaged: %w", err)
	}
	if _, err := os.Stat(filepath.Join(dir, persist.IdentityName)); err != nil {
		return nil, fmt.Errorf("the backup breaks off after %s", last)
	}
	return labelFormat.Read(disk.OS, filepath.Join(dir, labelName))
}

func unpackFile(contents io.Reader, header *tar.Header, dir string) error {
	name, inRoot := strings.CutPrefix(header.Name, root)
	if !inRoot || !filepath.IsLocal(name) || header.Typeflag != tar.TypeReg {
		return fmt.Errorf("%q has no place in a backup", header.Name)
	}
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := disk.OS.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, contents)
	return errors.Join(err, f.Close())
}
