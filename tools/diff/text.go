package diff

import (
	"fmt"
	"io"
	"strconv"
	"text/tabwriter"
)

// shownPrefixes is how many prefixes the text form lists.
const shownPrefixes = 20

// String is the change as one line, safe for a terminal.
func (c *Change) String() string {
	switch c.Change {
	case Added:
		return fmt.Sprintf("+ db%d %q %s, %d bytes", c.DB, c.Key, c.Type, c.After)
	case Removed:
		return fmt.Sprintf("- db%d %q %s, %d bytes", c.DB, c.Key, c.Type, c.Before)
	}
	return fmt.Sprintf("~ db%d %q %s, other %s, %d to %d bytes", c.DB, c.Key, c.Type, c.What, c.Before, c.After)
}

// WriteText writes the summary for a person to read.
func (s *Summary) WriteText(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%d added, %d removed, %d changed, %d the same; %+d bytes\n", s.Added, s.Removed, s.Changed, s.Same, s.Growth)
	if s.LibrariesChanged {
		fmt.Fprintln(w, "The function libraries differ.")
	}
	if len(s.Prefixes) > 0 {
		fmt.Fprintln(w, "\nprefix\tadded\tremoved\tchanged\tbytes")
	}
	for _, p := range s.Prefixes[:min(len(s.Prefixes), shownPrefixes)] {
		name := strconv.Quote(string(p.Prefix))
		if p.Others {
			name = "(others)"
		} else if len(p.Prefix) == 0 {
			name = "(none)"
		}
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%+d\n", name, p.Added, p.Removed, p.Changed, p.Growth)
	}
	if more := len(s.Prefixes) - shownPrefixes; more > 0 {
		fmt.Fprintf(w, "and %d more, which --json lists\n", more)
	}
	_ = w.Flush() // The caller's writer keeps the error.
}
