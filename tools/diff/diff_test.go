package diff

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/source"
)

// numberedKeys opens a file of keys with prefixes of their own. Every changed-th has another value.
func numberedKeys(t *testing.T, from, to, changed int) *source.Source {
	t.Helper()
	e := rdb.AppendTo(nil)
	e.BeginFile(rdb.Version11)
	for i := from; i < to; i++ {
		e.BeginKey(&rdb.Key{Name: []byte(strconv.Itoa(i) + ":" + strings.Repeat("k", 200))}, &rdb.Shape{Type: rdb.String, Len: 1})
		e.Piece([]byte{byte(min(i%changed, 1))})
	}
	path := filepath.Join(t.TempDir(), "keys.rdb")
	if err := errors.Join(e.EndFile(), os.WriteFile(path, e.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	src, err := source.Open(path, source.Options{Rewind: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { src.Close() })
	return src
}

func TestCountsStayExactPastEveryBuffer(t *testing.T) {
	const keys, shift = 150_000, 30_000
	reported := map[string]int64{}
	summary, err := Compare(numberedKeys(t, 0, keys, 10), numberedKeys(t, shift, keys+shift, 20), Options{Separator: ":", Depth: 1},
		func(c *Change) error {
			reported[c.Change]++
			return nil
		})
	if err != nil {
		t.Fatal(err)
	}
	const changed = (keys - shift) / 20
	var listed Counts
	for _, p := range summary.Prefixes {
		listed.Added = listed.Added + p.Added
		listed.Removed = listed.Removed + p.Removed
		listed.Changed = listed.Changed + p.Changed
	}
	want := Counts{Added: shift, Removed: shift, Changed: changed}
	summary.Growth = 0
	if got := (Counts{reported[Added], reported[Removed], reported[Changed], 0}); got != want || summary.Counts != want || listed != want {
		t.Errorf("reported %v, summed up %v, listed by prefix %v; want %v", got, summary.Counts, listed, want)
	}
	if summary.Same != keys-shift-changed || len(summary.Prefixes) != maxPrefixes+1 {
		t.Errorf("%d the same, %d prefixes", summary.Same, len(summary.Prefixes))
	}
}
