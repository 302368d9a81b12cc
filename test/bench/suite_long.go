//go:build linux

package main

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// offeredRate, in commands per second, is one that every server can keep up with.
const offeredRate = 100_000

func longSuites() []suite {
	return []suite{
		{name: "sustained", title: "Sustained SET with appendfsync always, automatic snapshots and rewrites: 1 M keys, pipeline 24",
			goal: goal{floor: 2}, long: true, rows: []row{sustainedRow("throughput", 0)}},
		{name: "sustained-latency", title: "The same writes, offered at 100,000 a second",
			goal: goal{floor: 1}, long: true, rows: []row{sustainedRow("p99.9 latency", offeredRate)}},
		{name: "large", title: "Cost per command or key at 30 M keys, over that at 3 M", goal: goal{ceiling: 1.5}, long: true,
			rows: []row{{"30 M keys", largeData}}},
	}
}

// sustainedRow also reports the peaks of memory and disk use in each half of the run, which should be alike.
func sustainedRow(name string, rate int) row {
	return row{name, func(t *trial) error {
		if err := t.start([]string{"--appendonly", "yes", "--appendfsync", "always"}, stringKeys...); err != nil {
			return err
		}
		g, err := t.generator(workload{data: stringKeys, script: stringKeys[0].script, pipeline: 24})
		if err != nil {
			return err
		}
		defer g.close()
		if rate > 0 {
			g.interval = time.Second * time.Duration(g.perBatch) / time.Duration(rate)
		}
		var notes []note
		elapsed, err := timed(func() error {
			return g.during(func() (err error) {
				for _, half := range []string{"first half", "second half"} {
					memory, disk, watchErr := t.peaks(t.sustain / 2)
					notes = append(notes, note{"Resident MB, " + half, memory / 1e6}, note{"Disk MB, " + half, disk / 1e6})
					err = errors.Join(err, watchErr)
				}
				return err
			})
		})
		if err != nil {
			return err
		}
		t.rowName = fmt.Sprintf("%s over %v", name, t.sustain)
		if rate == 0 {
			t.report(float64(g.commands)/elapsed.Seconds()/1e3, thousandsPerSecond, notes...)
			return nil
		}
		slices.Sort(g.latencies)
		t.report(inMilliseconds(g.latencies[len(g.latencies)*999/1000]), milliseconds, notes...)
		return nil
	}}
}

func (t *trial) peaks(period time.Duration) (memory, disk float64, err error) {
	for start := time.Now(); err == nil && time.Since(start) < period; time.Sleep(500 * time.Millisecond) {
		resident, err1 := t.resident()
		used, err2 := t.diskUse()
		memory, disk, err = max(memory, resident), max(disk, used), errors.Join(err1, err2)
	}
	return memory, disk, err
}

func largeData(t *trial) error {
	small, err1 := t.costs(3 * million)
	large, err2 := t.costs(30 * million)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	for i := range small {
		t.rowName = small[i].name
		t.report(large[i].value/small[i].value, times, note{"At 3 M", small[i].value}, note{"At 30 M", large[i].value})
	}
	return nil
}

func (t *trial) costs(keys int) ([]note, error) {
	data := fill{keys, stringKeys[0].script}
	if err := t.start(snapshotsOnly); err != nil {
		return nil, err
	}
	size, err1 := t.bytesPerItem(data)
	gets, _, err2 := t.throughput(workload{keys: keys, script: "GET key:{k}", pipeline: 24})
	sets, _, err3 := t.throughput(workload{keys: keys, script: data.script, pipeline: 24})
	if err := errors.Join(err1, err2, err3, t.do("SAVE")); err != nil {
		return nil, err
	}
	elapsed, err := t.restart()
	return []note{
		{"ns per GET", 1e9 / gets}, {"ns per SET", 1e9 / sets}, {"bytes per key", size},
		{"ns per key to restart, on one core", float64(elapsed) / float64(t.scaled(keys))},
	}, err
}
