package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/keyspace"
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
			return fmt.Errorf("%w; `cairn repair` saves the rest", err)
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
	if err := s.importKeys(loader); err != nil {
		return err
	}
	return s.named(loader.Finish())
}

// ImportKeys is Import for an engine that may hold the keys of other sources, and fails at a key that it has.
// It leaves the libraries to the caller. A source that has a log is replayed apart, since that may flush or swap databases.
func (s *Source) ImportKeys(e *engine.Engine, drop bool, adjust func(*keyspace.Item)) error {
	loader := &foreign.Loader{Engine: e, Facts: &s.Facts, Drop: drop, Adjust: adjust}
	if err := s.importKeys(loader); err != nil {
		return err
	}
	return s.named(loader.FinishKeys())
}

func (s *Source) importKeys(loader *foreign.Loader) error {
	if err := s.Walk(func(k *Key) error { return loader.Key(&k.Key, k.Value) }); err != nil {
		loader.Abandon()
		return err
	}
	// JSON Lines and a replayed AOF leave such keys out before the loader sees them.
	for _, omission := range s.Omissions {
		if !loader.Drop && (s.Format == JSONLines || foreign.IsUnserved(omission)) {
			loader.Abandon()
			return s.named(fmt.Errorf("%v: %w", omission, codec.ErrUnsupported))
		}
	}
	return nil
}
