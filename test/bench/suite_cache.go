//go:build linux

package main

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/cairn/cairn/test/harness"
)

func cacheSuites() []suite {
	return []suite{
		{name: "idle", title: "Resident memory per idle connection", goal: goal{ceiling: 20},
			rows: []row{{"10,000 connections", idleConnections}}},
		{name: "churn", title: "Peak resident memory over maxmemory, as the size of values changes", goal: goal{ceiling: 1.25}, long: true,
			contenders: without("Redis"), // 8.8 refuses some of these writes with OOM, though it could evict
			rows:       []row{{"maxmemory 1gb, allkeys-lru", churn}}},
		{name: "zipf", title: "Hit rate in 128 MB of resident memory: 5 M keys, Zipf 0.99, 200-byte values", goal: goal{floor: 1}, long: true,
			rows: []row{hitRateRow("allkeys-lru"), hitRateRow("allkeys-lfu")}},
	}
}

func idleConnections(t *trial) error {
	if err := t.start(append(logging("everysec"), "--maxclients", "10100")); err != nil {
		return err
	}
	count := t.scaled(10_000)
	var conns []*harness.Conn
	grown, err := t.growth(func() error {
		for range count {
			conn, err := harness.Dial(t.server.Addr())
			if err != nil {
				return err
			}
			conns = append(conns, conn)
			if _, err := conn.Must("GET", "key"); err != nil {
				return err
			}
		}
		time.Sleep(3 * time.Second) // the peers shrink a client's buffers after two idle seconds
		return nil
	})
	for _, conn := range conns {
		conn.Close()
	}
	t.report(grown/float64(count)/1e3, kilobytes)
	return err
}

// evicting leaves Cairn its default snapshots, which bound its log.
func (t *trial) evicting(limit int, policy string) []string {
	directives := []string{"--appendonly", "no", "--maxmemory", strconv.Itoa(limit), "--maxmemory-policy", policy}
	if !t.contender.isCairn() {
		directives = append(directives, "--save", "")
	}
	return directives
}

// churn fills the cache anew with each size of value.
func churn(t *trial) error {
	const limit = 1 << 30
	var data []fill
	for _, size := range []int{200, 5000, 900} {
		data = append(data, fill{limit / size * 5 / 4, fmt.Sprintf("SET size%d:{k} {x%[1]d}", size)})
	}
	if err := t.start(t.evicting(t.scaled(limit), "allkeys-lru"), data...); err != nil {
		return err
	}
	peak, err1 := harness.MemoryField(t.server.Pid(), "status", "VmHWM")
	keys, err2 := t.keyCount()
	t.report(peak/float64(t.scaled(limit)), times, note{"Thousands of keys kept", float64(keys) / 1e3})
	return errors.Join(err1, err2)
}

// hitRateRow first learns how far each server's resident memory lies from its limit, and corrects the limit by that.
func hitRateRow(policy string) row {
	return row{policy, func(t *trial) error {
		const keys = 5 * million
		lookUp := fill{keys, "SET key:{z} {x200} NX GET"} // a read that stores the value on a miss
		budget := t.scaled(128 * million)
		if err := t.start(t.evicting(budget, policy), lookUp); err != nil {
			return err
		}
		resident, err := t.resident()
		if err != nil {
			return err
		}
		if err := t.start(t.evicting(max(budget/2, 2*budget-int(resident)), policy), lookUp); err != nil {
			return err
		}
		seen, err1 := t.fillCounting(lookUp)
		resident, err2 := t.resident()
		t.report(100-100*float64(seen.nulls)/float64(seen.replies), percent, note{"Resident MB", resident / 1e6})
		return errors.Join(err1, err2)
	}}
}
