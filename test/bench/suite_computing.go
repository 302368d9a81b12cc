//go:build linux

package main

import (
	"embed"
	"fmt"
	"strconv"
)

// Each script gets a size and a text as its arguments.
//
//go:embed computing/*.lua
var computingScripts embed.FS

// A computation is a script that spends its time in Lua.
type computation struct {
	name, file string
	size       int
	// source is the script that makes the text, in that format. Without one, the text is a word.
	source, format string
	data           []fill
}

var players = []fill{{2000, "ZADD board {r100000} player:{k} ; RPUSH feed post:{d8} ; " +
	"HSET player:{k} name {x10} level {r60} country {x2} team {x8} seen {d10} motto {x40}"}}

var computations = []computation{
	{name: "numeric loops to 500", file: "numbers", size: 500},
	{name: "arrays of 1,000: fill, sum, ipairs", file: "arrays", size: 1000},
	{name: "table.insert and remove, 500", file: "queues", size: 500},
	{name: "table.sort of 200", file: "sorting", size: 200},
	{name: "string keys and pairs, 500", file: "dictionaries", size: 500},
	{name: "calls, closures and methods, 300", file: "functions", size: 300},
	{name: "building 100 lines", file: "strings", size: 100},
	{name: "find, match, gmatch in 30 lines", file: "searching", size: 30, source: "log"},
	{name: "gsub in 30 lines", file: "replacing", size: 30, source: "log"},
	{name: "cjson: read a cart of 30", file: "json_read", size: 30, source: "cart", format: "json"},
	{name: "cjson: update a cart of 10", file: "json_update", size: 10, source: "cart", format: "json"},
	{name: "cjson: write 30 events", file: "json_write", size: 30},
	{name: "cmsgpack: update a cart of 20", file: "msgpack_update", size: 20, source: "cart", format: "msgpack"},
	{name: "50 calls with long replies", file: "replies", size: 50, data: players},
}

func computingSuite() suite {
	s := suite{name: "computing", title: "Scripts that compute", goal: goal{mean: 1.5, floor: 1}, varied: true}
	for _, each := range computations {
		s.rows = append(s.rows, row{each.name, each.measure})
	}
	s.rows = append(s.rows, row{"BullMQ: add, start and finish a job", measureBullMQ})
	return s
}

func readComputingScript(file string) (string, error) {
	source, err := computingScripts.ReadFile("computing/" + file + ".lua")
	return string(source), err
}

func (c computation) measure(t *trial) error {
	if err := t.start(logging("everysec"), c.data...); err != nil {
		return err
	}
	source, err := readComputingScript(c.file)
	if err != nil {
		return err
	}
	size := strconv.Itoa(t.scaled(c.size))
	text, err := c.text(t, size)
	if err != nil {
		return err
	}
	return t.measureScripts([]string{source}, 1, func(int) [][]string {
		return [][]string{{"EVALSHA", digest(source), "0", size, text}}
	})
}

func (c computation) text(t *trial, size string) (string, error) {
	word := t.firstKey("{x12}")
	if c.source == "" {
		return word, nil
	}
	source, err := readComputingScript(c.source)
	if err != nil {
		return "", err
	}
	reply, err := t.control.Must("EVAL", source, "0", size, word, c.format)
	return string(reply.Text), err
}

// measureScripts loads the sources, and reports the rate of the operations from 0 to count, sent round and round.
func (t *trial) measureScripts(sources []string, count int, operation func(n int) [][]string) error {
	for _, source := range sources {
		if err := t.do("SCRIPT", "LOAD", source); err != nil {
			return fmt.Errorf("%.200s", err.Error())
		}
	}
	rate, notes, err := t.throughput(workload{keys: count, operation: operation, clients: 16})
	t.report(rate/1e3, thousandsPerSecond, notes...)
	return err
}
