//go:build linux

package main

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

	"github.com/cairn/cairn/test/harness"
)

func syncMemorySuites() []suite {
	return []suite{
		{name: "resync", title: "Peak resident memory of a replica that has the data and takes a full sync, under maxmemory 400mb",
			goal: goal{ceiling: 1.15*resyncLimit/1e6 + 40}, unpinned: true, rows: []row{
				{"2.4 M strings of 80 bytes", resync(fill{2_400_000, "SET key:{k} {x80}"})},
				{"3,000 strings of 100 kB", resync(fill{3000, "SET key:{k} {x100000}"})},
			}},
		{name: "sparse", title: "Four strings of 512 MB with one bit set in each", goal: goal{floor: 1}, rows: []row{{"SETBIT k 4294967295 1", sparseBitmaps}}},
	}
}

const resyncLimit = 400 << 20

func (t *trial) peakResident() (float64, error) {
	return harness.MemoryField(t.server.Pid(), "status", "VmHWM")
}

// resync lets a replica that has all the data write a key of its own, so that it cannot continue.
func resync(data fill) func(*trial) error {
	return func(t *trial) error {
		replica := *t
		limited := slices.Concat(replicating, []string{"--maxmemory", strconv.Itoa(resyncLimit)})
		err := errors.Join(t.start(replicating, data), replica.start(limited))
		if err == nil {
			err = t.syncTwice(&replica)
		}
		return errors.Join(err, replica.cleanUp())
	}
}

func (t *trial) syncTwice(replica *trial) error {
	if err := errors.Join(t.attach(replica), replica.do("REPLICAOF", "NO", "ONE"), replica.do("SET", "own", "1")); err != nil {
		return err
	}
	elapsed, err1 := timed(func() error { return t.attach(replica) })
	peak, err2 := replica.peakResident()
	used, err3 := replica.control.InfoInt("memory", "used_memory")
	syncs, err4 := t.control.InfoInt("stats", "sync_full")
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	if syncs != 2 {
		return fmt.Errorf("there were %d full syncs", syncs)
	}
	t.report(peak/1e6, megabytes, note{"MB of used_memory afterwards", float64(used) / 1e6}, note{"ms", inMilliseconds(elapsed)})
	return nil
}

// sparseBitmaps reports what the strings are counted as, and what they then cost.
func sparseBitmaps(t *trial) error {
	// The peers keep no log, so that they start from their snapshot as Cairn does. All write an RDB file.
	if err := t.start([]string{"--save", "3600 1", "--dbfilename", "dump.rdb", "--repl-diskless-sync-delay", "0"}); err != nil {
		return err
	}
	for key := range t.scaled(4) {
		if err := t.do("SETBIT", strconv.Itoa(key), "4294967295", "1"); err != nil {
			return err
		}
	}
	used, err1 := t.control.InfoInt("memory", "used_memory")
	err2 := t.do("SAVE")
	disk, err3 := t.diskUse()
	t.control.Close()
	t.server.Kill()
	restart, err4 := timed(t.launch)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	peak, err1 := t.peakResident()
	sent, err2 := t.fullSyncSize()
	t.samples = append(t.samples,
		sample{name: "used_memory", value: float64(used) / 1e6, unit: megabytes, notes: []note{{"MB on the disk after SAVE", disk / 1e6}, {"MB of a full sync", sent / 1e6}}},
		sample{name: "peak memory of a restart", value: peak / 1e6, unit: megabytes},
		sample{name: "restart", value: inMilliseconds(restart), unit: milliseconds},
	)
	return errors.Join(err1, err2)
}

// fullSyncSize asks for a full sync, and reads no more than its length.
func (t *trial) fullSyncSize() (size float64, err error) {
	conn, err := net.Dial("tcp", t.server.Addr())
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if _, err := fmt.Fprint(conn, "SYNC\r\n"); err != nil {
		return 0, err
	}
	var header string // after any empty lines
	if _, err := fmt.Fscan(conn, &header); err != nil {
		return 0, err
	}
	return strconv.ParseFloat(header[1:], 64)
}
