package admin

import (
	"math"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
)

const hotkeysFlags = spec.Admin | spec.NoScript

var hotkeysRow = engine.Command{
	Name: "HOTKEYS", Arity: -2, Since: "8.6.0", Summary: "Finds the keys that cost the most time or traffic.",
	Sub: []engine.Command{
		{
			Name: "START", Arity: -2, Flags: hotkeysFlags, Serve: startHotkeys, Tips: []string{spec.TipToSpecial},
			Since: "8.6.0", Syntax: "METRICS count [CPU] [NET] [COUNT k] [DURATION seconds] [SAMPLE ratio]",
			Summary: "Begins to charge commands to their keys: all, or one in so many.",
		},
		{
			Name: "STOP", Arity: 2, Flags: hotkeysFlags, Serve: stopHotkeys, Tips: []string{spec.TipToSpecial},
			Since: "8.6.0", Summary: "Ends that, and keeps the results.",
		},
		{
			Name: "GET", Arity: 2, Flags: hotkeysFlags, Serve: getHotkeys, Tips: []string{spec.TipUnpredictable, spec.TipToSpecial, spec.TipSpecial},
			Since: "8.6.0", Summary: "Returns the totals and the costliest keys.",
		},
		{
			Name: "RESET", Arity: 2, Flags: hotkeysFlags, Serve: resetHotkeys, Tips: []string{spec.TipToSpecial},
			Since: "8.6.0", Summary: "Forgets the results.",
		},
		engine.HelpRow("8.6.1"),
	},
}

func startHotkeys(c *engine.ServerCall) error {
	recorder := &c.Engine().Stats
	if recorder.Hotkeys.IsActive() {
		return spec.Error("ERR hotkey tracking session already in progress")
	}
	if len(c.Args) < 4 || !spec.Is(c.Args[2], "METRICS") {
		return spec.Error("ERR METRICS parameter is required")
	}
	count, err := spec.IntBetween(c.Args[3], 1, 2, "ERR METRICS count must be > 0 and <= 2")
	if err != nil {
		return err
	}
	args := c.Args[4:]
	if int(count) > len(args) {
		return spec.Error("ERR METRICS count does not match number of metric types provided")
	}
	session := &stats.Hotkeys{Shown: 10, SampleRatio: 1}
	if err := parseMetrics(session, args[:count]); err != nil {
		return err
	}
	for args = args[count:]; len(args) > 0; args = args[2:] {
		if len(args) < 2 {
			return spec.ErrSyntax
		}
		if err := parseHotkeysOption(session, args[0], args[1]); err != nil {
			return err
		}
	}
	recorder.StartHotkeys(session)
	c.Out.OK()
	return nil
}

// parseMetrics passes over an unknown one, as Redis does.
func parseMetrics(session *stats.Hotkeys, names [][]byte) error {
	metrics := map[string]**stats.Top{"CPU": &session.ByTime, "NET": &session.ByBytes}
	for _, name := range names {
		switch top := metrics[spec.Word(name)]; {
		case top == nil:
		case *top != nil:
			return spec.Errorf("ERR METRICS %s defined more than once!", spec.Word(name))
		default:
			*top = stats.NewTop()
		}
	}
	if session.ByTime == nil && session.ByBytes == nil {
		return spec.Error("ERR METRICS no valid metrics passed. Supported: CPU|NET")
	}
	return nil
}

func parseHotkeysOption(session *stats.Hotkeys, option, arg []byte) (err error) {
	var n int64
	switch spec.Word(option) {
	case "COUNT":
		n, err = spec.IntBetween(arg, 1, 64, "ERR COUNT must be between 1 and 64")
		session.Shown = int(n)
	case "DURATION":
		n, err = spec.IntBetween(arg, 1, 1_000_000, "ERR DURATION must be between 1 and 1000000")
		session.Limit = time.Duration(n) * time.Second
	case "SAMPLE":
		session.SampleRatio, err = spec.IntBetween(arg, 1, math.MaxInt32, "ERR SAMPLE ratio must be positive")
	case "SLOTS":
		err = spec.Error("ERR SLOTS parameter cannot be used in non-cluster mode")
	default:
		err = spec.ErrSyntax
	}
	return err
}

func stopHotkeys(c *engine.ServerCall) error {
	if recorder := &c.Engine().Stats; recorder.Hotkeys.IsActive() {
		recorder.StopHotkeys()
		c.Out.OK()
	} else {
		c.Out.Null()
	}
	return nil
}

func resetHotkeys(c *engine.ServerCall) error {
	recorder := &c.Engine().Stats
	if recorder.Hotkeys.IsActive() {
		return spec.Error("ERR hotkey tracking session in progress, stop tracking first")
	}
	recorder.Hotkeys = nil
	c.Out.OK()
	return nil
}

func getHotkeys(c *engine.ServerCall) error {
	recorder := &c.Engine().Stats
	session := recorder.Hotkeys
	w := c.Out
	if session == nil {
		w.Null()
		return nil
	}
	usage := recorder.HotkeysUsage()
	w.Array(1)
	start := w.Mark()
	pairs := writeHotkeysTotals(w, session, usage)
	if session.ByTime != nil {
		w.IntField("total-cpu-time-user-ms", usage.User.Milliseconds())
		w.IntField("total-cpu-time-sys-ms", usage.System.Milliseconds())
		pairs += 2
	}
	if session.ByBytes != nil {
		w.IntField("total-net-bytes", session.SampledBytes)
		pairs++
	}
	pairs += writeHeaviest(w, "by-cpu-time-us", session.ByTime, session.Shown, int64(time.Microsecond))
	pairs += writeHeaviest(w, "by-net-bytes", session.ByBytes, session.Shown, 1)
	w.InsertMap(start, pairs)
	return nil
}

func writeHotkeysTotals(w *resp.Writer, session *stats.Hotkeys, usage stats.Usage) (pairs int) {
	const lastSlot = 16383
	w.BulkString("tracking-active")
	w.Flag(session.IsActive())
	w.IntField("sample-ratio", session.SampleRatio)
	w.BulkString("selected-slots")
	w.Array(1)
	w.Array(2)
	w.Int(0)
	w.Int(lastSlot)
	w.IntField("all-commands-all-slots-us", session.Time.Microseconds())
	w.IntField("net-bytes-all-commands-all-slots", session.Bytes)
	w.IntField("collection-start-time-unix-ms", session.StartedMs)
	w.IntField("collection-duration-ms", usage.Elapsed.Milliseconds())
	return 7
}

// writeHeaviest rounds weights up to a unit. It writes nothing for a metric that was not asked for.
func writeHeaviest(w *resp.Writer, field string, top *stats.Top, count int, unit int64) (pairs int) {
	if top == nil {
		return 0
	}
	keys := top.Heaviest(count)
	w.BulkString(field)
	w.Array(2 * len(keys))
	for _, key := range keys {
		w.Bulk(key.Name)
		w.Int((key.Weight + unit - 1) / unit)
	}
	return 1
}

func hotkeysFields(c *engine.ServerCall, f *fields) {
	if session := c.Engine().Stats.Hotkeys; session != nil {
		f.flag("hotkeys-tracking-active", session.IsActive())
	}
}
