// Package page writes an analysis as one HTML file that needs no network.
package page

import (
	_ "embed"
	"html/template"
	"io"
	"sync"

	"github.com/cairn/cairn/tools/analyze"
)

var (
	//go:embed report.html
	markup string
	//go:embed report.css
	style string
	//go:embed treemap.js
	treemapScript string
	//go:embed tables.js
	tablesScript string
)

// The server shares this binary, and should not pay for parsing.
var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("report").Funcs(template.FuncMap{
		"count": analyze.Count, "counted": analyze.Counted, "bytes": analyze.Bytes, "describe": analyze.Describe, "roughly": analyze.Roughly,
		"span": func(seconds uint64) string { return analyze.Span(float64(seconds)) },
	}).Parse(markup))
})

type view struct {
	*analyze.Report
	Style   template.CSS
	Scripts []template.JS
	Map     tile
	Charts  []chart
	Lists   []list
	Tables  []chart

	sourceFlags []string
}

// Share is so many bytes' part of the memory in Redis.
func (v *view) Share(bytes int64) string { return analyze.Share(bytes, v.RedisBytes) }

// sizes are the cells that follow the name in most tables.
type sizes struct {
	Redis, Cairn, Serialized int64
	Share                    string
}

// Sizes makes them.
func (v *view) Sizes(redis, cairn, serialized int64) sizes {
	return sizes{redis, cairn, serialized, v.Share(redis)}
}

// Excerpt says that a list is cut, or is empty if it is not.
func (*view) Excerpt(listed int, all int64) string {
	if int64(listed) == all {
		return ""
	}
	return "The top " + analyze.Count(int64(listed)) + " of " + analyze.Count(all) + ". Only these are sorted; --top lists more."
}

// PatternNames, and the four that follow, give each column of names its namer.
func (v *view) PatternNames() namer {
	return newNamer(v, v.Patterns, func(p *analyze.Pattern) []byte { return p.Pattern })
}

func (v *view) PatternExamples() namer {
	return newNamer(v, v.Patterns, func(p *analyze.Pattern) []byte { return p.Example })
}

func (v *view) KeyNames(keys []analyze.Key) namer {
	return newNamer(v, keys, func(k analyze.Key) []byte { return k.Name })
}

func (v *view) CaseNames(cases []analyze.Case) namer {
	return newNamer(v, cases, func(c analyze.Case) []byte { return c.Name })
}

func (v *view) ExampleNames(examples []analyze.KeyName) namer {
	return newNamer(v, examples, func(k analyze.KeyName) []byte { return k.Name })
}

// chart is a histogram or a table of totals.
type chart struct {
	Title, Hint string
	Groups      []analyze.Group
	most        analyze.Totals
}

func newChart(title, hint string, groups []analyze.Group) chart {
	c := chart{Title: title, Hint: hint, Groups: groups}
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
	All             int64
	Frequency, Idle bool // it has that column
}

// Write writes the page. sourceFlags make `cairn get` read the sources as the analysis did.
func Write(w io.Writer, r *analyze.Report, sourceFlags []string) error {
	return parsed().Execute(w, &view{
		Report: r, Style: template.CSS(style), Scripts: []template.JS{template.JS(treemapScript), template.JS(tablesScript)},
		Map: newMap(r.Tree), sourceFlags: sourceFlags,
		Charts: []chart{
			newChart("Size in Redis", "", r.Sizes),
			newChart("Elements in a collection", "", r.Lengths),
			newChart("Expiry timeline: due in", "Counted from the source's time, or if it has none, from when this report was made.", r.Expiry),
			newChart("Idle for", "", r.Idle),
		},
		Lists: []list{
			{Title: "Biggest keys", Keys: r.Biggest, All: r.Ranked.Biggest},
			{Title: "Most elements", Keys: r.Longest, All: r.Ranked.Longest},
			{Title: "Hottest keys", Keys: r.Hottest, All: r.Ranked.Hottest, Frequency: true},
			{Title: "Idlest keys", Keys: r.Idlest, All: r.Ranked.Idlest, Idle: true},
		},
		Tables: []chart{newChart("Types", "", r.Types), newChart("Encodings", "", r.Encodings), newChart("Databases", "", r.Databases)},
	})
}
