package inspect

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/cairn/cairn/recovery"
)

// WriteText writes the report for a person to read.
func (r *Report) WriteText(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	r.writeFacts(w)
	if len(r.Types) > 0 {
		fmt.Fprintln(w, "\ndb\ttype\tkeys\twith deadline\tserialized bytes")
	}
	for _, row := range r.Types {
		fmt.Fprintf(w, "%d\t%s\t%d\t%d\t%d\n", row.DB, row.Type, row.Keys, row.Deadlines, row.Bytes)
	}
	if r.Directory != nil {
		r.Directory.writeText(w)
	}
	_ = w.Flush() // The caller's writer keeps the error.
}

func (r *Report) writeFacts(w io.Writer) {
	format := r.Format
	for _, detail := range []string{r.Version, r.Compression} {
		if detail != "" {
			format += ", " + detail
		}
	}
	fmt.Fprintf(w, "format\t%s\nwriter\t%s\ntime\t%s\nchecksum\t%s\n", format, cmp.Or(r.Writer, "unknown"), showTime(r.Time), r.Checksum)
	if r.Seq > 0 {
		fmt.Fprintf(w, "last record\t%d\n", r.Seq)
	}
	fmt.Fprintf(w, "keys\t%d, of which %d have a deadline\n", r.Keys, r.Deadlines)
	if r.Expired > 0 {
		fmt.Fprintf(w, "already due\t%d more keys\n", r.Expired)
	}
	if r.Libraries > 0 {
		fmt.Fprintf(w, "function libraries\t%d\n", r.Libraries)
	}
	for _, omission := range r.Omissions {
		fmt.Fprintf(w, "not counted\t%v\n", omission)
	}
}

func (d *Directory) writeText(w io.Writer) {
	if len(d.Snapshots) > 0 {
		fmt.Fprintln(w, "\nsnapshot\tlast record\ttime\tkeys\tlayers\tbytes")
	}
	for _, s := range d.Snapshots {
		if s.Problem != "" {
			fmt.Fprintf(w, "%s\t%d\t%s\n", s.Name, s.Seq, s.Problem)
		} else {
			fmt.Fprintf(w, "%s\t%d\t%s\t%d\t%d\t%d\n", s.Name, s.Seq, showTime(s.Time), s.Keys, s.Layers, s.Bytes)
		}
	}
	fmt.Fprintln(w, "\nlog segment\tfirst record\ttime\tbytes")
	for _, s := range d.Segments {
		fmt.Fprintf(w, "%s\t%d\t%s\t%d\n", s.Name, s.Seq, showTime(s.Time), s.Bytes)
	}
	if d.History != nil {
		fmt.Fprintf(w, "\nHistory reaches back to %s, before record %d.\n", showTime(d.History.Time), d.History.Seq+1)
	}
	for _, u := range d.Undos {
		fmt.Fprintf(w, "For a flush or a full sync at %s, it is kept %s.\n", showTime(u.Last), recovery.DescribeReach(u.From, u.To))
	}
}

func showTime(t time.Time) string {
	if t.IsZero() {
		return "unknown"
	}
	return t.Local().Format(time.RFC3339)
}
