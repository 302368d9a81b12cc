// Package inspect tells what a source is, and counts what it holds.
package inspect

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cairn/cairn/tools/source"
)

// Report describes a source.
type Report struct {
	source.Info
	Total
	Libraries int        `json:"libraries"`
	Types     []Row      `json:"types"` // by database and type
	Directory *Directory `json:"directory,omitempty"`
}

// Total adds up keys.
type Total struct {
	Keys      int64 `json:"keys"`
	Deadlines int64 `json:"keys_with_deadline"`
	Bytes     int64 `json:"serialized_bytes"` // of the values
}

// Row is the keys of one type in one database.
type Row struct {
	Group
	Total
}

// Group names a Row.
type Group struct {
	DB   int    `json:"db"`
	Type string `json:"type"`
}

// Read reads all of a source.
func Read(src *source.Source) (_ *Report, err error) {
	r := &Report{Types: []Row{}}
	totals := map[Group]*Total{}
	if err := src.Walk(func(k *source.Key) error {
		if err := k.Value.Skip(); err != nil || k.Value.IsEmpty() {
			return err
		}
		group := Group{k.DB, k.Value.TypeName()}
		total := totals[group]
		if total == nil {
			total = new(Total)
			totals[group] = total
		}
		total.add(k)
		r.add(k)
		return nil
	}); err != nil {
		return nil, err
	}
	for _, group := range slices.SortedFunc(maps.Keys(totals), func(a, b Group) int { return cmp.Or(cmp.Compare(a.DB, b.DB), cmp.Compare(a.Type, b.Type)) }) {
		r.Types = append(r.Types, Row{group, *totals[group]})
	}
	r.Info, r.Libraries = src.Info, len(src.Libraries)
	if src.Directory != nil {
		r.Directory, err = describe(src.Directory)
	}
	return r, err
}

func (t *Total) add(k *source.Key) {
	t.Keys++
	t.Bytes += k.Value.Size()
	if k.Deadline != 0 {
		t.Deadlines++
	}
}
