package admin

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
)

var perNode = []string{spec.TipUnpredictable, spec.TipToAllNodes, spec.TipSpecial}

var latencyRow = engine.Command{
	Name: "LATENCY", Arity: -2, Since: "2.8.13", Summary: "Looks at what took longer than latency-monitor-threshold.",
	Sub: []engine.Command{
		{Name: "LATEST", Arity: 2, Flags: operates | anyTime, Serve: latestSpikes, Tips: perNode, Since: "2.8.13", Summary: "Returns each event's last and worst spike."},
		{Name: "HISTORY", Arity: 3, Flags: operates | anyTime, Serve: spikeHistory, Tips: perNode, Since: "2.8.13", Syntax: "event", Summary: "Returns an event's spikes."},
		{Name: "GRAPH", Arity: 3, Flags: operates | anyTime, Serve: graphSpikes, Tips: perNode, Since: "2.8.13", Syntax: "event", Summary: "Draws an event's spikes as bars."},
		{Name: "DOCTOR", Arity: 2, Flags: operates | anyTime, Serve: reportSpikes, Tips: perNode, Since: "2.8.13", Summary: "Sums up the spikes in words."},
		{
			Name: "RESET", Arity: -2, Flags: operates | anyTime, Serve: resetSpikes, Tips: []string{spec.TipToAllNodes, spec.TipSum},
			Since: "2.8.13", Syntax: "[event ...]", Summary: "Forgets the spikes of some events, or of all.",
		},
		{
			Name: "HISTOGRAM", Arity: -2, Flags: operates | anyTime, Serve: histograms, Tips: perNode,
			Since: "7.0.0", Syntax: "[command ...]", Summary: "Returns how many runs of each command took up to each power of two of microseconds.",
		},
		engine.HelpRow("2.8.13"),
	},
}

func latestSpikes(c *engine.ServerCall) error {
	spikes := c.Engine().Stats.Spikes
	c.Out.Array(len(spikes))
	for _, event := range slices.Sorted(maps.Keys(spikes)) {
		history := spikes[event]
		last := history.Spikes[len(history.Spikes)-1]
		c.Out.Array(4)
		c.Out.BulkString(event)
		c.Out.Int(last.Time)
		c.Out.Int(last.Millis)
		c.Out.Int(history.Worst)
	}
	return nil
}

func spikeHistory(c *engine.ServerCall) error {
	var spikes []stats.Spike
	if history := c.Engine().Stats.Spikes[string(c.Args[2])]; history != nil {
		spikes = history.Spikes
	}
	c.Out.Array(len(spikes))
	for _, spike := range spikes {
		c.Out.Array(2)
		c.Out.Int(spike.Time)
		c.Out.Int(spike.Millis)
	}
	return nil
}

func graphSpikes(c *engine.ServerCall) error {
	const width = 50
	history := c.Engine().Stats.Spikes[string(c.Args[2])]
	if history == nil {
		return spec.Errorf("ERR No samples available for event '%s'", spec.Quote(c.Args[2]))
	}
	var bars []byte
	low := history.Worst
	high := int64(0)
	for _, spike := range history.Spikes {
		low = min(low, spike.Millis)
		high = max(high, spike.Millis)
		bars = fmt.Appendf(bars, "%6ds ago %6d ms %s\n", c.Now/1000-spike.Time, spike.Millis, strings.Repeat("#", int(spike.Millis*width/history.Worst)))
	}
	c.Out.Verbatim("txt", fmt.Appendf(nil, "%s - high %d ms, low %d ms (all time high %d ms)\n%s", c.Args[2], high, low, history.Worst, bars))
	return nil
}

func reportSpikes(c *engine.ServerCall) error {
	spikes := c.Engine().Stats.Spikes
	var text []byte
	for _, event := range slices.Sorted(maps.Keys(spikes)) {
		text = fmt.Appendf(text, "%s: %d recent spikes, the worst ever %d ms.\n", event, len(spikes[event].Spikes), spikes[event].Worst)
	}
	switch {
	case len(text) > 0:
		text = append(text, "SLOWLOG GET names the slow commands.\n"...)
	case c.Config().LatencyMonitorThreshold == 0:
		text = []byte("Latency monitoring is off. Turn it on with CONFIG SET latency-monitor-threshold <milliseconds>.\n")
	default:
		text = []byte("No spike has been seen.\n")
	}
	c.Out.Verbatim("txt", text)
	return nil
}

func resetSpikes(c *engine.ServerCall) error {
	spikes := c.Engine().Stats.Spikes
	before := len(spikes)
	if len(c.Args) == 2 {
		clear(spikes)
	}
	for _, event := range c.Args[2:] {
		delete(spikes, string(event))
	}
	c.Out.Count(before - len(spikes))
	return nil
}

func histograms(c *engine.ServerCall) error {
	table := c.Engine().Commands()
	asked := map[*engine.Command]bool{}
	for _, name := range c.Args[2:] {
		if cmd := table.ByFullName(string(name)); cmd != nil {
			asked[cmd] = true
		}
	}
	start, count := c.Out.Mark(), 0
	for _, cmd := range table.All() {
		if s := &c.Engine().Stats.Commands[cmd.ID()]; s.Latency != nil && (len(c.Args) == 2 || asked[cmd] || asked[cmd.Parent()]) {
			c.Out.BulkString(cmd.FullName())
			writeHistogram(c.Out, s.Latency)
			count++
		}
	}
	c.Out.InsertMap(start, count)
	return nil
}

func writeHistogram(w *resp.Writer, histogram *stats.Histogram) {
	// As in Redis, the limits are powers of two of 1,024 nanoseconds, cut to microseconds.
	upTo := map[int64]int64{}
	total := int64(0)
	for took, count := range histogram.All {
		total += count
		upTo[int64(1)<<max(bits.Len64(uint64(took)), 10)/1000] = total
	}
	w.Map(2)
	w.IntField("calls", total)
	w.BulkString("histogram_usec")
	w.Map(len(upTo))
	for _, limit := range slices.Sorted(maps.Keys(upTo)) {
		w.Int(limit)
		w.Int(upTo[limit])
	}
}
