//go:build linux

package main

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/test/harness"
)

func stallSuites() []suite {
	twoSets := []fill{{million, "SADD big member:{k} ; SADD other member:{r2000000}"}}
	twoRankings := []fill{{million / 2, "ZADD big {r1000000} player:{k} ; ZADD other {r1000000} player:{r1000000}"}}
	bigList := []fill{{million, "RPUSH big event:{k}"}}
	const title = "The longest wait of an unrelated GET, on both cores, "
	return []suite{
		{name: "stalls", title: title + "beside a reply of 1 M elements", goal: goal{mean: 10, ceiling: 10}, unpinned: true, varied: true, rows: []row{
			stallRow("SMEMBERS big", bigSet),
			stallRow("HGETALL big", bigHash),
			stallRow("LRANGE big 0 -1", bigList),
			stallRow("ZRANGE big 0 -1 WITHSCORES", leaderboard),
			stallRow("KEYS *", stringKeys),
			stallRow("DUMP big", bigHash),
			stallRow("SUNION big other", twoSets),
		}},
		{name: "upkeep", title: title + "beside other work on 1 M elements", goal: goal{ceiling: 10}, unpinned: true, varied: true, rows: []row{
			stallRow("SINTER big other", twoSets),
			stallRow("SDIFF big other", twoSets),
			stallRow("DEL big", leaderboard),
			stallRow("FLUSHALL", stringKeys),
			{"keys expiring together", stallOfExpiry},
			{"table growth", stallOfGrowth},
			{"snapshot of a big key that is being written", stallOfSnapshot},
		}},
		{name: "bulk", title: title + "beside other commands on 1 M elements", goal: goal{floor: 1}, unpinned: true, varied: true, rows: []row{
			stallRow("SINTERCARD 2 big other", twoSets),
			stallRow("ZUNION 2 big other", twoRankings),
			stallRow("SORT big ALPHA", bigList),
			stallRow("COPY big copy", leaderboard),
			stallRow("LTRIM big 400000 599999", bigList),
			stallRow("LREM big 0 event:{k}", bigList),
			stallRow("XTRIM big MAXLEN 1000", []fill{{million, "XADD big * event {k}"}}),
			stallRow("ZREMRANGEBYRANK big 0 499999", leaderboard),
			stallRow("ZRANGESTORE result big 0 -1", leaderboard),
			stallRow("SINTERSTORE result big other", twoSets),
			stallRow("SUNIONSTORE result big other", twoSets),
			stallRow("ZUNIONSTORE result 2 big other", twoRankings),
			stallRow("SORT big ALPHA STORE result", bigList),
			stallRow("RESTORE copy 0 {p}", bigHash),
		}},
	}
}

// reportStall reports the longest GET, of about a thousand a second, while the job runs and shortly after.
func (t *trial) reportStall(job func() error) error {
	prober, err := harness.Dial(t.server.Addr())
	if err != nil {
		return err
	}
	defer prober.Close()
	if _, err := prober.Must("PING"); err != nil {
		return err
	}
	var (
		done    atomic.Bool
		longest time.Duration
		ended   = make(chan error)
	)
	go func() {
		var err error
		for ; err == nil && !done.Load(); time.Sleep(500 * time.Microsecond) {
			start := time.Now()
			_, err = prober.Must("GET", "unrelated")
			longest = max(longest, time.Since(start))
		}
		ended <- err
	}()
	elapsed, err := timed(job)
	time.Sleep(200 * time.Millisecond) // work that was put off counts too
	done.Store(true)
	err = errors.Join(err, <-ended)
	t.report(inMilliseconds(longest), milliseconds, note{"ms for the work", inMilliseconds(elapsed)})
	return err
}

func stallRow(command string, data []fill) row {
	return row{command, func(t *trial) error {
		if err := t.start(logging("everysec"), data...); err != nil {
			return err
		}
		if strings.Contains(command, "{p}") {
			if err := t.keepPayload("big"); err != nil {
				return err
			}
		}
		request := t.newScript(command, 1).render(nil, 0)
		buffer := make([]byte, 256<<10)
		return t.reportStall(func() error {
			var seen counter
			_, err := t.control.Write(request)
			for err == nil && seen.replies == 0 {
				err = seen.readFrom(t.control, buffer)
			}
			return err
		})
	}}
}

func stallOfExpiry(t *trial) error {
	if err := t.start(logging("everysec")); err != nil {
		return err
	}
	loading, err := timed(func() error { return t.fill(stringKeys...) })
	deadline := time.Now().Add(2*loading + time.Second)
	if err := errors.Join(err, t.fill(fill{million, fmt.Sprint("PEXPIREAT key:{k} ", deadline.UnixMilli())})); err != nil {
		return err
	}
	if time.Until(deadline) < 50*time.Millisecond {
		return errors.New("the deadline came before every key had it")
	}
	time.Sleep(time.Until(deadline) - 10*time.Millisecond)
	return t.reportStall(func() error {
		for ; time.Since(deadline) < harness.Patience; time.Sleep(10 * time.Millisecond) {
			if left, err := t.keyCount(); err != nil || left == 0 {
				return err
			}
		}
		return errors.New("expired keys are left")
	})
}

func stallOfGrowth(t *trial) error {
	if err := t.start(logging("everysec")); err != nil {
		return err
	}
	return t.reportStall(func() error { return t.fill(fill{million, stringKeys[0].script + " ; " + bigSet[0].script}) })
}

func stallOfSnapshot(t *trial) error {
	if err := t.start(logging("everysec"), bigHash...); err != nil {
		return err
	}
	g, err := t.generator(workload{data: bigHash, script: bigHash[0].script, clients: 4, pipeline: 1})
	if err != nil {
		return err
	}
	defer g.close()
	return g.during(func() error {
		return t.reportStall(func() error { return t.backgroundSave(func() error { return nil }) })
	})
}
