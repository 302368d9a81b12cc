package crashtest

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// Report is the outcome of a run.
type Report struct {
	Passed      bool    `json:"passed"`
	Interrupted bool    `json:"interrupted,omitempty"`
	Seed        uint64  `json:"seed,string"`
	Server      string  `json:"server,omitempty"`
	Seconds     float64 `json:"seconds"`
	Counts
	// Skipped lists the commands that were left out because the server lacks them.
	Skipped  []string  `json:"skipped_commands,omitempty"`
	Failures []Failure `json:"failures"`
}

// Counts says how much was tried.
type Counts struct {
	Points          int64 `json:"crash_points"`
	PowerCuts       int64 `json:"power_cuts"` // among the points; the rest end only the process
	Faults          int64 `json:"disk_faults"`
	HarmedFiles     int64 `json:"harmed_files"`
	Kills           int64 `json:"kills"`
	KillsInSnapshot int64 `json:"kills_in_snapshot"`
	KillsInRecovery int64 `json:"kills_in_recovery"`
	Writes          int64 `json:"acknowledged_writes"`
	Histories       int64 `json:"linearizable_histories"`
}

func (c *Counts) add(more Counts) {
	c.Points += more.Points
	c.PowerCuts += more.PowerCuts
	c.Faults += more.Faults
	c.HarmedFiles += more.HarmedFiles
	c.Kills += more.Kills
	c.KillsInSnapshot += more.KillsInSnapshot
	c.KillsInRecovery += more.KillsInRecovery
	c.Writes += more.Writes
	c.Histories += more.Histories
}

// Failure is one broken promise. It ends its story.
type Failure struct { //nolint:errname // in a Report it is a result, not an error
	Story   Story  `json:"story"`
	Problem string `json:"problem"`
	// Evidence is the data directory that the crash left.
	Evidence string `json:"evidence,omitempty"`
}

func (f *Failure) Error() string { return f.Problem }

func failf(format string, args ...any) error { return &Failure{Problem: fmt.Sprintf(format, args...)} }

func (r *Report) conclude(took time.Duration, interrupted bool) {
	r.Seconds = took.Round(time.Millisecond).Seconds()
	r.Interrupted = interrupted
	r.Passed = len(r.Failures) == 0 && r.Points+r.Kills > 0
}

// WriteText gives the report in plain words, with the verdict last.
func (r *Report) WriteText(w io.Writer) {
	if r.Points > 0 {
		fmt.Fprintf(w, "Simulated: %d crash points (%d power cuts), %d disk faults, %d harmed files\n",
			r.Points, r.PowerCuts, r.Faults, r.HarmedFiles)
	}
	if r.Kills > 0 {
		fmt.Fprintf(w, "Real:      %d kills (%d in a snapshot, %d in recovery)\n", r.Kills, r.KillsInSnapshot, r.KillsInRecovery)
	}
	fmt.Fprintf(w, "Checked:   %d acknowledged writes, %d concurrent histories, in %.0f s with seed %d\n",
		r.Writes, r.Histories, r.Seconds, r.Seed)
	if len(r.Skipped) > 0 {
		fmt.Fprintf(w, "Left out:  %s, which the server does not have\n", strings.Join(r.Skipped, ", "))
	}
	for _, f := range r.Failures {
		fmt.Fprintf(w, "\n%s\n  To run this story again, add --replay %s\n", f.Problem, f.Story)
		if f.Evidence != "" {
			fmt.Fprintf(w, "  Its data is in %s\n", f.Evidence)
		}
	}
	fmt.Fprintf(w, "\n%s\n", r.verdict())
}

func (r *Report) verdict() string {
	switch {
	case len(r.Failures) > 0:
		return fmt.Sprintf("FAIL: the server broke a promise in %d of its stories.", len(r.Failures))
	case !r.Passed:
		return "NO VERDICT: the test ended before its first crash."
	case r.Interrupted:
		return "PASS, until interrupted: nothing acknowledged was lost."
	}
	return "PASS: nothing acknowledged was lost."
}
