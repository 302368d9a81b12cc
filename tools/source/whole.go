package source

import (
	"bufio"
	"bytes"
	"errors"
	"time"

	"github.com/cairn/cairn/tools/live"
)

// Whole is the bytes of a file, decompressed and not interpreted.
type Whole struct {
	Name     string
	Data     []byte
	Modified time.Time // zero if it is not known
	Warnings []string
}

// ReadWhole reads a file, standard input or a server's full sync into memory. With an error, it returns as much as came before.
func ReadWhole(path string) (Whole, error) {
	s := newSource(path, Options{})
	whole := Whole{Name: s.Path}
	in, err := s.openWhole(path)
	if err == nil {
		var data bytes.Buffer
		data.Grow(int(in.size) + bytes.MinRead)
		_, err = data.ReadFrom(in)
		whole.Data = data.Bytes()
		whole.Modified = in.modified
		whole.Warnings = s.Warnings()
	}
	return whole, s.named(errors.Join(err, s.Close()))
}

func (s *Source) openWhole(path string) (input, error) {
	if !live.IsURL(path) {
		return s.openBytes(path)
	}
	server, err := live.Parse(path)
	if err != nil {
		return input{}, err
	}
	if server.DB != live.AllDatabases {
		return input{}, errors.New("this tool takes all of a server: leave the database out of the URL")
	}
	file, err := s.fetch(server)
	if err != nil {
		return input{}, err
	}
	return input{Reader: bufio.NewReader(file), size: file.Size()}, nil
}
