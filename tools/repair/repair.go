// Package repair saves what can be saved of a damaged data directory, RDB file or AOF into a new data directory.
package repair

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/tools/jsonl"
	"github.com/cairn/cairn/tools/plural"
)

// Result says what was saved, and what was lost.
type Result struct {
	To    string `json:"to"`
	Keys  int64  `json:"keys"`
	Exact bool   `json:"exact"`

	Damage           []string               `json:"damage,omitempty"`
	LostKeys         int64                  `json:"lost_keys"`
	LostExamples     []jsonl.Text           `json:"lost_examples,omitempty"`
	LostRecords      []recovery.RecordRange `json:"lost_records,omitempty"`
	Doubtful         int64                  `json:"doubtful_keys"`
	DoubtfulExamples []jsonl.Text           `json:"doubtful_examples,omitempty"`
	Failed           int64                  `json:"failed_commands"`
	FailedExamples   []string               `json:"failed_examples,omitempty"`
	Omissions        []rdb.Omission         `json:"omissions,omitempty"`
	Warnings         []string               `json:"warnings,omitempty"`
	// Uncounted is set if more may be lost than the counts say.
	Uncounted bool `json:"uncounted"`

	databases int
	fromRedis bool
}

// Run reads from, which no server may be writing, and writes to the new directory to.
// With prefix, it keeps no write that follows a lost one.
func Run(from, to string, prefix bool) (*Result, error) {
	if err := recovery.CheckVacant(disk.OS, to); err != nil {
		return nil, err
	}
	files, err := redisFiles(from)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return repairDirectory(from, to, prefix)
	}
	node, r, err := salvageRedis(files, prefix)
	if err != nil {
		return nil, err
	}
	return r, r.save(node, to)
}

func repairDirectory(dir, to string, prefix bool) (*Result, error) {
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
		Exact: losses.Exact(), Damage: losses.Damage, LostKeys: losses.Keys, LostRecords: losses.Records,
		Doubtful: losses.Doubtful, Failed: losses.Failed, FailedExamples: losses.FailedExamples, Uncounted: losses.Unknown,
	}
	r.DoubtfulExamples = texts(losses.DoubtfulExamples)
	return r, r.save(node, to)
}

func texts(names [][]byte) (converted []jsonl.Text) {
	for _, name := range names {
		converted = append(converted, name)
	}
	return converted
}

// save also closes the node.
func (r *Result) save(node *recovery.Node, to string) error {
	r.To = to
	err := node.SaveAs(to, func(item *keyspace.Item) {
		r.Keys++
		r.databases = max(r.databases, item.DB+1)
	})
	return errors.Join(err, node.Close())
}

func writeNames(w io.Writer, names []jsonl.Text) {
	for _, name := range names {
		fmt.Fprintf(w, "  %.200q\n", []byte(name))
	}
}

// WriteText lists the losses for people.
func (r *Result) WriteText(w io.Writer) {
	for _, warning := range r.Warnings {
		fmt.Fprintf(w, "Warning: %s.\n", warning)
	}
	for _, damage := range r.Damage {
		fmt.Fprintln(w, "Damage:", damage)
	}
	switch lost := plural.Of(r.LostKeys, "key"); {
	case r.LostKeys == 0:
	case !r.fromRedis:
		fmt.Fprintf(w, "Lost: %s of the snapshot, with their names.\n", lost)
	case r.LostKeys == int64(len(r.LostExamples)):
		fmt.Fprintf(w, "Lost: %s:\n", lost)
		writeNames(w, r.LostExamples)
	default:
		fmt.Fprintf(w, "Lost: %s, of which %d can be named here.\n", lost, len(r.LostExamples))
		writeNames(w, r.LostExamples)
	}
	for _, lost := range r.LostRecords {
		if lost.Last == 0 {
			fmt.Fprintf(w, "Lost: any records from %d on.\n", lost.First)
		} else {
			fmt.Fprintf(w, "Lost: records %d to %d.\n", lost.First, lost.Last)
		}
	}
	if r.Doubtful > 0 {
		reason := "as an older snapshot had them, and may have changed or gone since"
		if r.fromRedis {
			reason = "from next to the damage, and may have a wrong value or have lost a deadline"
		}
		fmt.Fprintf(w, "Doubtful: %s, saved %s. Among them:\n", plural.Of(r.Doubtful, "key"), reason)
		writeNames(w, r.DoubtfulExamples)
	}
	if r.Failed > 0 {
		fmt.Fprintf(w, "Skipped: %s that could not be replayed. Among them:\n", plural.Of(r.Failed, "command"))
		for _, failure := range r.FailedExamples {
			fmt.Fprintf(w, "  %.200q\n", failure)
		}
	}
	for _, omission := range r.Omissions {
		fmt.Fprintln(w, "Left out:", omission)
	}
	fmt.Fprintf(w, "Saved %s to %s. ", plural.Of(r.Keys, "key"), r.To)
	switch {
	case r.Exact:
		fmt.Fprintln(w, "Nothing was lost.")
	case r.Uncounted:
		fmt.Fprintln(w, "The damage hides how much else was lost.")
	case r.fromRedis && r.Failed == 0:
		fmt.Fprintln(w, "No other damage was found, though a changed byte inside a name or a value would not show.")
	default:
		fmt.Fprintln(w, "Keys that the losses above would have touched may differ from what clients last saw.")
	}
	fmt.Fprintln(w, "Next:", recovery.ServeHint(r.To, r.databases))
}
