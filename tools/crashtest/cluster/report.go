package cluster

import (
	"slices"
	"time"

	"github.com/cairn/cairn/tools/crashtest"
)

// Report is the outcome of a run.
type Report struct {
	Passed        bool    `json:"passed"`
	Interrupted   bool    `json:"interrupted,omitempty"`
	Seed          uint64  `json:"seed,string"`
	Server        string  `json:"server,omitempty"`
	Seconds       float64 `json:"seconds"`
	NodeTimeoutMs int64   `json:"node_timeout_ms"`
	Counts
	Faults map[string]FaultCounts `json:"faults"`
	// FillsLeftOut is why no disk could be filled, if that is so.
	FillsLeftOut string `json:"fills_left_out,omitempty"`
	// An outage lasts from the loss of a primary, with no other fault, until another acknowledges a write.
	MedianOutageMs  int64               `json:"median_outage_ms"`
	LongestOutageMs int64               `json:"longest_outage_ms"`
	Failures        []crashtest.Failure `json:"failures"`

	outages []time.Duration
}

// Counts says how much was tried, and what was found.
type Counts struct {
	Rounds int64 `json:"rounds"`
	// Failovers and Switchovers are changes of the machine that acknowledges writes, unasked and asked for.
	Failovers   int64 `json:"failovers"`
	Switchovers int64 `json:"switchovers"`
	// Operations are the commands that a primary answered.
	Operations int64 `json:"operations"`
	// Writes are those to the ledger, each of which is looked for afterwards.
	Writes int64 `json:"acknowledged_writes"`
	Lost   int64 `json:"lost_writes"`
	// Sightings are the reads of the ledger and the messages about it, on all machines.
	Sightings int64 `json:"reads_and_messages"`
	TakenBack int64 `json:"writes_taken_back"`
	// Unfounded writes are there although they were refused or never sent, or are there twice.
	Unfounded       int64 `json:"unfounded_writes"`
	Histories       int64 `json:"histories"`
	NonLinearizable int64 `json:"non_linearizable_histories"`
	Undecided       int64 `json:"undecided_histories"`
}

// FaultCounts is about one kind of fault.
type FaultCounts struct {
	Struck int64 `json:"struck"`
	// The rest is about the rounds that began with it.
	Rounds         int64 `json:"rounds"`
	Failovers      int64 `json:"failovers"`
	RoundsWithLoss int64 `json:"rounds_with_loss"`
	Lost           int64 `json:"lost_writes"`
}

// tally is one round's part of a report.
type tally struct {
	Counts
	faults  []string
	outages []time.Duration
}

func newReport(o Options) Report {
	return Report{Seed: o.Seed, Server: o.Server, NodeTimeoutMs: o.NodeTimeout.Milliseconds(), Faults: map[string]FaultCounts{}, Failures: []crashtest.Failure{}}
}

func (c *Counts) add(more Counts) {
	c.Rounds += more.Rounds
	c.Failovers += more.Failovers
	c.Switchovers += more.Switchovers
	c.Operations += more.Operations
	c.Writes += more.Writes
	c.Lost += more.Lost
	c.Sightings += more.Sightings
	c.TakenBack += more.TakenBack
	c.Unfounded += more.Unfounded
	c.Histories += more.Histories
	c.NonLinearizable += more.NonLinearizable
	c.Undecided += more.Undecided
}

func (r *Report) add(round tally) {
	r.Counts.add(round.Counts)
	r.outages = append(r.outages, round.outages...)
	for i, name := range round.faults {
		counts := r.Faults[name]
		counts.Struck++
		if i == 0 {
			counts.Rounds++
			counts.Failovers += round.Failovers
			counts.RoundsWithLoss += min(round.Lost, 1)
			counts.Lost += round.Lost
		}
		r.Faults[name] = counts
	}
}

func (r *Report) conclude(took time.Duration, interrupted bool) {
	r.Seconds = took.Round(time.Millisecond).Seconds()
	r.Interrupted = interrupted
	r.Passed = len(r.Failures) == 0 && r.Failovers > 0
	if len(r.outages) > 0 {
		slices.Sort(r.outages)
		r.MedianOutageMs = r.outages[len(r.outages)/2].Milliseconds()
		r.LongestOutageMs = slices.Max(r.outages).Milliseconds()
	}
}
