package analyze

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/cairn/cairn/tools/source"
)

const (
	nameWidth  = 60
	barWidth   = 24
	shownCases = 3

	totalsHead = "keys\twith deadline\tserialized\tin Cairn\tin Redis"
)

// Describe is one line about a source.
func Describe(s source.Info) string {
	text := Escaped([]byte(s.Path)) + ": " + s.Format
	if s.Writer != "" {
		text += " of " + s.Writer
	}
	if s.Time.IsZero() {
		text += ", with no time of its own"
	} else {
		text += ", " + s.Time.Format(time.RFC3339)
	}
	if s.Expired > 0 {
		text += "; " + "left out as already due: " + Counted(s.Expired, "key")
	}
	for _, omission := range s.Omissions {
		text += "; not counted: " + omission.String()
	}
	return text
}

// Roughly is the sign before a count that may be too low.
func Roughly(approximate bool) string {
	if approximate {
		return "≥"
	}
	return ""
}

// WriteText writes the report for a person to read.
func (r *Report) WriteText(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, s := range r.Sources {
		fmt.Fprintln(w, Describe(s))
	}
	fmt.Fprintf(w, "%s, %s with a deadline; %s serialized.\nEstimated memory: %s in Cairn, %s in Redis 8.8.\n",
		Counted(r.Keys, "key"), Count(r.Deadlines), Bytes(r.SerializedBytes), Bytes(r.CairnBytes), Bytes(r.RedisBytes))
	if len(r.Databases) > 1 {
		writeGroups(w, "DATABASE", r.Databases)
	}
	writeGroups(w, "TYPE", r.Types)
	writeGroups(w, "ENCODING", r.Encodings)
	patterns := NewAbridger(nameWidth, r.Patterns, func(p *Pattern) []byte { return p.Pattern })
	writeTable(w, "PATTERN"+excerpt(len(r.Patterns), r.Ranked.Patterns)+"\t"+totalsHead, r.Patterns, func(p *Pattern) string {
		return patterns.Shown(p.Pattern) + "\t" + Roughly(p.Approximate) + p.cells()
	})
	elements := func(k Key) string { return Count(k.Elements) }
	writeKeys(w, "BIGGEST", "length", r.Biggest, r.Ranked.Biggest, elements)
	writeKeys(w, "MOST ELEMENTS", "length", r.Longest, r.Ranked.Longest, elements)
	writeKeys(w, "HOTTEST", "frequency", r.Hottest, r.Ranked.Hottest, func(k Key) string { return Count(int64(k.Frequency)) })
	writeKeys(w, "IDLEST", "idle", r.Idlest, r.Ranked.Idlest, func(k Key) string { return Span(float64(k.IdleSeconds)) })
	writeBars(w, "SIZE IN REDIS", r.Sizes)
	writeBars(w, "ELEMENTS", r.Lengths)
	writeBars(w, "DUE IN", r.Expiry)
	writeBars(w, "IDLE FOR", r.Idle)
	for _, f := range r.Findings {
		f.writeText(w)
	}
	if len(r.Findings) == 0 {
		fmt.Fprintln(w, "\nNo findings.")
	}
	_ = w.Flush() // The caller's writer keeps the error.
}

func (t *Totals) cells() string {
	return strings.Join([]string{Count(t.Keys), Count(t.Deadlines), Bytes(t.SerializedBytes), Bytes(t.CairnBytes), Bytes(t.RedisBytes)}, "\t")
}

func writeTable[Row any](w io.Writer, head string, rows []Row, cells func(Row) string) {
	if len(rows) > 0 {
		fmt.Fprintf(w, "\n%s\n", head)
	}
	for _, row := range rows {
		fmt.Fprintln(w, cells(row))
	}
}

func writeGroups(w io.Writer, title string, groups []Group) {
	writeTable(w, title+"\t"+totalsHead, groups, func(g Group) string { return g.Name + "\t" + g.cells() })
}

// excerpt follows the title of a list, and says so if the list is cut.
func excerpt(listed int, all int64) string {
	if int64(listed) == all {
		return ""
	}
	return " (" + Count(int64(listed)) + " of " + Count(all) + ")"
}

func writeKeys(w io.Writer, title, column string, keys []Key, all int64, cell func(Key) string) {
	names := NewAbridger(nameWidth, keys, func(k Key) []byte { return k.Name })
	writeTable(w, title+excerpt(len(keys), all)+"\tdb\ttype\t"+column+"\tserialized\tin Cairn\tin Redis", keys, func(k Key) string {
		return fmt.Sprintf("%s\t%d\t%s\t%s\t%s\t%s\t%s",
			names.Shown(k.Name), k.DB, k.Type, cell(k), Bytes(k.SerializedBytes), Bytes(k.CairnBytes), Bytes(k.RedisBytes))
	})
}

func writeBars(w io.Writer, title string, groups []Group) {
	var most int64
	for _, g := range groups {
		most = max(most, g.Keys)
	}
	writeTable(w, title+"\tkeys\tin Redis\t", groups, func(g Group) string {
		return fmt.Sprintf("%s\t%s\t%s\t%s", g.Name, Count(g.Keys), Bytes(g.RedisBytes), strings.Repeat("█", int((g.Keys*barWidth+most-1)/most)))
	})
}

// Summary is how much a finding is about.
func (f Finding) Summary() string {
	return fmt.Sprintf("%s%s, %s %s", Roughly(f.Approximate), Counted(f.Keys, "key"), Bytes(f.Bytes), f.Stake)
}

func (f *Finding) writeText(w io.Writer) {
	fmt.Fprintf(w, "\n! %s: %s\n", f.Title, f.Summary())
	cases := f.Cases[:min(len(f.Cases), shownCases)]
	names := NewAbridger(nameWidth, cases, func(c Case) []byte { return c.Name })
	for _, c := range cases {
		fmt.Fprintf(w, "    %s\t%s\t%s\t%s\n", names.Shown(c.Name), Counted(c.Keys, "key"), Bytes(c.Bytes), c.remarks())
	}
	if more := f.AllCases - int64(len(cases)); more > 0 {
		fmt.Fprintf(w, "    and %s more\n", Count(more))
	}
	fmt.Fprintf(w, "  %s\n", f.Remedy)
}

// remarks are the note and the examples.
func (c *Case) remarks() string {
	var parts []string
	if c.Note != "" {
		parts = append(parts, c.Note)
	}
	names := NewAbridger(nameWidth, c.Examples, func(k KeyName) []byte { return k.Name })
	lead := "such as "
	for _, example := range c.Examples {
		parts = append(parts, lead+names.Shown(example.Name))
		lead = ""
	}
	return strings.Join(parts, ", ")
}
