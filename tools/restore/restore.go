// Package restore builds a new data directory from any sources, as of any moment in their history.
package restore

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/tools/plural"
	"github.com/cairn/cairn/tools/source"
)

// Options say what to restore, and where.
type Options struct {
	Sources   []string // no two may have the same key
	To        string
	Until     recovery.Until
	Deadlines Deadlines
	// DropUnsupported leaves out what Cairn does not serve, in place of stopping.
	DropUnsupported bool
	DryRun          bool
	Progress        func(done, total int64)
}

// Result describes what was, or would be, restored.
type Result struct {
	Source string    `json:"source"` // or several, with commas between them
	To     string    `json:"to"`
	DryRun bool      `json:"dry_run"`
	Seq    uint64    `json:"seq,omitempty"` // the last record of the source's log that is included, if there is one source
	Time   time.Time `json:"time,omitzero"` // the moment that the data is from; of several sources, the earliest
	Keys   int64     `json:"keys"`
	// Overdue counts the keys that were alive at Time, and are by now past the deadline that they had.
	Overdue   int64          `json:"past_deadline"`
	Deadlines Deadlines      `json:"deadlines"`
	Databases int            `json:"databases"` // how many a server needs
	Omissions []rdb.Omission `json:"omissions,omitempty"`
	Warnings  []string       `json:"warnings,omitempty"`
}

// Run restores. It never changes the source, nor anything that exists at the target.
func Run(o Options) (_ *Result, err error) {
	if err := recovery.CheckVacant(disk.OS, o.To); err != nil {
		return nil, err
	}
	result := &Result{To: o.To, DryRun: o.DryRun, Deadlines: o.Deadlines}
	read := merge
	if len(o.Sources) == 1 {
		read = load
	}
	node, closer, err := read(o, result)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, closer.Close()) }()
	adjust := func(*keyspace.Item) {}
	if len(o.Sources) == 1 {
		adjust = newAdjuster(result, time.Now()).adjust
	}
	if !o.DryRun {
		return result, node.SaveAs(o.To, adjust)
	}
	cut := node.Engine.Cut(true)
	for more := true; more; {
		_, more = cut.Next(adjust)
	}
	cut.Close(false)
	return result, nil
}

func (o Options) open(path string) (*source.Source, error) {
	return source.Open(path, source.Options{Until: o.Until, Progress: o.Progress, DistrustEmptyPipe: true, Others: len(o.Sources) - 1})
}

// load reads the only source, which then owns the node.
func load(o Options, r *Result) (*recovery.Node, io.Closer, error) {
	src, err := o.open(o.Sources[0])
	if err != nil {
		return nil, nil, err
	}
	node, err := src.Load(o.DropUnsupported)
	if err == nil {
		err = r.note(src)
	}
	if err != nil {
		return nil, nil, errors.Join(err, src.Close())
	}
	r.Seq = src.Seq
	return node, src, nil
}

// note adds what a source has said of itself.
func (r *Result) note(src *source.Source) error {
	if r.Deadlines == Shift && src.Time.IsZero() {
		return fmt.Errorf("%s does not say when it was written, so its deadlines cannot be shifted: keep or drop them", src.Path)
	}
	if r.Source == "" || src.Time.Before(r.Time) {
		r.Time = src.Time
	}
	if r.Source != "" {
		r.Source += ", "
	}
	r.Source += src.Path
	r.Omissions = append(r.Omissions, src.Omissions...)
	for _, warning := range src.Warnings() {
		r.Warnings = append(r.Warnings, src.Path+": "+warning)
	}
	return nil
}

// WriteText describes the restore for people, and says what to do next.
func (r *Result) WriteText(w io.Writer) {
	for _, warning := range r.Warnings {
		fmt.Fprintf(w, "Warning: %s.\n", warning)
	}
	verb := "Restored"
	if r.DryRun {
		verb = "Would restore"
	}
	fmt.Fprintf(w, "%s %s to %s", verb, plural.Of(r.Keys, "key"), r.To)
	if !r.Time.IsZero() {
		fmt.Fprintf(w, ", as of %s", r.Time.Local().Format(recovery.TimeLayout))
	}
	if r.Seq > 0 {
		fmt.Fprintf(w, " (up to record %d)", r.Seq)
	}
	fmt.Fprintf(w, ".\n%d of them are by now past their deadline%s.\n", r.Overdue, r.Deadlines.consequence(r.Overdue))
	for _, omission := range r.Omissions {
		fmt.Fprintf(w, "Left out: %q, %s, %d bytes.\n", omission.What, plural.Of(omission.Count, "time"), omission.Bytes)
	}
	if !r.DryRun {
		fmt.Fprintln(w, "Next:", recovery.ServeHint(r.To, r.Databases))
	}
}
