// Package diff compares two sources by their content, in bounded memory.
package diff

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/tools/jsonl"
	"github.com/cairn/cairn/tools/partitions"
	"github.com/cairn/cairn/tools/source"
)

// sortedBytes is about how much memory the changes take that are reported in one sorted run.
const sortedBytes = 16 << 20

// Options say what counts as a change, and how keys are grouped.
type Options struct {
	IgnoreDeadlines bool
	// A key's prefix runs through its Depth-th Separator, or else its last.
	Separator string
	Depth     int
}

// What can happen to a key.
const (
	Added   = "added"
	Removed = "removed"
	Changed = "changed"
)

// Change is one key that differs. Its sizes are the bytes of its elements.
type Change struct {
	Change string     `json:"change"`
	DB     int        `json:"db"`
	Key    jsonl.Text `json:"key"`
	Type   string     `json:"type"`
	What   string     `json:"what,omitempty"` // of a changed key: type, value or deadline
	Before int64      `json:"bytes_before"`
	After  int64      `json:"bytes_after"`
}

// Counts add up changes.
type Counts struct {
	Added   int64 `json:"added"`
	Removed int64 `json:"removed"`
	Changed int64 `json:"changed"`
	Growth  int64 `json:"growth"` // in bytes of names and elements
}

// Summary is what a comparison found.
type Summary struct {
	Counts
	Same             int64    `json:"same"`
	LibrariesChanged bool     `json:"libraries_changed"`
	Prefixes         []Prefix `json:"prefixes"` // those with changes, by the size of their growth
}

// Differs reports whether the sources differ at all.
func (s *Summary) Differs() bool { return s.Added+s.Removed+s.Changed > 0 || s.LibrariesChanged }

type comparison struct {
	summary  Summary
	prefixes prefixes
	report   func(*Change) error
	run      []Change
	runBytes int
}

// Compare reports each key that differs from a to b, which were opened with
// Rewind. Many changes come in several runs, each sorted by database and name.
func Compare(a, b *source.Source, options Options, report func(*Change) error) (_ *Summary, err error) {
	before := new(table)
	after := new(table)
	defer func() { err = errors.Join(err, before.Close(), after.Close()) }()
	var group errgroup.Group
	group.Go(func() error { return before.fill(a, !options.IgnoreDeadlines) })
	group.Go(func() error { return after.fill(b, !options.IgnoreDeadlines) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	c := comparison{report: report, prefixes: newPrefixes(options)}
	if err := c.matchAll(before, after); err != nil {
		return nil, err
	}
	sorted := func(libraries [][]byte) [][]byte { return slices.SortedFunc(slices.Values(libraries), bytes.Compare) }
	c.summary.LibrariesChanged = !slices.EqualFunc(sorted(a.Libraries), sorted(b.Libraries), bytes.Equal)
	c.summary.Prefixes = c.prefixes.sorted()
	return &c.summary, nil
}

func (t *table) fill(src *source.Source, deadlines bool) error {
	d := digester{ordered: xxh3.New(), deadlines: deadlines}
	var r record
	return src.Walk(func(k *source.Key) (err error) {
		if r.sum, r.size, err = d.digest(k); err != nil || k.Value.IsEmpty() {
			return err
		}
		r.identity = append(binary.BigEndian.AppendUint32(r.identity[:0], uint32(k.DB)), k.Name...)
		r.of = k.Value.Type()
		if deadlines {
			r.deadline = k.Deadline
		}
		return t.add(&r)
	})
}

func (c *comparison) matchAll(before, after *table) (err error) {
	var old, current []byte
	unmatched := map[string]record{}
	for partition := range partitions.Count {
		if old, err = before.Load(old[:0], partition); err != nil {
			return err
		}
		if current, err = after.Load(current[:0], partition); err != nil {
			return err
		}
		c.match(old, current, unmatched)
		if c.runBytes >= sortedBytes {
			if err := c.flush(); err != nil {
				return err
			}
		}
	}
	return c.flush()
}

func (c *comparison) match(old, current []byte, unmatched map[string]record) {
	var r record
	for len(old) > 0 {
		r, old = parseRecord(old)
		unmatched[string(r.identity)] = r
	}
	for len(current) > 0 {
		r, current = parseRecord(current)
		was, existed := unmatched[string(r.identity)]
		delete(unmatched, string(r.identity))
		switch what := whatChanged(&was, &r); {
		case !existed:
			c.note(&r, Change{Change: Added, After: r.size})
		case what != "":
			c.note(&r, Change{Change: Changed, What: what, Before: was.size, After: r.size})
		default:
			c.summary.Same++
		}
	}
	for _, was := range unmatched {
		c.note(&was, Change{Change: Removed, Before: was.size})
	}
	clear(unmatched)
}

func whatChanged(was, is *record) string {
	switch {
	case was.of != is.of:
		return "type"
	case was.sum != is.sum:
		return "value"
	case was.deadline != is.deadline:
		return "deadline"
	}
	return ""
}

func (c *comparison) note(r *record, change Change) {
	const overhead = 128
	change.DB, change.Key, change.Type = r.db(), bytes.Clone(r.name()), r.of.String()
	c.summary.add(&change)
	c.prefixes.of(change.Key).add(&change)
	c.run = append(c.run, change)
	c.runBytes += overhead + len(change.Key)
}

func (n *Counts) add(change *Change) {
	n.Growth += change.After - change.Before
	switch change.Change {
	case Added:
		n.Added++
		n.Growth += int64(len(change.Key))
	case Removed:
		n.Removed++
		n.Growth -= int64(len(change.Key))
	default:
		n.Changed++
	}
}

func (c *comparison) flush() error {
	slices.SortFunc(c.run, func(a, b Change) int { return cmp.Or(cmp.Compare(a.DB, b.DB), bytes.Compare(a.Key, b.Key)) })
	for i := range c.run {
		if err := c.report(&c.run[i]); err != nil {
			return err
		}
	}
	c.run = c.run[:0]
	c.runBytes = 0
	return nil
}
