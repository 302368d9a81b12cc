package hashes_test

import (
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
)

func BenchmarkHashes(b *testing.B) {
	const (
		object = "HSET user:# name someone email someone#@example.com age 33 visits #"
		big    = "HSET big field:# value:#"
		medium = "HSET medium field:# value:#"
	)
	commandtest.Bench(b, []commandtest.Workload{
		{Name: "small/HSET", Fill: object, Command: object, Range: 200_000},
		{Name: "small/HGET", Fill: object, Command: "HGET user:# age", Range: 200_000},
		{Name: "small/HGETALL", Fill: object, Command: "HGETALL user:#", Range: 200_000},
		{Name: "small/HINCRBY", Fill: object, Command: "HINCRBY user:# visits 1", Range: 200_000},
		{Name: "small/HEXPIRE", Fill: object, Command: "HEXPIRE user:# 1000 FIELDS 1 age", Range: 200_000},
		{Name: "medium/HGET", Fill: medium, Command: "HGET medium field:#", Range: 400},
		{Name: "medium/HSET", Fill: medium, Command: medium, Range: 400},
		{Name: "big/HGET", Fill: big, Command: "HGET big field:#", Range: 1_000_000},
		{Name: "big/HSET", Fill: big, Command: big, Range: 1_000_000},
	})
}
