package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery/foreign"
)

// isPreamble reports whether head is that of an RDB file with which a single-file AOF starts.
func isPreamble(head []byte) bool {
	var facts rdb.Facts
	if r, err := rdb.NewReader(bytes.NewReader(head)); err == nil {
		r.NextKey(&facts)
	}
	return slices.Contains(facts.Aux, rdb.Aux{Name: "aof-preamble", Value: "1"})
}

// modified is zero for a pipe, whose time says nothing of its content.
func modified(info fs.FileInfo) time.Time {
	if !info.Mode().IsRegular() {
		return time.Time{}
	}
	return info.ModTime()
}

func (s *Source) openRedisFiles(files foreign.Files) error {
	if !files.IsAOF || s.options.Snapshot {
		return s.open(files.Paths[0])
	}
	progress := &meter{source: s}
	for _, path := range files.Paths {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		progress.total += info.Size()
	}
	s.openAOF(func(l *foreign.Loader) error {
		l.Meter = func(file io.Reader) io.Reader {
			progress.Reader = file
			return progress
		}
		return l.Files(disk.OS, files)
	})
	return nil
}

func (s *Source) openAOF(load func(*foreign.Loader) error) {
	s.Format = AOF
	s.Checksum = Absent
	s.load = func(l *foreign.Loader) error {
		err := load(l)
		if l.Version != 0 {
			s.Version = l.Version.String()
		}
		if l.Checksummed {
			s.Checksum = Verified + " in the base; commands have none"
		}
		if _, atTail := errors.AsType[*foreign.TailError](err); atTail {
			return fmt.Errorf("%w; `redis-check-aof --fix` on a copy cuts that off", err)
		}
		return err
	}
	s.walk = func() error {
		node, err := s.emptyNode()
		if err != nil {
			return err
		}
		if err := s.load(&foreign.Loader{Engine: node.Engine, Facts: &s.Facts, Drop: true}); err != nil {
			return err
		}
		return s.walkEngine(node.Engine, nil)
	}
}

// Import puts the source's keys and libraries into an engine that has not been
// started. A key of a type that Cairn does not serve is codec.ErrUnsupported, or
// with drop is added to Omissions.
func (s *Source) Import(e *engine.Engine, drop bool) error {
	loader := &foreign.Loader{Engine: e, Facts: &s.Facts, Drop: drop}
	if s.load != nil {
		return s.named(s.load(loader))
	}
	if err := s.Walk(func(k *Key) error { return loader.Key(&k.Key, k.Value) }); err != nil {
		return err
	}
	if s.Format == JSONLines && len(s.Omissions) > 0 && !drop {
		return s.named(fmt.Errorf("%v: %w", s.Omissions[0], codec.ErrUnsupported))
	}
	return s.named(loader.Finish())
}
