//go:build linux

package main

import (
	"crypto/sha1"
	"fmt"
	"slices"
)

const million = 1_000_000

var (
	stringKeys  = []fill{{million, "SET key:{k} {x32}"}}
	smallHashes = []fill{{300_000, "HSET user:{k} name {x10} email {x8}@example.com visits {r100} plan free"}}
	bigHash     = []fill{{million, "HSET big field:{k} {x12}"}}
	bigSet      = []fill{{million, "SADD big member:{k}"}}
	leaderboard = []fill{{million, "ZADD big {r1000000} player:{k}"}}
)

func stringWorkloads(pipelines ...int) (all []workload) {
	for _, w := range []workload{
		{name: "SET", data: stringKeys, script: "SET key:{k} {x32}"},
		{name: "SET EX", data: []fill{{million, "SET key:{k} {x32} EX 3600"}}, script: "SET key:{k} {x32} EX 3600"},
		{name: "GET", data: stringKeys, script: "GET key:{k}"},
		{name: "INCR", data: []fill{{million, "SET key:{k} {r100000}"}}, script: "INCR key:{k}"},
	} {
		name := w.name
		for _, w.pipeline = range pipelines {
			w.name = fmt.Sprintf("%s, pipeline %d", name, w.pipeline)
			all = append(all, w)
		}
	}
	return all
}

var hashAndListWorkloads = []workload{
	{name: "small hashes: HSET", data: smallHashes, script: "HSET user:{k} name {x10}"},
	{name: "small hashes: HINCRBY", data: smallHashes, script: "HINCRBY user:{k} visits 1"},
	{name: "small hashes: HGET", data: smallHashes, script: "HGET user:{k} email"},
	{name: "small hashes: HGETALL", data: smallHashes, script: "HGETALL user:{k}"},
	{name: "one big hash: HSET", data: bigHash, script: "HSET big field:{k} {x12}"},
	{name: "one big hash: HGET", data: bigHash, script: "HGET big field:{k}"},
	{name: "queue: LPUSH, RPOP", data: []fill{{100_000, "LPUSH queue {x40}"}}, script: "LPUSH queue {x40} ; RPOP queue"},
	{name: "capped timelines: LPUSH, LTRIM", keys: 10_000, data: timelines, script: "LPUSH timeline:{k} post:{d8} ; LTRIM timeline:{k} 0 99"},
	{name: "capped timelines: LRANGE 10", keys: 10_000, data: timelines, script: "LRANGE timeline:{k} 0 9"},
}

var timelines = []fill{{million, "LPUSH timeline:{k/100} post:{d8}"}}

var setWorkloads = []workload{
	{name: "one big set: SISMEMBER", data: bigSet, keys: 2 * million, script: "SISMEMBER big member:{k}"},
	{name: "one big set: SREM, SADD", data: bigSet, script: "SREM big member:{k} ; SADD big member:{k}"},
	{name: "small sets: SISMEMBER", data: []fill{{million, "SADD tags:{k/10} tag{r50}"}}, keys: 100_000, script: "SISMEMBER tags:{k} tag{r50}"},
	{name: "small sets: SADD, SISMEMBER", data: []fill{{million, "SADD tags:{k/25} tag{r60}"}}, keys: 40_000,
		script: "SADD tags:{k} tag{r60} ; SISMEMBER tags:{j} tag{r60}"},
	{name: "SINTERCARD of 300", keys: 1_500, script: "SINTERCARD 2 a:{k} b:{j}",
		data: []fill{{495_000, "SADD a:{k/330} user:{r1700} ; SADD b:{k/330} user:{r1700}"}}},
	{name: "SINTER of 50 integers", keys: 10_000, script: "SINTER a:{k} b:{k}",
		data: []fill{{500_000, "SADD a:{k/50} {r500} ; SADD b:{k/50} {r500}"}}},
	{name: "SINTER of 200 strings", keys: 2_000, script: "SINTER a:{k} b:{k}",
		data: []fill{{400_000, "SADD a:{k/200} user:{r4000} ; SADD b:{k/200} user:{r4000}"}}},
	{name: "leaderboard: ZINCRBY", data: leaderboard, script: "ZINCRBY big {d3} player:{k}"},
	{name: "leaderboard: ZSCORE", data: leaderboard, script: "ZSCORE big player:{k}"},
	{name: "leaderboard: ZREVRANK", data: leaderboard, script: "ZREVRANK big player:{k}"},
	{name: "ZRANK in 5,000", keys: 60, script: "ZRANK board:{k} player:{r5000}", nullsAreFine: true,
		data: []fill{{900_000, "ZADD board:{k/15000} {r100000} player:{r5000}"}}},
	{name: "leaderboard: top 10", data: leaderboard, script: "ZRANGE big 0 9 REV WITHSCORES"},
	{name: "small sorted sets: ZINCRBY", keys: 50_000, script: "ZINCRBY game:{k} {d2} player:{r20}",
		data: []fill{{million, "ZADD game:{k/20} {r1000} player:{r20}"}}},
}

const (
	unlockScript = `if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0`
	limitScript  = `local n = redis.call('INCR', KEYS[1])
		if n == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
		if n > tonumber(ARGV[1]) then return 0 end
		return 1`
)

func digest(lua string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(lua))) }

func evalSHA(lua string) string { return "EVALSHA " + digest(lua) }

var applicationWorkloads = []workload{
	{name: "Lua lock", keys: 100_000, lua: unlockScript, nullsAreFine: true,
		script: "SET lock:{k} token:{k} NX PX 30000 ; " + evalSHA(unlockScript) + " 1 lock:{k} token:{k}"},
	{name: "Lua rate limiter", keys: 100_000, lua: limitScript, script: evalSHA(limitScript) + " 1 rate:{k} 10 60000"},
	{name: "MULTI", data: smallHashes, script: "MULTI ; HINCRBY user:{k} visits 1 ; SET seen:{k} {d10} ; EXEC"},
	{name: "XADD", keys: 100, script: "XADD events:{k} MAXLEN ~ 10000 * user {r100000} action {x12}"},
	{name: "PUBLISH to 4 subscribers", keys: 1, subscribers: 4, script: "PUBLISH news {x40}"},
}

var alwaysWorkloads = []workload{
	{name: "SET, 1 client", clients: 1, pipeline: 1, script: "SET key:{k} {x32}"},
	{name: "SET, 50 clients", pipeline: 1, script: "SET key:{k} {x32}"},
	{name: "SET, pipeline 24", script: "SET key:{k} {x32}"},
	{name: "1 SET to 3 GETs, pipeline 24", script: "SET key:{k} {x32} ; GET key:{j} ; GET key:{j} ; GET key:{j}", nullsAreFine: true},
}

// setAndGet is unpipelined.
func setAndGet(name string, clients, keys, size int, setTarget float64) []workload {
	set := fmt.Sprintf("SET key:{k} {x%d}", size)
	data := []fill{{keys, set}}
	return []workload{
		{name: "SET, " + name, clients: clients, pipeline: 1, data: data, script: set, target: setTarget},
		{name: "GET, " + name, clients: clients, pipeline: 1, data: data, script: "GET key:{k}"},
	}
}

func kernelWorkloads() []workload {
	return slices.Concat(setAndGet("1 client", 1, 200_000, 32, 0), setAndGet("50 clients", 50, 200_000, 32, 0), setAndGet("1 kB", 50, 100_000, 1<<10, 0))
}

func bigValueWorkloads() (all []workload) {
	for _, kB := range []int{8, 40, 200, 1000} {
		all = append(all, setAndGet(fmt.Sprintf("%d kB", kB), 50, 100_000/kB, kB<<10, 1.2)...)
	}
	return all
}

func rowsOf(workloads []workload) (rows []row) {
	for _, w := range workloads {
		if w.pipeline == 0 {
			w.pipeline = 24
		}
		rows = append(rows, w.row())
	}
	return rows
}

func withIOThreads(contenders []contender) []contender {
	return withPeersAgain(contenders, "io-threads", "2")
}

// withPeersAgain enters each peer a second time, with one more directive.
func withPeersAgain(contenders []contender, directive, value string) []contender {
	for _, c := range slices.Clone(contenders) {
		if !c.isCairn() {
			contenders = append(contenders, contender{fmt.Sprintf("%s, %s %s", c.name, directive, value), c.command, []string{"--" + directive, value}})
		}
	}
	return contenders
}

func throughputSuites() []suite {
	always := slices.Clone(alwaysWorkloads)
	for i := range always {
		always[i].directives = logging("always")
		always[i].data = stringKeys
	}
	return varied([]suite{
		{name: "strings", title: "Strings: 1 M keys, 50 clients, everysec", goal: goal{mean: 2.6, floor: 2}, rows: rowsOf(stringWorkloads(16, 32))},
		{name: "floor", title: "A command that does nothing: 50 clients", rows: rowsOf([]workload{
			{name: "PING, pipeline 16", script: "PING", keys: 1, pipeline: 16}, {name: "PING, pipeline 32", script: "PING", keys: 1, pipeline: 32},
		})},
		{name: "hashes-lists", title: "Hashes and lists: 50 clients, pipeline 24, everysec", goal: goal{mean: 2.3, floor: 1.9}, rows: rowsOf(hashAndListWorkloads)},
		{name: "sets", title: "Sets and sorted sets: 50 clients, pipeline 24, everysec", goal: goal{mean: 2.2, floor: 1.7}, rows: rowsOf(setWorkloads)},
		{name: "applications", title: "Scripts, transactions, streams and messages: 50 clients, pipeline 24, everysec", goal: goal{mean: 1.5, floor: 1}, rows: rowsOf(applicationWorkloads)},
		{name: "always", title: "With appendfsync always: 1 M keys", goal: goal{mean: 1.8, floor: 1}, rows: rowsOf(always)},
		{name: "kernel", title: "No pipeline: everysec", goal: goal{floor: 1}, rows: rowsOf(kernelWorkloads())},
		{name: "big-values", title: "Large strings: 50 clients, no pipeline, everysec", goal: goal{floor: 1}, rows: rowsOf(bigValueWorkloads())},
		{name: "unpinned", title: "Strings, with server and client sharing both cores", rows: rowsOf(stringWorkloads(24)), unpinned: true, contenders: withIOThreads},
	})
}
