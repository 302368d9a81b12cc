//go:build linux

package main

import "slices"

// The sizes here are odd on purpose, and lie on both sides of the encodings' thresholds.
// Random members repeat, so a row is named for the mean size that results, and for what it grows to.

// fewAtOnce is the pipeline of commands that each handle hundreds of elements.
const fewAtOnce = 4

var (
	someStrings = []fill{{170_000, "SET key:{k} {x45}"}}
	profiles    = []fill{{37 * 4_100, "HSET profile:{k/37} attribute{r1000} {x13}"}}
	catalogues  = []fill{{370 * 410, "HSET catalogue:{k/370} sku{r700} {d5}"}}
	bitmaps     = []fill{{53 * 3_000, "SETBIT seen:{k/3000} {r297000} 1"}}
	sketches    = []fill{{31 * 7_300, "PFADD visitors:{k/7300} {x9}"}}
	places      = []fill{{130_000, "GEOADD places 13.{d5} 52.{d5} place:{k}"}}
	journals    = []fill{{2_300 * 70, "RPUSH journal:{k/2300} entry-{r2300}"}}
	circles     = []fill{{730 * 110, "SADD a:{k/730} user:{r3000} ; SADD b:{k/730} user:{r3000}"}}
	rankings    = []fill{{2_300 * 70, "ZADD ranking:{k/2300} {r9000}.{d2} player:{r4600}"}}
	shortLists  = []fill{{170 * 470, "ZADD a:{k/170} {r9000} item:{r600} ; ZADD b:{k/170} {r9000} item:{r600}"}}
)

var keyWorkloads = []workload{
	{name: "MGET of 5", data: someStrings, script: "MGET key:{k} key:{j} key:{j} key:{j} key:{j}", nullsAreFine: true},
	{name: "MSET of 3", data: someStrings, script: "MSET key:{k} {x45} key:{j} {x45} key:{j} {x45}"},
	{name: "APPEND, GETRANGE", data: someStrings, script: "APPEND key:{k} {x11} ; GETRANGE key:{k} -19 -1"},
	{name: "INCRBYFLOAT", keys: 170_000, script: "INCRBYFLOAT total:{k} {r90}.{d2}"},
	{name: "EXPIRE, TTL", data: someStrings, script: "EXPIRE key:{k} {d5} ; TTL key:{k}"},
	{name: "COPY, RENAME, DEL", data: someStrings, script: "COPY key:{k} copy:{k} ; RENAME copy:{k} old:{k} ; DEL old:{k}"},
	{name: "SCAN of 70", data: someStrings, pipeline: fewAtOnce, script: "SCAN {r16000000} COUNT 70"},
	{name: "DUMP of 36 fields", data: profiles, keys: 4_100, script: "DUMP profile:{k}"},
	{name: "RESTORE of 36 fields", data: profiles, keys: 4_100, dumped: "profile:{k}", target: 1.5, script: "RESTORE profile:{k} 0 {p} REPLACE"},
	{name: "SORT of 230, first 10", data: []fill{{230 * 310, "RPUSH ids:{k/230} {r99999}"}}, keys: 310, pipeline: fewAtOnce,
		script: "SORT ids:{k} LIMIT 0 10"},
}

var bitAndPlaceWorkloads = []workload{
	{name: "SETBIT, GETBIT in 37 kB", data: bitmaps, keys: 53, script: "SETBIT seen:{k} {r297000} {r2} ; GETBIT seen:{k} {r297000}"},
	{name: "BITFIELD", data: bitmaps, keys: 53, script: "BITFIELD seen:{k} INCRBY u11 #{r27000} 3 GET i5 {r290000}"},
	{name: "PFADD", data: sketches, keys: 31, script: "PFADD visitors:{k} {x9}"},
	{name: "GEOADD", data: places, script: "GEOADD places 13.{d5} 52.{d5} place:{k}"},
	{name: "GEOSEARCH, nearest 7", data: places, pipeline: fewAtOnce,
		script: "GEOSEARCH places FROMLONLAT 13.{d5} 52.{d5} BYRADIUS 700 m ASC COUNT 7 WITHDIST"},
}

var (
	wideBitmaps = []fill{{47 * 9_000, "SETBIT seen:{k/9000} {r480000} 1"}}

	vectorWorkloads = []workload{
		{name: "BITCOUNT of 60 kB", data: wideBitmaps, keys: 47, script: "BITCOUNT seen:{k}"},
		{name: "SETBIT, BITCOUNT of 60 kB", data: wideBitmaps, keys: 47, script: "SETBIT seen:{k} {r480000} {r2} ; BITCOUNT seen:{k}"},
		{name: "BITPOS in 60 kB", data: []fill{{47, "SETRANGE late:{k} 59000 {x11}"}}, script: "BITPOS late:{k} 1"},
		{name: "BITOP AND of 60 kB", data: wideBitmaps, keys: 47, pipeline: fewAtOnce, script: "BITOP AND both:{k} seen:{k} seen:{j}"},
		{name: "BITOP XOR of three", data: wideBitmaps, keys: 47, pipeline: fewAtOnce, script: "BITOP XOR odd:{k} seen:{k} seen:{j} seen:{j}"},
		{name: "BITOP OR of 190 kB", data: []fill{{13 * 9_000, "SETBIT seen:{k/9000} {r1520000} 1"}}, keys: 13, pipeline: fewAtOnce,
			script: "BITOP OR any:{k} seen:{k} seen:{j}"},
		{name: "PFCOUNT of three keys", data: sketches, keys: 31, pipeline: fewAtOnce, script: "PFCOUNT visitors:{k} visitors:{j} visitors:{j}"},
		{name: "PFMERGE of three keys", data: sketches, keys: 31, pipeline: fewAtOnce, script: "PFMERGE all:{k} visitors:{k} visitors:{j} visitors:{j}"},
	}
)

var streamAndListWorkloads = []workload{
	{name: "XRANGE of 17", data: []fill{{130_000, "XADD events {k}-1 user {r100000} action {x12}"}}, script: "XRANGE events {k} + COUNT 17"},
	{name: "XADD, XREADGROUP", data: []fill{{70, "XGROUP CREATE jobs:{k} workers $ MKSTREAM"}},
		script: "XADD jobs:{k} * task {x29} ; XREADGROUP GROUP workers w{r5} COUNT 3 STREAMS jobs:{k} >", nullsAreFine: true},
	{name: "LINDEX, LSET in 2,300", data: journals, keys: 70, script: "LINDEX journal:{k} {r2300} ; LSET journal:{k} {r2300} entry-{r2300}"},
	{name: "LPOS in 2,300", data: journals, keys: 70, pipeline: fewAtOnce, script: "LPOS journal:{k} entry-{r2300}", nullsAreFine: true},
	{name: "LINSERT, LREM in 2,300", data: journals, keys: 70, pipeline: fewAtOnce,
		script: "LINSERT journal:{k} BEFORE entry-{r2300} mark ; LREM journal:{k} 1 mark"},
	{name: "LRANGE of 310", data: journals, keys: 70, pipeline: fewAtOnce, script: "LRANGE journal:{k} 1100 1409"},
}

var hashAndSetWorkloads = []workload{
	{name: "HSET, HGET in 290 to 700", data: catalogues, keys: 410, script: "HSET catalogue:{k} sku{r700} {d5} ; HGET catalogue:{k} sku{r700}", nullsAreFine: true},
	{name: "HGETALL of 290", data: catalogues, keys: 410, pipeline: fewAtOnce, script: "HGETALL catalogue:{k}"},
	{name: "HSETEX, HTTL", keys: 4_100, script: "HSETEX tokens:{k} EX {d4} FIELDS 1 device{r13} {x21} ; HTTL tokens:{k} FIELDS 1 device{r13}"},
	{name: "HRANDFIELD, 5 of 36", data: profiles, keys: 4_100, script: "HRANDFIELD profile:{k} 5"},
	{name: "SRANDMEMBER, 7 of 650", data: circles, keys: 110, script: "SRANDMEMBER a:{k} 7"},
	{name: "SPOP, SADD in 650", data: circles, keys: 110, script: "SADD a:{k} {x11} ; SPOP a:{k}", nullsAreFine: true},
	{name: "SUNION of 12", data: []fill{{13 * 6_100, "SADD a:{k/13} tag{r90} ; SADD b:{k/13} tag{r90}"}}, keys: 6_100, script: "SUNION a:{k} b:{k}"},
	{name: "SDIFF of 650", data: circles, keys: 110, pipeline: fewAtOnce, script: "SDIFF a:{k} b:{k}"},
	{name: "SUNIONSTORE of 650", data: circles, keys: 110, pipeline: fewAtOnce, script: "SUNIONSTORE c:{k} a:{k} b:{k}"},
}

var sortedSetWorkloads = []workload{
	{name: "ZADD in 1,800 to 4,600", data: rankings, keys: 70, script: "ZADD ranking:{k} {r9000}.{d2} player:{r4600}"},
	{name: "ZADD, ZPOPMIN in 1,800", data: rankings, keys: 70, script: "ZADD ranking:{k} {d5} {x11} ; ZPOPMIN ranking:{k}"},
	{name: "ZRANGE of 23 by score", data: rankings, keys: 70, script: "ZRANGE ranking:{k} {r8000} +inf BYSCORE LIMIT 0 23 WITHSCORES"},
	{name: "ZINTER of 150", data: shortLists, keys: 470, pipeline: fewAtOnce, script: "ZINTER 2 a:{k} b:{k} WITHSCORES"},
	{name: "ZUNIONSTORE of 150", data: shortLists, keys: 470, pipeline: fewAtOnce, script: "ZUNIONSTORE c:{k} 2 a:{k} b:{k}"},
}

func familySuites() []suite {
	workloads := slices.Concat(keyWorkloads, bitAndPlaceWorkloads, streamAndListWorkloads, hashAndSetWorkloads, sortedSetWorkloads)
	return []suite{
		{name: "families", title: "Every family of commands: 50 clients, pipeline 24 or for long commands 4, everysec",
			goal: goal{floor: 1}, varied: true, rows: rowsOf(workloads)},
		{name: "bits", title: "Loops over many kilobytes: 50 clients, everysec", goal: goal{floor: 1.3}, varied: true, rows: rowsOf(vectorWorkloads)},
		{name: "redis-only", title: "Commands that Valkey lacks: 50 clients, everysec", goal: goal{floor: 1}, varied: true,
			contenders: without("Valkey"), rows: rowsOf([]workload{
				{name: "HOTKEYS GET", data: []fill{{1, "HOTKEYS START METRICS 2 CPU NET"}, someStrings[0]}, pipeline: fewAtOnce, script: "HOTKEYS GET"},
			})},
		{name: "valkey-only", title: "Commands that Redis lacks: 10 clients, everysec", goal: goal{floor: 1}, varied: true,
			contenders: without("Redis"), rows: rowsOf([]workload{
				{name: "SET, DELIFEQ of 1 MB", data: []fill{{1, "SET model {x1000000}"}}, dumped: "model", keys: 23, clients: 10,
					script: "SET blob:{k} {p} ; DELIFEQ blob:{k} {p}"},
			})},
	}
}
