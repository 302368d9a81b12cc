// Package dump writes the keys of a source as text: JSON Lines, CSV or commands.
package dump

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/cairn/cairn/engine/glob"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/jsonl"
	"github.com/cairn/cairn/tools/source"
)

// The formats of a dump.
const (
	JSONLines = "jsonl"
	CSV       = "csv"
	RESP      = "resp"
)

const bufferSize = 128 << 10

// Options say what to write, and how.
type Options struct {
	Format   string
	NoValues bool // one line for each key, without its value; not for RESP
	// KeepExisting, for RESP only, leaves alone the keys and libraries that the receiving server has.
	KeepExisting bool
	Filter
}

// Filter passes the keys that meet all its conditions. The zero Filter passes every key.
type Filter struct {
	DBs              []int
	Types            []string // as TYPE names them, or "module"
	Match            []byte   // a glob
	MinSize, MaxSize int64    // of the serialized value; 0 is no bound
	Persistent       bool     // only keys without a deadline
	Volatile         bool     // only keys with one
	// Deadlines from DueAfter up to, but without, DueBefore; the zero time is no bound.
	DueAfter, DueBefore time.Time
}

func (f *Filter) bySize() bool { return f.MinSize != 0 || f.MaxSize != 0 }

func (f *Filter) byDeadline() bool {
	return f.Volatile || !f.DueAfter.IsZero() || !f.DueBefore.IsZero()
}

func (f *Filter) passesAll() bool {
	return f.DBs == nil && f.Types == nil && f.Match == nil && !f.bySize() && !f.byDeadline() && !f.Persistent
}

func (f *Filter) passesDeadline(deadline int64) bool {
	if deadline == 0 {
		return !f.byDeadline()
	}
	return !f.Persistent && deadline >= f.DueAfter.UnixMilli() && (f.DueBefore.IsZero() || deadline < f.DueBefore.UnixMilli())
}

func (f *Filter) passes(k *source.Key) (bool, error) {
	if f.DBs != nil && !slices.Contains(f.DBs, k.DB) ||
		f.Types != nil && !slices.Contains(f.Types, k.Value.Type().String()) ||
		f.Match != nil && !glob.Match(f.Match, k.Name) || !f.passesDeadline(k.Deadline) {
		return false, nil
	}
	if !f.bySize() {
		return true, nil
	}
	if err := k.Value.Skip(); err != nil {
		return false, err
	}
	if size := k.Value.Size(); size < f.MinSize || f.MaxSize != 0 && size > f.MaxSize {
		return false, nil
	}
	return true, k.Rewind()
}

// Source is what a source must be opened with for this dump.
func (o *Options) Source() source.Options {
	return source.Options{Clip: rdb.LeaveLong, Rewind: o.bySize() || o.Format == RESP}
}

type writer interface {
	key(*source.Key) error
	Library(source []byte) error
	Flush() error
}

type jsonWriter struct{ *jsonl.Writer }

func (w jsonWriter) key(k *source.Key) error { return w.Key(&k.Key, k.Encoding(), k.Value) }

func (o *Options) newWriter(out io.Writer, facts *rdb.Facts) (writer, error) {
	switch {
	case o.KeepExisting && o.Format != RESP:
		return nil, errors.New("only commands can keep existing keys: add --format resp")
	case o.Format == JSONLines:
		w := jsonl.NewWriter(out)
		w.NoValues = o.NoValues
		return jsonWriter{w}, nil
	case o.Format == CSV:
		return newCSVWriter(out, o.NoValues, facts), nil
	case o.Format == RESP && o.NoValues:
		return nil, errors.New("commands cannot do without values")
	case o.Format == RESP && o.KeepExisting:
		return missingWriter{newCommandWriter(out)}, nil
	case o.Format == RESP:
		return newCommandWriter(out), nil
	}
	return nil, fmt.Errorf("unknown format %q", o.Format)
}

// Write dumps a source that was opened with o.Source(). Function libraries
// come last, if nothing is filtered. What the format cannot show is added to src.Omissions.
func Write(out io.Writer, src *source.Source, o Options) error {
	w, err := o.newWriter(out, &src.Facts)
	if err != nil {
		return err
	}
	err = src.Walk(func(k *source.Key) error {
		if pass, err := o.passes(k); !pass || err != nil {
			return err
		}
		err := w.key(k)
		if k.Value.Type().IsOpaque() && o.Format != RESP && !o.NoValues {
			src.Omit("values of type "+k.Value.TypeName()+", which only `--format resp` shows", k.Value.Size())
		}
		return err
	})
	for _, library := range src.Libraries {
		if err == nil && o.passesAll() && !o.NoValues {
			err = w.Library(library)
		}
	}
	return cmp.Or(err, w.Flush())
}
