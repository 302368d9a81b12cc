//go:build linux

package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/test/harness"
)

func crowdSuites() []suite {
	readers := scene{blocked: 1000, crowds: []crowd{{1000, "XREADGROUP GROUP workers w{k} COUNT 1 BLOCK 0 STREAMS jobs other > >", 0}},
		data: []fill{{1, "XGROUP CREATE other workers $ MKSTREAM"}, {5000, "XADD other 1-1{k} f v ; XREADGROUP GROUP workers me STREAMS other >"}}}
	poppers := scene{blocked: 1000, crowds: []crowd{{500, "BLPOP list zset 0", 0}, {500, "BZPOPMIN zset list 0", 0}}}
	inTransaction := func(script string) fill { return fill{1, "MULTI" + strings.Repeat(" ; "+script, 2500) + " ; EXEC"} }
	return []suite{bystanderSuite(), {
		name: "crowds", title: "The server's CPU time for work beside very many of something else",
		goal: goal{floor: 1}, contenders: without("Valkey"), rows: []row{
			workBeside("5,000 XACK beside 1,000 XREADGROUP", readers, fill{5000, "XACK other workers 1-1{k}"}),
			workBeside("a MULTI of 5,000 XADD beside 1,000 XREADGROUP", readers, inTransaction("XADD jobs * f v ; XADD other * f v")),
			workBeside("1,000 XADD, each for one of 1,000 XREADGROUP", readers, fill{1000, "XADD jobs * f v"}),
			workBeside("a MULTI of 5,000 RPUSH and ZADD beside 1,000 BLPOP and BZPOPMIN", poppers, inTransaction("RPUSH list v ; ZADD zset 1 {x9}")),
			listenerRow("20,000 patterns such as news.7.*", 20_000, "PSUBSCRIBE", "news.%d.*", "PUBLISH news.x{k}.today hello"),
			listenerRow("20,000 patterns such as *.7.*", 20_000, "PSUBSCRIBE", "*.%d.*", "PUBLISH news.x{k}.today hello"),
			listenerRow("5,000 tracking prefixes", 5000, "CLIENT TRACKING ON BCAST", "PREFIX user:%d:", "SET user:{k}:name v"),
			evictionRow("3 M keys without a deadline", 1, 3*million),
			evictionRow("1,000 databases", 1000, 300_000),
		},
	}, {
		name: "reclaim", title: "Time until what has fallen due is gone, beside 2 M keys with later deadlines",
		goal: goal{floor: 1}, contenders: without("Valkey"), rows: []row{
			reclaimRow("300,000 fields of one hash", "hash", 300_000),
			reclaimRow("300,000 fields of 30,000 hashes", "hash:{k/10}", 300_000),
			reclaimRow("1,000 fields of 1,000 hashes", "hash:{k}", 1000),
		},
	}, {
		name: "slowlog", title: "Slow commands that SLOWLOG has, after 5,000 cheap calls of the same command",
		goal: goal{floor: 1}, contenders: without("Valkey"), rows: []row{{"ten ZPOPMIN z 100000", slowPops}},
	}}
}

// reportCPU reports the server's CPU time during a job, as a part of the row if that is named.
func (t *trial) reportCPU(part string, job func() error) error {
	spent, err := t.cpuOf(job)
	t.samples = append(t.samples, sample{name: t.rowName + part, value: inMilliseconds(spent), unit: milliseconds})
	return err
}

func workBeside(name string, s scene, work fill) row {
	return row{name, func(t *trial) error {
		disperse, err := t.stage(s)
		defer disperse()
		if err != nil {
			return err
		}
		return t.reportCPU("", func() error { return errors.Join(t.fill(work), t.do("PING")) })
	}}
}

// listenerRow has one client listen to many names with one command, and another work beside it.
func listenerRow(name string, count int, command, each, work string) row {
	return row{name, func(t *trial) error {
		if err := t.start(logging("everysec")); err != nil {
			return err
		}
		words := []string{"HELLO 3 ;", command}
		for i := range count {
			words = append(words, fmt.Sprintf(each, i))
		}
		listener := crowd{1, strings.Join(words, " "), 2}
		if command == "PSUBSCRIBE" {
			listener.answers = 1 + count
		}
		var disperse func()
		err := t.reportCPU(": registering", func() (err error) {
			disperse, err = t.gather(listener)
			return err
		})
		defer disperse()
		verb, _, _ := strings.Cut(work, " ")
		return errors.Join(err, t.reportCPU(": 2,000 "+verb, func() error { return t.fill(fill{2000, work}) }))
	}}
}

func evictionRow(name string, databases, keys int) row {
	return row{"5,000 evicting SETs beside " + name, func(t *trial) error {
		inTurn := fmt.Sprintf("SELECT {r%d} ; ", databases)
		writes := fill{5000, inTurn + "SET {x12} {x1000} EX {d5}"}
		lasting := fill{keys / 10, inTurn + "MSET" + strings.Repeat(" {k}:{x5} v", 10)}
		err := t.start(append(logging("everysec"), "--databases", strconv.Itoa(databases)), lasting, writes, writes)
		if err != nil {
			return err
		}
		used, err1 := t.control.InfoInt("memory", "used_memory")
		spared, err2 := t.control.InfoInt("memory", "mem_not_counted_for_evict")
		// That leaves about half of the keys with deadlines.
		err = errors.Join(err1, err2, t.do("CONFIG", "SET", "maxmemory-policy", "volatile-lru", "maxmemory", fmt.Sprint(used-spared-5*million)))
		for _, policy := range []string{"volatile-lru", "volatile-lfu", "volatile-ttl", "volatile-random"} {
			err = errors.Join(err, t.do("CONFIG", "SET", "maxmemory-policy", policy), t.fill(writes), t.do("CONFIG", "RESETSTAT"))
			err = errors.Join(err, t.reportCPU(", "+policy, func() error { return t.fill(writes) }))
			if evicted, _ := t.control.InfoInt("stats", "evicted_keys"); err == nil && evicted < int64(t.scaled(2500)) {
				err = fmt.Errorf("only %d keys were evicted", evicted)
			}
		}
		return err
	}}
}

func reclaimRow(name, key string, fields int) row {
	return row{name, func(t *trial) error {
		if err := t.start(logging("everysec"), fill{2 * million, "SET key:{k} v EX {d4}"}); err != nil {
			return err
		}
		loading, err := timed(func() error { return t.fill(fill{fields, "HSET " + key + " f{k} v"}) })
		deadline := time.Now().Add(3*loading + time.Second)
		err = errors.Join(err, t.fill(fill{fields, fmt.Sprintf("HPEXPIREAT %s %d FIELDS 1 f{k}", key, deadline.UnixMilli())}))
		time.Sleep(time.Until(deadline))
		for gone := int64(0); err == nil && gone < int64(t.scaled(fields)); time.Sleep(10 * time.Millisecond) {
			gone, err = t.control.InfoInt("stats", "expired_subkeys")
			if time.Since(deadline) > harness.Patience {
				err = fmt.Errorf("only %d fields have gone", gone)
			}
		}
		t.report(inMilliseconds(time.Since(deadline)), milliseconds)
		return err
	}}
}

func slowPops(t *trial) error {
	err := t.start(append(logging("everysec"), "--slowlog-log-slower-than", "1000"), fill{million + 5000, "ZADD z {k} m{k}"}, fill{5000, "ZPOPMIN z"})
	if err != nil {
		return err
	}
	err = errors.Join(t.do("SLOWLOG", "RESET"), t.fill(fill{10, "ZPOPMIN z 100000"}))
	logged, lastErr := t.control.Must("SLOWLOG", "LEN")
	t.report(100*float64(logged.Int)/float64(t.scaled(10)), percent)
	return errors.Join(err, lastErr)
}
