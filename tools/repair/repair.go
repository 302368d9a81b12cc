// Package repair saves what can be saved of a damaged data directory into a new one.
package repair

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/tools/jsonl"
)

// Result says what was saved, and what was lost.
type Result struct {
	To    string `json:"to"`
	Keys  int64  `json:"keys"`
	Exact bool   `json:"exact"`

	Damage           []string               `json:"damage,omitempty"`
	LostKeys         int64                  `json:"lost_keys"`
	LostRecords      []recovery.RecordRange `json:"lost_records,omitempty"`
	Doubtful         int64                  `json:"doubtful_keys"`
	DoubtfulExamples []jsonl.Text           `json:"doubtful_examples,omitempty"`
	Failed           int64                  `json:"failed_commands"`
	FailedExamples   []string               `json:"failed_examples,omitempty"`
	// Uncounted is set if more may be lost than the counts say.
	Uncounted bool `json:"uncounted"`

	databases int
}

// Run reads dir, which no server may be using, and writes to the new directory to.
// With prefix, it keeps no write that follows a lost one.
func Run(dir, to string, prefix bool) (_ *Result, err error) {
	if err := recovery.CheckVacant(disk.OS, to); err != nil {
		return nil, err
	}
	// Locking would create the file, and a repair changes nothing in its source.
	if _, err := disk.OS.Stat(filepath.Join(dir, persist.LockName)); err == nil {
		lock, err := disk.OS.Lock(filepath.Join(dir, persist.LockName))
		if errors.Is(err, disk.ErrLocked) {
			return nil, fmt.Errorf("a server is using %s: %s", dir, recovery.RunningAdvice)
		}
		if err == nil { // a read-only copy can be neither locked nor served
			defer lock.Close()
		}
	}
	node, losses, err := recovery.Salvage(recovery.At(dir), prefix)
	if err != nil {
		return nil, err
	}
	r := &Result{
		To: to, Exact: losses.Exact(), Damage: losses.Damage, LostKeys: losses.Keys, LostRecords: losses.Records,
		Doubtful: losses.Doubtful, Failed: losses.Failed, FailedExamples: losses.FailedExamples, Uncounted: losses.Unknown,
	}
	for _, key := range losses.DoubtfulExamples {
		r.DoubtfulExamples = append(r.DoubtfulExamples, key)
	}
	err = node.SaveAs(to, func(item *keyspace.Item) { r.Keys, r.databases = r.Keys+1, max(r.databases, item.DB+1) })
	return r, errors.Join(err, node.Close())
}

// WriteText lists the losses for people.
func (r *Result) WriteText(w io.Writer) {
	for _, damage := range r.Damage {
		fmt.Fprintln(w, "Damage:", damage)
	}
	if r.LostKeys > 0 {
		fmt.Fprintf(w, "Lost: %d keys of the snapshot, with their names.\n", r.LostKeys)
	}
	for _, lost := range r.LostRecords {
		if lost.Last == 0 {
			fmt.Fprintf(w, "Lost: any records from %d on.\n", lost.First)
		} else {
			fmt.Fprintf(w, "Lost: records %d to %d.\n", lost.First, lost.Last)
		}
	}
	if r.Doubtful > 0 {
		fmt.Fprintf(w, "Doubtful: %d keys were saved as an older snapshot had them, and may have changed or gone since. Among them:\n", r.Doubtful)
		for _, key := range r.DoubtfulExamples {
			fmt.Fprintf(w, "  %.200q\n", []byte(key))
		}
	}
	if r.Failed > 0 {
		fmt.Fprintf(w, "Skipped: %d commands that failed when replayed. Among them:\n", r.Failed)
		for _, failure := range r.FailedExamples {
			fmt.Fprintf(w, "  %.200q\n", failure)
		}
	}
	fmt.Fprintf(w, "Saved %d keys to %s. ", r.Keys, r.To)
	switch {
	case r.Exact:
		fmt.Fprintln(w, "Nothing was lost.")
	case r.Uncounted:
		fmt.Fprintln(w, "The damage hides how much else was lost.")
	default:
		fmt.Fprintln(w, "Keys that the losses above would have touched may differ from what clients last saw.")
	}
	fmt.Fprintln(w, "Next:", recovery.ServeHint(r.To, r.databases))
}
