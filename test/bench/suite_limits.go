//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/harness"
)

const mebibyte = 1 << 20

func limitSuites() []suite {
	return []suite{{
		name: "limits", title: "Peak resident memory over 1.15 times maxmemory plus 40 MB; without maxmemory, the data's size stands for it",
		// Valkey refuses the writes of two rows.
		goal: goal{ceiling: 1}, contenders: without("Valkey"), rows: []row{
			{"40,000 unread GETs of 10 kB", unreadGets(1)},
			{"the same under maxmemory-clients 10%", unreadGets(1, "--maxmemory-clients", "10%")},
			{"the same spread over 200 clients", unreadGets(200)},
			{"1,000 unread GETs of a changing 1 MB key", unreadGetsOfAChangingKey},
			{"a MONITOR and 10 subscribers that do not read", stalledListeners},
			{"--pipe of ZRANGE and ZADD on 2 M members", pipedRanges},
			{"50 clients set 1 MB values", uploads(1_000_000, 30)},
			{"50 clients set 40 kB values", uploads(40_000, 500)},
			{"collections that churn", churningCollections},
			{"1,000 databases of 30 keys", manyDatabases},
		},
	}}
}

// startLimited starts an evicting cache.
func (t *trial) startLimited(limit int, directives []string, data ...fill) error {
	return t.start(append(t.evicting(limit, "allkeys-lru"), directives...), data...)
}

func (t *trial) usedMemory() (int, error) {
	used, err := t.control.InfoInt("memory", "used_memory")
	return int(used), err
}

// reportPeak gives the server a moment to run what it has been sent.
func (t *trial) reportPeak(limit int) error {
	time.Sleep(time.Second)
	peak, err1 := harness.MemoryField(t.server.Pid(), "status", "VmHWM")
	counted, err2 := t.control.InfoInt("memory", "used_memory_peak")
	evicted, err3 := t.control.InfoInt("stats", "evicted_keys")
	t.report(peak/float64(memory.ResidentBound(int64(limit))), times,
		note{"Peak MB", peak / 1e6}, note{"used_memory_peak MB", float64(counted) / 1e6}, note{"Evicted keys", float64(evicted)})
	return errors.Join(err1, err2, err3)
}

// deafClients never read. A server may close them, so a failed write is no error.
type deafClients []*harness.Conn

func (all *deafClients) add(t *trial, requests []byte) error {
	conn, err := harness.Dial(t.server.Addr())
	if err == nil {
		*all = append(*all, conn)
		_, _ = conn.Write(requests)
	}
	return err
}

func (all *deafClients) close() {
	for _, conn := range *all {
		conn.Close()
	}
}

func (t *trial) renderAll(f fill) (requests []byte) {
	s := t.newScript(f.script, f.count)
	for key := range f.count {
		requests = s.render(requests, key)
	}
	return requests
}

func unreadGets(clients int, directives ...string) func(*trial) error {
	return func(t *trial) error {
		const limit, keys = 200 * mebibyte, 18_000
		if err := t.startLimited(limit, directives, fill{keys, "SET key:{k} {x10000}"}); err != nil {
			return err
		}
		var deaf deafClients
		defer deaf.close()
		// Each client must ask for more than its socket holds.
		requests := t.renderAll(fill{max(40_000/clients, 600), fmt.Sprintf("GET key:{r%d}", t.scaled(keys))})
		for range clients {
			if err := deaf.add(t, requests); err != nil {
				return err
			}
		}
		return t.reportPeak(limit)
	}
}

func unreadGetsOfAChangingKey(t *trial) error {
	const limit = 50 * mebibyte
	var deaf deafClients
	defer deaf.close()
	if err := t.startLimited(limit, []string{"--client-output-buffer-limit", "normal 16mb 0 0"}); err != nil {
		return err
	}
	if err := deaf.add(t, nil); err != nil {
		return err
	}
	for i := range t.scaled(1000) {
		if err := t.do("SET", "key", strings.Repeat(strconv.Itoa(i%10), 1_000_000)); err != nil {
			return err
		}
		_ = deaf[0].Send("GET", "key") // it may have been closed
	}
	return t.reportPeak(limit)
}

func stalledListeners(t *trial) error {
	const limit = 200 * mebibyte
	if err := t.startLimited(limit, nil, fill{18_000, "SET key:{k} {x10000}"}); err != nil {
		return err
	}
	var deaf deafClients
	defer deaf.close()
	err := deaf.add(t, resp.AppendRequest(nil, "MONITOR"))
	for range 10 {
		err = errors.Join(err, deaf.add(t, resp.AppendRequest(nil, "SUBSCRIBE", "news")))
	}
	return errors.Join(err, t.fill(fill{200_000, "PUBLISH news {x1000}"}), t.reportPeak(limit))
}

func pipedRanges(t *trial) error {
	cli, err := harness.FindTool("redis", "redis-cli")
	if err != nil {
		return err
	}
	if err := t.start(logging("everysec"), fill{2 * million, "ZADD z {r1000000} player:{k}"}); err != nil {
		return err
	}
	data, err := t.usedMemory()
	if err != nil {
		return err
	}
	host, port, _ := strings.Cut(t.server.Addr(), ":")
	pipe := exec.Command(cli, "-h", host, "-p", port, "--pipe")
	pipe.Stdin = bytes.NewReader(t.renderAll(fill{t.scaled(6000), "ZRANGE z 0 4999 ; ZADD z {r1000000} new:{k}"}))
	pipe.Stdout = io.Discard
	pipe.Stderr = os.Stderr
	return errors.Join(pipe.Run(), t.reportPeak(data))
}

// uploads takes OOM for an answer, which Redis gives to some of these writes.
func uploads(size, each int) func(*trial) error {
	return func(t *trial) error {
		const limit = 300 * mebibyte
		if err := t.startLimited(limit, nil); err != nil {
			return err
		}
		letters := string(letters()[:1<<20])
		var clients errgroup.Group
		for client := range 50 {
			clients.Go(func() error {
				conn, err := harness.Dial(t.server.Addr())
				if err != nil {
					return err
				}
				defer conn.Close()
				for i := 0; i < t.scaled(each) && err == nil; i++ {
					_, err = conn.Do("SET", fmt.Sprint("key:", client, ":", i), letters[client*each+i:][:size])
				}
				return err
			})
		}
		return errors.Join(clients.Wait(), t.reportPeak(limit))
	}
}

// churningCollections fills the cache with collections of each type in turn, which grow side by side.
func churningCollections(t *trial) error {
	const limit, count = 300 * mebibyte, 300_000
	var data []fill
	for _, script := range []string{
		"HSET hash:{k/20000}:{r200}" + strings.Repeat(" {x12} {x200}", 5),
		"RPUSH list:{k/20000}:{r200}" + strings.Repeat(" {x200}", 5),
		"ZADD zset:{k/20000}:{r200}" + strings.Repeat(" {r100000} {x100}", 5),
		"SADD set:{k/5}" + strings.Repeat(" {x40}", 10),
	} {
		data = append(data, fill{count, script})
	}
	if err := t.startLimited(limit, nil, data...); err != nil {
		return err
	}
	return t.reportPeak(limit)
}

func manyDatabases(t *trial) error {
	script := "SELECT {k}"
	for key := range 30 {
		script += fmt.Sprintf(" ; SET key:%d {x%d}", key, 1+key*key/2)
	}
	if err := t.start(append(logging("everysec"), "--databases", "1000"), fill{1000, script}); err != nil {
		return err
	}
	data, err := t.usedMemory()
	return errors.Join(err, t.reportPeak(data))
}
