// Package source gives every tool the same view of whatever holds keys: a data
// directory, a snapshot, a backup, an RDB file, a Redis AOF, JSON Lines or a running server.
//
//	src, err := source.Open(path, source.Options{})
//	...
//	defer src.Close()
//	err = src.Walk(func(k *source.Key) error {
//		for k.Value.Next() { ... }
//		return k.Value.Err()
//	})
//
// Reading changes nothing. RDB files and snapshots are read in bounded
// memory; what has a log is replayed in memory first.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/recovery/foreign"
	"github.com/cairn/cairn/tools/live"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Options say how to read a source.
type Options struct {
	// Snapshot reads only the newest snapshot of a data directory or a backup, or
	// the base of an AOF, in place of replaying the log that follows it.
	Snapshot bool
	// Until rewinds a data directory or a backup. Any other source, and Snapshot, allow only the zero Until.
	Until recovery.Until
	// Clip, unless 0, lets elements be cut to that many bytes, so that huge
	// ones take no memory. Their MemberLen and ValueLen stay true.
	Clip int
	// Rewind lets a visitor read a value twice. A big one goes through a temporary file.
	Rewind bool
	// DistrustEmptyPipe refuses an input that is no file and gives no bytes, as one does whose writer has failed.
	DistrustEmptyPipe bool
	// Others is how many more sources are read with this one, and may be the other shards of its cluster.
	Others int
	// Progress, unless nil, is told now and then how much is done. The total is 0 if it is unknown.
	Progress func(done, total int64)
}

// The formats of a source.
const (
	RDB       = "RDB file"
	AOF       = "Redis AOF"
	JSONLines = "JSON Lines"
	Snapshot  = "Cairn snapshot"
	Directory = "Cairn data directory"
	Backup    = "Cairn backup"
	Server    = "full sync"
)

// The states of a source's checksums.
const (
	Verified = "verified"
	Absent   = "absent"
)

// Info describes a source. Time is known from the first visit on, if the source
// has one, and the rest once Walk has returned.
type Info struct {
	Path        string `json:"path"`
	Format      string `json:"format"`
	Version     string `json:"version,omitempty"`     // an RDB file's header
	Compression string `json:"compression,omitempty"` // gzip or zstd
	Checksum    string `json:"checksum,omitempty"`
	Seq         uint64 `json:"seq,omitempty"` // the last record of Cairn's log that is included
	// Expired counts the keys that were already due at Time. They are not visited.
	Expired int64 `json:"expired"`
	// Misdated is the time that the source claims, if that is in the future. Time is then the present.
	Misdated time.Time `json:"misdated,omitzero"`
	rdb.Facts
	// OnlyDB is the database that a server's URL names, or live.AllDatabases. The keys of others are not visited.
	OnlyDB int `json:"-"`

	elsewhere int64         // counts those keys
	cluster   *live.Cluster // nil unless some of its shards may be missing
	strangers []string      // see recovery.Strangers
	empty     bool
	unsureEnd bool // see persist.UnsureEnd
}

// Source is an open source. It can be read once, by Walk, Get or Import.
type Source struct {
	Info
	// Directory is a data directory or an unpacked backup, and else nil. Its files are in its own FS.
	Directory *persist.Directory

	options Options
	opened  time.Time
	walk    func() error                    // calls visitKey or visitPayload for each key
	get     func(db int, name []byte) error // does the same for one; nil if only walk can find it
	load    func(*foreign.Loader) error     // fills an engine; nil if that takes a walk
	closers []func() error

	visit   func(*Key) error
	key     Key
	payload rdb.Decoder
	again   rdb.Decoder // reads the spool
	spool   spool.File
}

// Open finds out what is at path, by its content and not by its name.
func Open(path string, options Options) (*Source, error) {
	s := newSource(path, options)
	err := s.open(path)
	if err == nil && !options.Until.IsEnd() && (s.Directory == nil || options.Snapshot) {
		err = fmt.Errorf("this %s has no history: --at and --before need a data directory or a backup", s.Format)
	}
	if err != nil {
		return nil, errors.Join(s.named(err), s.Close())
	}
	return s, nil
}

func newSource(path string, options Options) *Source {
	s := &Source{Info: Info{Path: Name(path), OnlyDB: live.AllDatabases}, options: options, opened: time.Now().UTC()}
	s.key.source = s
	s.closers = []func() error{s.spool.Close}
	s.prepare(&s.payload)
	s.again.Clip = options.Clip
	return s
}

// Name is what a source is called in messages and reports. It has no password.
func Name(path string) string {
	if live.IsURL(path) {
		return live.Name(path)
	}
	return path
}

// Close releases files, memory and temporary space.
func (s *Source) Close() (err error) {
	for _, release := range slices.Backward(s.closers) {
		err = errors.Join(err, release())
	}
	s.closers = nil
	return err
}

// Walk visits every key, in no set order, until visit fails. Whatever visit
// leaves unread of a value is checked after it.
func (s *Source) Walk(visit func(*Key) error) error {
	s.visit = visit
	defer s.settleTime()
	return s.named(s.walk())
}

// Get visits one key, and reports whether it exists. A file is read to its end, for its checksum.
func (s *Source) Get(db int, name []byte, visit func(*Key) error) (found bool, err error) {
	s.visit = func(k *Key) error {
		if k.DB != db || !bytes.Equal(k.Name, name) {
			return nil
		}
		found = true
		return visit(k)
	}
	defer s.settleTime()
	if s.get != nil {
		err = s.get(db, name)
	} else {
		err = s.walk()
	}
	return found, s.named(err)
}

func (s *Source) named(err error) error {
	switch {
	case err == nil || strings.Contains(err.Error(), s.Path) && len(s.Path) > len(Stdin):
		return err
	case s.Path == Stdin:
		return fmt.Errorf("standard input: %w", err)
	}
	return fmt.Errorf("%s: %w", s.Path, err)
}

func (s *Source) prepare(d *rdb.Decoder) {
	d.Clip = s.options.Clip
	if s.options.Rewind {
		d.Tee = &s.spool
	}
}

func (s *Source) progress(done, total int64) {
	if s.options.Progress != nil {
		s.options.Progress(done, total)
	}
}

// visitKey shows the visitor s.key, whose value has just been opened.
func (s *Source) visitKey() (err error) {
	s.settleTime()
	value := s.key.Value
	switch deadline := s.key.Deadline; {
	case s.OnlyDB != live.AllDatabases && s.key.DB != s.OnlyDB:
		s.elsewhere++
	case deadline != 0 && deadline < s.Time.UnixMilli():
		s.Expired++
	default:
		err = s.visit(&s.key)
	}
	if err == nil {
		err = value.Skip()
	}
	s.spool.Reset()
	return err
}

// visitPayload is visitKey for a payload that is either whole or in a reader.
func (s *Source) visitPayload(k *rdb.Key, encoding string, whole []byte, pieces io.Reader) (err error) {
	s.key.Key, s.key.Value, s.key.encoding, s.key.payload = *k, &s.payload, encoding, whole
	if pieces != nil {
		err = s.payload.OpenPayloadFrom(pieces)
	} else {
		err = s.payload.OpenPayload(whole)
	}
	if err == nil {
		err = s.visitKey()
	}
	if err == nil {
		err = s.payload.ClosePayload()
	}
	if err != nil && (s.payload.Err() != nil || errors.Is(err, rdb.ErrChecksum)) {
		return fmt.Errorf("the value of key %.200q: %w", k.Name, err)
	}
	return err
}
