// Package sealed reads and writes the small files that describe the big ones.
// They are text, so that an operator can read them, and checksummed:
//
//	cairn KIND VERSION
//	{ ... JSON ... }
//	crc32c 1a2b3c4d
//
// The checksum covers every byte before its own line.
package sealed

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"strconv"

	"github.com/cairn/cairn/aof/disk"
)

// ErrVersion means that a file is intact, but in a format that this build does not know.
var ErrVersion = errors.New("written by another version of Cairn")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum continues sum, a CRC-32C, over data.
func Checksum(sum uint32, data []byte) uint32 { return crc32.Update(sum, castagnoli, data) }

// NewHash returns a CRC-32C of what is written to it.
func NewHash() hash.Hash32 { return crc32.New(castagnoli) }

// Format is one kind of sealed file, whose content is a T.
type Format[T any] struct {
	Kind    string
	Version int
}

// Encode returns the file that holds content.
func (f Format[T]) Encode(content *T) ([]byte, error) {
	body, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	return Seal(fmt.Appendf(nil, "cairn %s %d\n%s\n", f.Kind, f.Version, body)), nil
}

// Seal appends the line with the checksum of text.
func Seal(text []byte) []byte { return append(text, checksumLine(text)...) }

func checksumLine(text []byte) string { return fmt.Sprintf("crc32c %08x\n", Checksum(0, text)) }

// Decode returns the content of a file.
func (f Format[T]) Decode(data []byte) (*T, error) {
	text := data[:max(0, len(data)-len(checksumLine(nil)))]
	if string(data[len(text):]) != checksumLine(text) {
		return nil, fmt.Errorf("the checksum of bytes 0 to %d does not match", len(data))
	}
	header, body, _ := bytes.Cut(text, []byte("\n"))
	version, ok := bytes.CutPrefix(header, []byte("cairn "+f.Kind+" "))
	if !ok {
		return nil, fmt.Errorf("not a %s file", f.Kind)
	}
	if string(version) != strconv.Itoa(f.Version) {
		return nil, fmt.Errorf("%w: its format is %q, and this one reads %d", ErrVersion, version, f.Version)
	}
	content := new(T)
	if err := json.Unmarshal(body, content); err != nil {
		return nil, err
	}
	return content, nil
}

// Read returns the content of the file at path. Its errors name the file.
func (f Format[T]) Read(fsys disk.FS, path string) (*T, error) {
	data, err := disk.ReadFile(fsys, path)
	if err != nil {
		return nil, err
	}
	content, err := f.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return content, nil
}

// Write creates or replaces the file at path, atomically and durably.
func (f Format[T]) Write(fsys disk.FS, path string, content *T) error {
	data, err := f.Encode(content)
	if err != nil {
		return err
	}
	return disk.WriteFile(fsys, path, data)
}
