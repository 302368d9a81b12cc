//go:build linux

package main

import (
	"errors"
	"fmt"
	"strconv"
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
			stallRow("XTRIM big MAXLEN 1000", []fill{{million, "XADD big * event {k}"}}),
			stallRow("ZREMRANGEBYRANK big 0 499999", leaderboard),
			stallRow("ZRANGESTORE result big 0 -1", leaderboard),
			stallRow("SINTERSTORE result big other", twoSets),
			stallRow("SUNIONSTORE result big other", twoSets),
			stallRow("ZUNIONSTORE result 2 big other", twoRankings),
			stallRow("SORT big ALPHA STORE result", bigList),
		}},
		{name: "long-writes", title: title + "beside a write of 1 M elements", goal: goal{ceiling: 10}, unpinned: true, varied: true, rows: []row{
			stallRow("RESTORE copy 0 {p}", bigHash),
			stallRow("LREM big 0 event:{k}", bigList),
			stallRow("LREM big 0 state:{k}", []fill{{million, "RPUSH big state:{r7}"}}),
			stallRow("GEOSEARCHSTORE result big FROMLONLAT 13.5 52.5 BYRADIUS 90 km", []fill{{million, "GEOADD big 13.{d5} 52.{d5} place:{k}"}}),
			stallRowBeside("SUNIONSTORE result big other", "SADD big new:{k}", twoSets),
			stallRowBeside("ZUNIONSTORE result 2 big other", "ZINCRBY other 1 player:{k}", twoRankings),
			stallRowBeside("SORT big ALPHA STORE result", "RPUSH big new:{k}", bigList),
			stallRowBeside("LREM big 0 event:{k}", "RPUSH big new:{k}", bigList),
		}},
		{name: "long-moves", title: title + "beside a write that the peers lack", goal: goal{ceiling: 10}, unpinned: true, varied: true,
			contenders: func(all []contender) []contender { return without("Redis")(without("Valkey")(all)) },
			rows:       []row{stallRow("LMOVEM big other LEFT RIGHT COUNT 900000 BULK", bigList)}},
	}
}

// probe sends a command about a thousand times a second, until stop returns the longest that one took.
func (t *trial) probe(command string) (stop func() (time.Duration, error), err error) {
	prober, err := harness.Dial(t.server.Addr())
	if err != nil {
		return nil, err
	}
	if _, err := prober.Must("PING"); err != nil {
		return nil, errors.Join(err, prober.Close())
	}
	var (
		done    atomic.Bool
		longest time.Duration
		ended   = make(chan error)
	)
	go func() {
		defer prober.Close()
		var err error
		for round := 0; err == nil && !done.Load(); round++ {
			args := strings.Fields(strings.ReplaceAll(command, "{k}", strconv.Itoa(round)))
			start := time.Now()
			_, err = prober.Must(args...)
			longest = max(longest, time.Since(start))
			time.Sleep(500 * time.Microsecond)
		}
		ended <- err
	}()
	return func() (time.Duration, error) {
		done.Store(true)
		err := <-ended
		return longest, err
	}, nil
}

// reportStall reports the longest GET while the job runs and shortly after.
func (t *trial) reportStall(job func() error) error {
	stop, err := t.probe("GET unrelated")
	if err != nil {
		return err
	}
	elapsed, err1 := timed(job)
	time.Sleep(200 * time.Millisecond) // work that was put off counts too
	longest, err2 := stop()
	t.report(inMilliseconds(longest), milliseconds, note{"ms for the work", inMilliseconds(elapsed)})
	return errors.Join(err1, err2)
}

func stallRow(command string, data []fill) row { return stallRowBeside(command, "", data) }

// stallRowBeside has another client send write again and again, unless that is empty.
func stallRowBeside(command, write string, data []fill) row {
	name := command
	if write != "" {
		name += ", during " + strings.Fields(write)[0]
	}
	return row{name, func(t *trial) error {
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
		measure := func() error {
			return t.reportStall(func() error {
				var seen counter
				_, err := t.control.Write(request)
				for err == nil && seen.replies == 0 {
					err = seen.readFrom(t.control, buffer)
				}
				return err
			})
		}
		if write == "" {
			return measure()
		}
		stop, err := t.probe(write)
		if err != nil {
			return err
		}
		err1 := measure()
		_, err2 := stop()
		return errors.Join(err1, err2)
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
