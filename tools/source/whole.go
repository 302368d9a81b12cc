package source

import (
	"bytes"
	"errors"
	"time"
)

// Whole is the bytes of a file, decompressed and not interpreted.
type Whole struct {
	Name     string
	Data     []byte
	Modified time.Time // zero if it is not known
}

// ReadWhole reads a file, standard input or a server's full sync into memory. With an error, it returns as much as came before.
func ReadWhole(path string) (Whole, error) {
	s := newSource(path, Options{})
	whole := Whole{Name: s.Path}
	in, err := s.openBytes(path)
	if err == nil {
		var data bytes.Buffer
		data.Grow(int(in.size) + bytes.MinRead)
		_, err = data.ReadFrom(in)
		whole.Data = data.Bytes()
		whole.Modified = in.modified
	}
	return whole, s.named(errors.Join(err, s.Close()))
}
