// Package verify checks every checksum of a source, and that a log continues its snapshot.
package verify

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/persist/snapshot"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/tools/plural"
	"github.com/cairn/cairn/tools/source"
)

// Options say how far to go.
type Options struct {
	// Replay loads the source too, which finds duplicates, and takes as much memory as a server does.
	Replay   bool
	Progress func(done, total int64)
}

// Result is the verdict on a source.
type Result struct {
	Source string `json:"source"`
	Format string `json:"format,omitempty"`
	Sound  bool   `json:"sound"`
	// Recoverable says that the latest data can be read exactly, whatever else is damaged.
	Recoverable bool     `json:"recoverable"`
	Problems    []string `json:"problems,omitempty"`
	Notes       []string `json:"notes,omitempty"`
	// Strangers are Redis's files that the server did not write. They are no damage, but stop its start.
	Strangers []string `json:"strangers,omitempty"`

	Keys      int64  `json:"keys"` // of a data directory: in the snapshot that a start would load
	Snapshots int    `json:"snapshots,omitempty"`
	FirstSeq  uint64 `json:"first_seq,omitempty"`
	Seq       uint64 `json:"seq,omitempty"`

	forbidden bool // a file's permissions kept it from being read, which is no damage
}

// Run verifies the source at path. It lists all the damage that it can find.
func Run(path string, o Options) *Result {
	r := &Result{Source: source.Name(path)}
	if persist.IsDirectory(disk.OS, path) {
		r.Format = source.Directory
		r.checkDirectory(disk.OS, path, o)
	} else {
		r.problem(r.checkSource(path, o))
	}
	r.Sound = len(r.Problems)+len(r.Strangers) == 0
	return r
}

func (r *Result) checkSource(path string, o Options) (err error) {
	if snapshot.Is(disk.OS, path) {
		d, err := snapshot.ReadDescriptor(disk.OS, path)
		if err != nil {
			return err
		}
		for _, err := range (&fileChecker{fsys: disk.OS, progress: o.Progress}).check(d) {
			r.problem(err)
		}
	}
	options := source.Options{Progress: o.Progress, DistrustEmptyPipe: true}
	if !o.Replay {
		options.Clip = 1
	}
	src, err := source.Open(path, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, src.Close()) }()
	r.Format = src.Format
	if src.Directory != nil {
		r.checkDirectory(src.Directory.FS, src.Directory.Path, o)
		return nil
	}
	err = r.checkKeys(src, o)
	r.Recoverable = err == nil
	r.Seq = src.Seq
	r.Notes = append(r.Notes, src.Warnings()...)
	if src.Checksum == source.Absent {
		r.Notes = append(r.Notes, "it has no checksum, so only its structure was checked")
	}
	for _, omission := range src.Omissions {
		r.Notes = append(r.Notes, fmt.Sprintf("it holds %q, %s, which Cairn does not serve", omission.What, plural.Of(omission.Count, "time")))
	}
	return err
}

func (r *Result) checkKeys(src *source.Source, o Options) error {
	if !o.Replay {
		return src.Walk(func(*source.Key) error {
			r.Keys++
			return nil
		})
	}
	node, err := src.Load(true)
	if err == nil {
		r.Keys = node.Engine.Progress().Keys
	}
	return err
}

func (r *Result) problem(err error) {
	r.forbidden = r.forbidden || errors.Is(err, fs.ErrPermission)
	if err != nil && !slices.Contains(r.Problems, err.Error()) {
		r.Problems = append(r.Problems, err.Error())
	}
}

// WriteText gives the verdict for people.
func (r *Result) WriteText(w io.Writer) {
	for _, problem := range r.Problems {
		fmt.Fprintln(w, "Problem:", problem)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(w, "Note:", note)
	}
	switch hasLog := r.Format == source.Directory || r.Format == source.Backup; {
	case len(r.Strangers) > 0 && len(r.Problems) == 0:
		fmt.Fprintf(w, "%s is not damaged, but a server would refuse it, because it did not write %s.\n", r.Source, strings.Join(r.Strangers, " and "))
	case r.Sound && hasLog:
		fmt.Fprintf(w, "%s is sound: %s, the newest with %s, and a log of %s that ends at record %d.\n",
			r.Source, plural.Of(r.Snapshots, "snapshot"), plural.Of(r.Keys, "key"), plural.Of(r.Seq+1-r.FirstSeq, "record"), r.Seq)
	case r.Sound:
		fmt.Fprintf(w, "%s is sound: %s with %s.\n", r.Source, r.Format, plural.Of(r.Keys, "key"))
	case r.forbidden:
		fmt.Fprintf(w, "%s cannot be checked: run as the user who owns its files.\n", r.Source)
	case r.Recoverable:
		fmt.Fprintf(w, "%s is damaged, but its latest data is whole. `cairn restore %[1]s --to NEWDIR` makes a sound copy.\n", r.Source)
	case r.Format == source.Directory:
		fmt.Fprintf(w, "%s is damaged, and a server would refuse it. `cairn repair %[1]s --to NEWDIR` saves what can be saved.\n", r.Source)
		fmt.Fprintf(w, "If its server is still running, %s.\n", recovery.RunningAdvice)
	case r.Format == source.RDB || r.Format == source.AOF:
		fmt.Fprintf(w, "%s cannot be read. `cairn repair %[1]s --to NEWDIR` saves what can be saved.\n", r.Source)
	default:
		fmt.Fprintf(w, "%s cannot be read.\n", r.Source)
	}
}
