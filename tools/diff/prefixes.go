package diff

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/cairn/cairn/tools/jsonl"
)

// Past these limits, prefixes are cut short or counted together.
const (
	maxPrefixes   = 50_000
	longestPrefix = 256
)

// Prefix is the changes to the keys that start alike.
type Prefix struct {
	Prefix jsonl.Text `json:"prefix"`
	// Others marks the one row for all prefixes that came after the first maxPrefixes.
	Others bool `json:"others,omitempty"`
	Counts
}

type prefixes struct {
	separator []byte
	depth     int
	counts    map[string]*Counts
	others    Counts
}

func newPrefixes(options Options) prefixes {
	return prefixes{separator: []byte(options.Separator), depth: options.Depth, counts: map[string]*Counts{}}
}

func (p *prefixes) of(key []byte) *Counts {
	key = key[:min(len(key), longestPrefix)]
	end := 0
	for range min(p.depth, longestPrefix) {
		at := bytes.Index(key[end:], p.separator)
		if at < 0 {
			break
		}
		end += at + len(p.separator)
	}
	counts := p.counts[string(key[:end])]
	if counts == nil && len(p.counts) >= maxPrefixes {
		return &p.others
	}
	if counts == nil {
		counts = new(Counts)
		p.counts[string(key[:end])] = counts
	}
	return counts
}

func (p *prefixes) sorted() []Prefix {
	rows := []Prefix{}
	for prefix, counts := range p.counts {
		rows = append(rows, Prefix{Prefix: []byte(prefix), Counts: *counts})
	}
	if p.others != (Counts{}) {
		rows = append(rows, Prefix{Others: true, Counts: p.others})
	}
	slices.SortFunc(rows, func(a, b Prefix) int {
		return cmp.Or(cmp.Compare(max(b.Growth, -b.Growth), max(a.Growth, -a.Growth)), bytes.Compare(a.Prefix, b.Prefix))
	})
	return rows
}
