package cluster

import (
	"fmt"
	"io"

	"github.com/cairn/cairn/tools/plural"
)

// failuresShown keeps a report on another server readable. The JSON has them all.
const failuresShown = 10

// WriteText gives the report in plain words, with the verdict last.
func (r *Report) WriteText(w io.Writer) {
	r.writeFaults(w)
	fmt.Fprintf(w, "\nCluster:   %s and %s in %s, in %.0f s with seed %d\n",
		plural.Of(r.Failovers, "failover"), plural.Of(r.Switchovers, "switchover"), plural.Of(r.Rounds, "round"), r.Seconds, r.Seed)
	if r.LongestOutageMs > 0 {
		fmt.Fprintf(w, "Outages:   %d ms at the median and %d ms at most, with a node timeout of %d ms\n", r.MedianOutageMs, r.LongestOutageMs, r.NodeTimeoutMs)
	}
	fmt.Fprintf(w, "Writes:    %d lost of %d acknowledged, %d shown and taken back, %d unfounded\n", r.Lost, r.Writes, r.TakenBack, r.Unfounded)
	fmt.Fprintf(w, "Histories: %d of %d not linearizable, %d undecided\n", r.NonLinearizable, r.Histories, r.Undecided)
	fmt.Fprintf(w, "Clients:   %d operations at primaries, %d reads and messages on all nodes\n", r.Operations, r.Sightings)
	if r.FillsLeftOut != "" {
		fmt.Fprintf(w, "Left out:  full disks, which need a tmpfs (%s); run as root, or under `unshare -Urm`\n", r.FillsLeftOut)
	}
	for _, f := range r.Failures[:min(len(r.Failures), failuresShown)] {
		fmt.Fprintf(w, "\n%s\n  To run this story again, add --replay %s\n  Its logs, history and data are in %s\n", f.Problem, f.Story, f.Evidence)
	}
	if more := len(r.Failures) - failuresShown; more > 0 {
		fmt.Fprintf(w, "\nThe evidence of %d more is beside these.\n", more)
	}
	fmt.Fprintf(w, "\n%s\n", r.verdict())
}

func (r *Report) writeFaults(w io.Writer) {
	fmt.Fprintln(w, "Fault       Struck  Rounds begun  Failovers  Rounds with loss  Lost writes")
	for _, f := range faults {
		c := r.Faults[f.name]
		fmt.Fprintf(w, "%-10s %7d %13d %10d %17d %12d\n", f.name, c.Struck, c.Rounds, c.Failovers, c.RoundsWithLoss, c.Lost)
	}
}

func (r *Report) verdict() string {
	switch {
	case len(r.Failures) > 0:
		return fmt.Sprintf("FAIL: the group broke a promise in %d of its stories.", len(r.Failures))
	case !r.Passed:
		return "NO VERDICT: the test ended before its first failover."
	case r.Interrupted:
		return "PASS, until interrupted: nothing acknowledged was lost."
	}
	return "PASS: nothing acknowledged was lost."
}
