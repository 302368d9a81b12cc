// Package export writes a source as an RDB file that Redis or Valkey loads.
package export

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/plural"
	"github.com/cairn/cairn/tools/source"
)

// Options say what file to write.
type Options struct {
	// Version is 9, 11 to 14, 80, 81, or 0 for the oldest from 11 up that holds the data.
	Version rdb.Version
	// Drop leaves out what the file cannot hold, where otherwise that is an error.
	Drop bool
	// CairnVersion is recorded as the file's writer.
	CairnVersion string
}

// Result describes a file that was written.
type Result struct {
	Path      string         `json:"path"`
	Version   rdb.Version    `json:"rdb_version"`
	Keys      int64          `json:"keys"`
	Libraries int            `json:"libraries"`
	Bytes     int64          `json:"bytes"`
	Dropped   []rdb.Omission `json:"dropped,omitempty"`
}

// WriteText writes the result for a person to read.
func (r Result) WriteText(w io.Writer) {
	fmt.Fprintf(w, "Wrote %s: %v, %s, %s, %d bytes.\n", r.Path, r.Version, plural.Of(r.Keys, "key"), plural.Of(r.Libraries, "function library"), r.Bytes)
	for _, dropped := range r.Dropped {
		fmt.Fprintf(w, "Dropped: %v\n", dropped)
	}
}

// ErrInexpressible means that the source holds something that the file cannot.
var ErrInexpressible = errors.New("`--drop-unsupported` leaves out what the file cannot hold")

type exporter struct {
	Options
	src     *source.Source
	out     rdb.Encoder
	begun   bool
	node    rdb.StreamNode
	dropped rdb.Facts
	result  Result
}

// Write makes a new file at path, whole or not at all, from a source that was opened with Rewind.
func Write(fsys disk.FS, path string, src *source.Source, options Options) (Result, error) {
	if v := options.Version; v != 0 && v != rdb.Version9 && v != rdb.Valkey80 && v != rdb.Valkey81 && (v < rdb.Version11 || v > rdb.Version14) {
		return Result{}, fmt.Errorf("cannot write RDB version %d: choose 9, 11, 12, 13, 14, 80 or 81", v)
	}
	if err := persist.CheckApart(fsys, path); err != nil {
		return Result{}, err
	}
	x := exporter{Options: options, src: src, result: Result{Path: path, Version: cmp.Or(options.Version, rdb.Version11)}}
	err := disk.PublishNew(fsys, path, x.fill)
	x.result.Dropped = x.dropped.Omissions
	return x.result, err
}

func (x *exporter) fill(file disk.File) error {
	written := x.result.Version
	x.out = rdb.WriteTo(file)
	x.out.BeginFile(written)
	if err := x.src.Walk(x.key); err != nil {
		return err
	}
	x.begin()
	if err := x.finish(); err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	x.result.Bytes = info.Size()
	if x.result.Version != written {
		return rdb.Relabel(file, info.Size(), x.result.Version)
	}
	return nil
}

// begin writes what precedes the keys. It waits for the first, since only then is the source's time known.
func (x *exporter) begin() {
	if x.begun {
		return
	}
	x.begun = true
	x.out.Aux("cairn-ver", x.CairnVersion)
	if x.src.Time.After(time.Unix(0, 0)) {
		x.out.Aux("ctime", strconv.FormatInt(x.src.Time.Unix(), 10))
	}
}

func (x *exporter) finish() error {
	for _, library := range x.src.Libraries {
		if x.result.Version != rdb.Version9 {
			x.out.Function(library)
			x.result.Libraries++
		} else if err := x.drop("function libraries", nil, int64(len(library))); err != nil {
			return err
		}
	}
	if len(x.src.Omissions) > 0 && !x.Drop {
		return fmt.Errorf("%s holds %v; %w", x.src.Path, x.src.Omissions[0], ErrInexpressible)
	}
	x.dropped.Omissions = append(x.dropped.Omissions, x.src.Omissions...)
	return x.out.EndFile()
}

// drop notes that something is left out, or fails if nothing may be.
func (x *exporter) drop(what string, k *source.Key, bytes int64) error {
	if x.Drop {
		x.dropped.Omit(what, bytes)
		return nil
	}
	if k != nil {
		what += fmt.Sprintf(", such as key %.200q in database %d", k.Name, k.DB)
	}
	return fmt.Errorf("RDB version %d cannot hold %s; choose another `--rdb-version`, or %w", x.result.Version, what, ErrInexpressible)
}

// has reports whether the file can hold what came with version since, and raises its version if it may.
func (x *exporter) has(since rdb.Version) bool {
	// What has been written may be in a format that Valkey's dialect lacks.
	if x.Version == 0 && !since.IsValkey() {
		x.result.Version = max(x.result.Version, since)
	}
	return x.result.Version.Has(since)
}
