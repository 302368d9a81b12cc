package page

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/tools/analyze"
)

// tile is a pattern as the script needs it.
type tile struct {
	Name string `json:"name"`
	// Label leaves out what the group around the tile shows. Tail, for a tile that
	// has no room for that, also leaves out what the label has in common with another.
	Label string `json:"label"`
	Tail  string `json:"tail,omitempty"`
	analyze.Totals
	Approximate bool   `json:"approximate,omitempty"`
	Children    []tile `json:"children,omitempty"`
}

// newMap makes the tiles. It passes over the levels that have only one child.
func newMap(root *analyze.Pattern) tile {
	groups := root.Children
	if len(groups) == 1 && branching(root).Children != nil {
		groups = branching(root).Children
	}
	return tile{Name: "all keys", Label: "all keys", Totals: root.Totals, Children: newTiles(groups, 0)}
}

func branching(p *analyze.Pattern) *analyze.Pattern {
	for len(p.Children) == 1 {
		p = p.Children[0]
	}
	return p
}

// newTiles makes the tiles of one group, whose own pattern has the length known.
func newTiles(siblings []*analyze.Pattern, known int) (tiles []tile) {
	labelOf := func(p *analyze.Pattern) []byte { return branching(p).Pattern[known:] }
	labels := analyze.NewAbridger(nameWidth, siblings, labelOf)
	for _, sibling := range siblings {
		p := branching(sibling)
		label := labelOf(p)
		t := tile{
			Name: analyze.Escaped(p.Pattern), Label: labels.Shown(label), Totals: p.Totals, Approximate: p.Approximate,
			Children: newTiles(p.Children, len(p.Pattern)),
		}
		if len(label) == 0 && known > 0 {
			t.Label = t.Name
		}
		if forks := labels.Forks(label); len(forks) > 0 {
			t.Tail = tailOf(label, forks[len(forks)-1])
		}
		tiles = append(tiles, t)
	}
	return tiles
}

// tailOf is a label from the word in which it parts from its nearest sibling, or from a little before that place.
func tailOf(label []byte, fork int) string {
	const context = 6
	start := max(min(fork, len(label)-1), 0)
	start = max(start-context, 1+bytes.LastIndexFunc(label[:start], unicode.IsPunct))
	for start > 0 && !utf8.RuneStart(label[start]) {
		start--
	}
	if start <= 1 {
		return ""
	}
	return "…" + analyze.Escaped(label[start:])
}
