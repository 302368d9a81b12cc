// Package page writes an analysis as one HTML file that needs no network.
package page

import (
	_ "embed"
	"html/template"
	"io"
	"sync"

	"github.com/cairn/cairn/tools/analyze"
)

const nameWidth = 200

var (
	//go:embed report.html
	markup string
	//go:embed report.css
	style string
	//go:embed report.js
	script string
)

// The server shares this binary, and should not pay for parsing.
var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("report").Funcs(template.FuncMap{
		"count": analyze.Count, "bytes": analyze.Bytes, "describe": analyze.Describe, "roughly": analyze.Roughly,
		"shown": func(name []byte) string { return analyze.Shown(name, nameWidth) },
		"span":  func(seconds uint64) string { return analyze.Span(float64(seconds)) },
	}).Parse(markup))
})

type view struct {
	*analyze.Report
	Style  template.CSS
	Script template.JS
	Map    tile
	Charts []chart
	Lists  []list
	Tables []chart
}

// chart is a histogram or a table of totals.
type chart struct {
	Title  string
	Groups []analyze.Group
	most   analyze.Totals
}

func newChart(title string, groups []analyze.Group) chart {
	c := chart{Title: title, Groups: groups}
	for _, g := range groups {
		c.most.Keys = max(c.most.Keys, g.Keys)
		c.most.RedisBytes = max(c.most.RedisBytes, g.RedisBytes)
	}
	return c
}

// KeysBar is the length of a group's bar of keys, in percent.
func (c chart) KeysBar(g analyze.Group) int64 { return percent(g.Keys, c.most.Keys) }

// BytesBar is the length of a group's bar of bytes, in percent.
func (c chart) BytesBar(g analyze.Group) int64 { return percent(g.RedisBytes, c.most.RedisBytes) }

// percent rounds up, so that what is not empty shows.
func percent(part, whole int64) int64 { return (part*100 + whole - 1) / whole }

type list struct {
	Title           string
	Keys            []analyze.Key
	Frequency, Idle bool // it has that column
}

// tile is a pattern as the script needs it.
type tile struct {
	Name string `json:"name"`
	analyze.Totals
	Approximate bool   `json:"approximate,omitempty"`
	Children    []tile `json:"children,omitempty"`
}

// newTile passes over the levels that have only one child.
func newTile(p *analyze.Pattern) tile {
	for len(p.Children) == 1 && len(p.Pattern) > 0 {
		p = p.Children[0]
	}
	t := tile{Name: analyze.Shown(p.Pattern, nameWidth), Totals: p.Totals, Approximate: p.Approximate}
	for _, child := range p.Children {
		t.Children = append(t.Children, newTile(child))
	}
	return t
}

// Write writes the page.
func Write(w io.Writer, r *analyze.Report) error {
	return parsed().Execute(w, view{
		Report: r, Style: template.CSS(style), Script: template.JS(script), Map: newTile(r.Tree),
		Charts: []chart{
			newChart("Size in Redis", r.Sizes), newChart("Elements in a collection", r.Lengths),
			newChart("Expiry timeline: due in", r.Expiry), newChart("Idle for", r.Idle),
		},
		Lists: []list{
			{Title: "Biggest keys", Keys: r.Biggest}, {Title: "Most elements", Keys: r.Longest},
			{Title: "Hottest keys", Keys: r.Hottest, Frequency: true}, {Title: "Idlest keys", Keys: r.Idlest, Idle: true},
		},
		Tables: []chart{newChart("Types", r.Types), newChart("Encodings", r.Encodings), newChart("Databases", r.Databases)},
	})
}
