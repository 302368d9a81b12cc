package foreign

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/rdb"
)

// Loader fills an engine that has not been started.
type Loader struct {
	Engine *engine.Engine
	// Facts gets what the files say of themselves, and what was passed over.
	Facts *rdb.Facts
	// Drop passes over keys of types that Cairn does not serve, which otherwise are an error.
	Drop bool
	// Adjust, unless nil, may change each key that Key is given.
	Adjust func(*keyspace.Item)
	// Meter, unless nil, wraps each file that is read.
	Meter func(io.Reader) io.Reader

	// Version and Checksummed describe the last RDB file or preamble.
	Version     rdb.Version
	Checksummed bool

	decoder  *codec.Decoder
	importer *keyspace.Importer
	value    value.Value
}

func (l *Loader) keys() *keyspace.Importer {
	if l.importer == nil {
		l.importer = l.Engine.Importer()
	}
	return l.importer
}

// Key imports a key whose value has just been opened. Finish follows the last.
func (l *Loader) Key(k *rdb.Key, v *rdb.Decoder) error {
	c := l.Engine.Config()
	err := l.build(v)
	switch {
	case errors.Is(err, codec.ErrUnsupported) && l.Drop:
		return l.omit(v)
	case err != nil || !l.value.Exists():
	case k.DB >= c.Databases:
		err = fmt.Errorf("there are only %d databases: raise `databases`", c.Databases)
	case l.Adjust != nil:
		item := keyspace.Item{DB: k.DB, Key: k.Name, Deadline: k.Deadline, Value: l.value}
		l.Adjust(&item)
		return l.keys().Add(k.DB, k.Name, item.Deadline, &item.Value)
	default:
		return l.keys().Add(k.DB, k.Name, k.Deadline, &l.value)
	}
	if err != nil && v.Err() == nil {
		return fmt.Errorf("key %.200q in database %d: %w", k.Name, k.DB, err)
	}
	return err
}

func (l *Loader) build(v *rdb.Decoder) error {
	if l.decoder == nil {
		l.decoder = codec.NewDecoder(&l.Engine.Config().Limits).Exact()
	}
	return l.decoder.Build(v, &l.value)
}

func (l *Loader) omit(v *rdb.Decoder) error {
	err := v.Skip()
	l.Facts.Omit("keys of type "+v.TypeName()+unserved, v.Size())
	return err
}

const unserved = ", which Cairn does not serve"

// IsUnserved reports whether an omission is of keys that Drop has passed over.
func IsUnserved(o rdb.Omission) bool { return strings.HasSuffix(o.What, unserved) }

// FinishKeys stores the last keys.
func (l *Loader) FinishKeys() error { return l.keys().Finish() }

// Abandon returns once the loader changes the engine no more. It is for a caller of Key who has failed.
func (l *Loader) Abandon() { l.keys().Abandon() }

// Finish stores the last keys, and loads the function libraries that Facts has gathered.
func (l *Loader) Finish() error {
	if err := l.FinishKeys(); err != nil {
		return err
	}
	for _, source := range l.Facts.Libraries {
		if err := l.Engine.LoadLibrary(source); err != nil {
			return fmt.Errorf("the function library %.60q: %w", source, err)
		}
	}
	return nil
}

// Files loads files in their order. A TailError comes after all else was loaded.
func (l *Loader) Files(fsys disk.FS, files Files) error {
	for i, path := range files.Paths {
		err := l.file(fsys, path, files.IsAOF)
		if _, atTail := errors.AsType[*TailError](err); atTail && i < len(files.Paths)-1 {
			return fmt.Errorf("%s is cut short or damaged, though later parts follow: %s", path, err.Error())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func (l *Loader) file(fsys disk.FS, path string, isAOF bool) error {
	file, err := fsys.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var in io.Reader = file
	if l.Meter != nil {
		in = l.Meter(file)
	}
	if isAOF {
		return l.AOF(in, info.ModTime())
	}
	_, err = l.RDB(in)
	return err
}

// RDB loads one RDB file, and returns its reader for what follows it.
func (l *Loader) RDB(in io.Reader) (*rdb.Reader, error) {
	r, err := rdb.NewReader(in)
	if err != nil {
		return nil, err
	}
	l.Facts.Libraries = nil
	r.OnResize = func(db int, keys uint64) { l.keys().Expect(db, int64(min(keys, math.MaxInt64))) }
	defer l.Abandon()
	for err == nil && r.NextKey(l.Facts) {
		err = l.Key(&r.Key, &r.Value)
	}
	if err = cmp.Or(r.Err(), err); err != nil {
		return nil, err
	}
	l.Version = r.Version
	l.Checksummed = r.Checksummed
	return r, l.Finish()
}

// AOF loads one file of an AOF, with or without an RDB preamble. modified,
// which may be zero, stands for its time unless it has timestamps.
func (l *Loader) AOF(file io.Reader, modified time.Time) error {
	in := bufio.NewReader(file)
	log := commandLog{in: in, engine: l.Engine, clock: cmp.Or(modified, time.Now())}
	if head, _ := in.Peek(rdb.HeaderSize); rdb.HasHeader(head) { // The next read meets an error again.
		r, err := l.RDB(in)
		if err != nil {
			return err
		}
		log.in, log.offset = r.Rest(), r.Offset()
	}
	err := log.replay()
	log.noteTime(l.Facts, modified)
	return err
}
