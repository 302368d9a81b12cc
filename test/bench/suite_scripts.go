//go:build linux

package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/test/harness"
)

const (
	scriptsMaxMemory = 100 << 20
	// keepingParts makes 400 strings of 500 kB, and keeps a part of each.
	keepingParts = "local kept, tail = {}, ('x'):rep(5e5) for i = 1, 400 do local big = i .. tail kept[i] = %s end return #kept"
	// spinning takes a few tenths of a second.
	spinning = "local x = 0 for i = 1, 3e7 do x = x + i % 7 end return x"
)

func scriptSuites() []suite {
	return []suite{
		computingSuite(),
		{name: "script-memory", title: "Peak resident memory of scripts, under maxmemory 100mb",
			goal: goal{ceiling: (1.15*scriptsMaxMemory + 40e6) / 1e6}, rows: []row{
				scriptMemoryRow("300 scripts of 150 kB by EVAL", 300, func(n int) []string {
					return []string{"EVAL", longScript(n, 150_000), "0"}
				}),
				scriptMemoryRow("300 scripts of 150 kB by SCRIPT LOAD", 300, func(n int) []string {
					return []string{"SCRIPT", "LOAD", longScript(n, 150_000)}
				}),
				scriptMemoryRow("30 libraries of 150 kB", 30, func(n int) []string {
					const library = "#!lua name=lib%d\nredis.register_function('f%[1]d', function(KEYS, ARGV)\n%s\nend)"
					return []string{"FUNCTION", "LOAD", fmt.Sprintf(library, n, longScript(n, 150_000))}
				}),
				scriptMemoryRow("one script of 4 MB", 1, func(n int) []string {
					return []string{"EVAL", longScript(n, 4e6), "0"}
				}),
				oneScriptRow("substrings of 200 MB", fmt.Sprintf(keepingParts, "big:sub(1, 40)")),
				oneScriptRow("JSON fields of 200 MB", fmt.Sprintf(keepingParts, `cjson.decode('{"id":"n' .. i .. '","rest":"' .. big .. '"}').id`)),
				oneScriptRow("100,000 abandoned coroutines",
					"for i = 1, 1e5 do coroutine.wrap(function() local s = i .. ('x'):rep(1e3) coroutine.yield() end)() end"),
			}},
		{name: "script-busy", title: "A script's time past busy-reply-threshold, over its time before", goal: goal{ceiling: 1.1}, rows: []row{
			busyScriptRow("computing", spinning),
			busyScriptRow("calling GET", "for i = 1, 1e6 do redis.call('GET', 'k') end"),
		}},
		{name: "script-wait", title: "Wait for BUSY beside an endless script", goal: goal{floor: 1},
			rows: []row{{"PING, 99th percentile", waitForBusy}}},
	}
}

// longScript differs for each n in all its lines.
func longScript(n, size int) string {
	source := []byte("local x = 0\n")
	for line := 0; len(source) < size; line++ {
		source = fmt.Appendf(source, "if ARGV[1] == 'case %d.%d' then x = x + redis.call('INCRBY', KEYS[1], %[2]d) end\n", n, line)
	}
	return string(source) + "return x"
}

func oneScriptRow(name, source string) row {
	return scriptMemoryRow(name, 1, func(int) []string { return []string{"EVAL", source, "0"} })
}

func scriptMemoryRow(name string, count int, command func(n int) []string) row {
	return row{name, func(t *trial) error {
		if err := t.start(append(logging("everysec"), "--maxmemory", strconv.Itoa(scriptsMaxMemory))); err != nil {
			return err
		}
		for n := range t.scaled(count) {
			if _, err := t.control.Must(command(n)...); err != nil {
				return fmt.Errorf("%.200s", err.Error())
			}
		}
		peak, err1 := harness.MemoryField(t.server.Pid(), "status", "VmHWM")
		used, err2 := t.control.InfoInt("memory", "used_memory")
		t.report(peak/1e6, megabytes, note{"used_memory, MB", float64(used) / 1e6})
		return errors.Join(err1, err2)
	}}
}

// timeScript runs a script under a busy-reply-threshold.
func (t *trial) timeScript(source, threshold string) (time.Duration, error) {
	if err := t.do("CONFIG", "SET", "busy-reply-threshold", threshold); err != nil {
		return 0, err
	}
	started := time.Now()
	err := t.do("EVAL", source, "0")
	return time.Since(started), err
}

func busyScriptRow(name, source string) row {
	return row{name, func(t *trial) error {
		if err := t.start(logging("everysec")); err != nil {
			return err
		}
		alone, err1 := t.timeScript(source, "60000")
		busy, err2 := t.timeScript(source, "1")
		t.report(float64(busy)/float64(alone), times, note{"ms while busy", inMilliseconds(busy)})
		return errors.Join(err1, err2)
	}}
}

func waitForBusy(t *trial) error {
	const pings = 300
	if err := t.start(append(logging("everysec"), "--busy-reply-threshold", "1")); err != nil {
		return err
	}
	runner, err := harness.Dial(t.server.Addr())
	if err != nil {
		return err
	}
	defer runner.Close()
	if err := runner.Send("EVAL", "while true do end", "0"); err != nil {
		return err
	}
	var waits []time.Duration
	for len(waits) < pings {
		time.Sleep(time.Millisecond)
		started := time.Now()
		reply, err := t.control.Do("PING")
		if err != nil {
			return err
		}
		if strings.HasPrefix(reply.String(), "BUSY") {
			waits = append(waits, time.Since(started))
		}
	}
	slices.Sort(waits)
	t.report(inMilliseconds(waits[pings*99/100]), milliseconds, note{"median ms", inMilliseconds(waits[pings/2])})
	return t.do("SCRIPT", "KILL")
}
