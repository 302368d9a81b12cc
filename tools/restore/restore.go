// Package restore builds a new data directory from any source, as of any moment in its history.
package restore

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/tools/source"
)

// Options say what to restore, and where.
type Options struct {
	Source, To string
	Until      recovery.Until
	Deadlines  Deadlines
	// DropUnsupported leaves out what Cairn does not serve, in place of stopping.
	DropUnsupported bool
	DryRun          bool
	Progress        func(done, total int64)
}

// Result describes what was, or would be, restored.
type Result struct {
	Source string    `json:"source"`
	To     string    `json:"to"`
	DryRun bool      `json:"dry_run"`
	Seq    uint64    `json:"seq,omitempty"` // the last record of the source's log that is included
	Time   time.Time `json:"time,omitzero"` // the moment that the data is from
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
	src, err := source.Open(o.Source, source.Options{Until: o.Until, Progress: o.Progress})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, src.Close()) }()
	node, err := src.Load(o.DropUnsupported)
	if err != nil {
		return nil, err
	}
	if o.Deadlines == Shift && src.Time.IsZero() {
		return nil, fmt.Errorf("%s does not say when it was written, so its deadlines cannot be shifted: keep or drop them", o.Source)
	}
	result := &Result{
		Source: o.Source, To: o.To, DryRun: o.DryRun, Seq: src.Seq, Time: src.Time, Deadlines: o.Deadlines,
		Omissions: src.Omissions, Warnings: src.Warnings(),
	}
	adjuster := newAdjuster(result, time.Now())
	if !o.DryRun {
		return result, node.SaveAs(o.To, adjuster.adjust)
	}
	cut := node.Engine.Cut(true)
	for more := true; more; {
		_, more = cut.Next(adjuster.adjust)
	}
	cut.Close(false)
	return result, nil
}

// WriteText describes the restore for people, and says what to do next.
func (r *Result) WriteText(w io.Writer) {
	for _, warning := range r.Warnings {
		fmt.Fprintf(w, "Warning: %s: %s.\n", r.Source, warning)
	}
	verb := "Restored"
	if r.DryRun {
		verb = "Would restore"
	}
	fmt.Fprintf(w, "%s %d keys to %s", verb, r.Keys, r.To)
	if !r.Time.IsZero() {
		fmt.Fprintf(w, ", as of %s", r.Time.Local().Format(recovery.TimeLayout))
	}
	if r.Seq > 0 {
		fmt.Fprintf(w, " (up to record %d)", r.Seq)
	}
	fmt.Fprintf(w, ".\n%d of them are by now past their deadline%s.\n", r.Overdue, r.Deadlines.consequence(r.Overdue))
	for _, omission := range r.Omissions {
		fmt.Fprintf(w, "Left out: %q, %d times, %d bytes.\n", omission.What, omission.Count, omission.Bytes)
	}
	if !r.DryRun {
		fmt.Fprintln(w, "Next:", recovery.ServeHint(r.To, r.Databases))
	}
}
