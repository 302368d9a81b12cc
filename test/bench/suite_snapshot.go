//go:build linux

package main

import (
	"errors"
	"fmt"
	"time"
)

// mixedKeys returns that many keys, of the five types, in the proportions of a typical cache.
func mixedKeys(count int) []fill {
	return []fill{
		{count * 40 / 100, "SET session:{k} " + sessionJSON + " EX 86400"},
		{count * 25 / 100, "SET counter:{k} {r100000}"},
		{count * 20 / 100, smallHashes[0].script},
		{count * 5 / 100, "RPUSH recent:{k} item:{d6} item:{d6} item:{d6} item:{d6} item:{d6}"},
		{count * 5 / 100, "SADD groups:{k} {d4} {d4} {d4} {d4} {d4}"},
		{count * 5 / 100, "ZADD scores:{k} {d3} {x8} {d3} {x8} {d3} {x8} {d3} {x8}"},
	}
}

func snapshotSuites() []suite {
	return []suite{
		{name: "restart", title: "Restart from a snapshot, on both cores", goal: goal{mean: 4}, unpinned: true, varied: true,
			rows: []row{{"2.4 M mixed keys", restartFromSnapshot}}},
		{name: "replay", title: "Restart from the log alone, on both cores", goal: goal{mean: 4}, unpinned: true, varied: true,
			rows: []row{{"2.4 M mixed keys", restartFromLog}}},
		{name: "incremental", title: "A snapshot after 1% of the keys have changed", goal: goal{mean: 20},
			rows: []row{{"2 M mixed keys", incrementalSnapshot}}},
		{name: "snapshot-memory", title: "Extra memory during a full snapshot under writes, a forked child's included", goal: goal{mean: 5},
			rows: []row{{"2 M mixed keys, SET at pipeline 16", snapshotMemory}}},
	}
}

// restart stops the server, and times its start until it serves all of its keys again.
func (t *trial) restart() (time.Duration, error) {
	before, err := t.keyCount()
	if err := errors.Join(err, t.control.Close(), t.server.Stop()); err != nil {
		return 0, err
	}
	elapsed, err := timed(t.launch)
	if err != nil {
		return 0, err
	}
	after, err := t.keyCount()
	if err == nil && after != before {
		err = fmt.Errorf("%d keys came back of %d", after, before)
	}
	return elapsed, err
}

func (t *trial) reportRestart() error {
	elapsed, err := t.restart()
	t.report(inMilliseconds(elapsed), milliseconds)
	return err
}

// startSaved starts a server whose snapshot holds all of the data.
func (t *trial) startSaved(data []fill) error {
	if err := t.start(snapshotsOnly, data...); err != nil {
		return err
	}
	return t.do("SAVE")
}

func restartFromSnapshot(t *trial) error {
	if err := t.startSaved(mixedKeys(2_400_000)); err != nil {
		return err
	}
	return t.reportRestart()
}

func restartFromLog(t *trial) error {
	if err := t.start(logging("everysec"), mixedKeys(2_400_000)...); err != nil {
		return err
	}
	return t.reportRestart()
}

// incrementalSnapshot times SAVE, which spares the peers their fork.
func incrementalSnapshot(t *trial) error {
	if err := t.startSaved(mixedKeys(2 * million)); err != nil {
		return err
	}
	if err := t.fill(mixedKeys(2 * million / 100)...); err != nil {
		return err
	}
	elapsed, err := timed(func() error { return t.do("SAVE") })
	t.report(inMilliseconds(elapsed), milliseconds)
	return err
}

// backgroundSave takes a snapshot, and calls watch until it is done.
func (t *trial) backgroundSave(watch func() error) error {
	if err := t.do("BGSAVE"); err != nil {
		return err
	}
	for {
		info, err := t.control.Info("persistence")
		if err := errors.Join(err, watch()); err != nil {
			return err
		}
		if status := info["rdb_last_bgsave_status"]; status != "ok" {
			return fmt.Errorf("the snapshot's status is %q", status)
		}
		if info["rdb_bgsave_in_progress"] == "0" {
			return nil
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// snapshotMemory compares the peak during the first snapshot with the memory under the same writes just before it.
func snapshotMemory(t *trial) error {
	data := mixedKeys(2 * million)
	if err := t.start(logging("everysec"), data...); err != nil {
		return err
	}
	g, err := t.generator(workload{data: data, script: data[0].script, pipeline: 16})
	if err != nil {
		return err
	}
	defer g.close()
	return g.during(func() error {
		time.Sleep(t.duration)
		before, err := t.footprint()
		if err != nil {
			return err
		}
		peak := before + 4096 // one page, so that a ratio exists
		elapsed, err := timed(func() error {
			return t.backgroundSave(func() error {
				now, err := t.footprint()
				peak = max(peak, now)
				return err
			})
		})
		t.report((peak-before)/1e6, megabytes, note{"MB before", before / 1e6}, note{"Seconds", elapsed.Seconds()})
		return err
	})
}
