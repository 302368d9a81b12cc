package sets_test

import (
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
)

func BenchmarkSets(b *testing.B) {
	const (
		small   = "SADD tags:# 1 20 300 4000 #"
		big     = "SADD big member:#"
		words   = "SADD a member:#; SADD b member:1#"
		numbers = "SADD a #; SADD b 1#"
	)
	commandtest.Bench(b, []commandtest.Workload{
		{Name: "small/SISMEMBER", Fill: small, Command: "SISMEMBER tags:# 300", Range: 200_000},
		{Name: "small/SMEMBERS", Fill: small, Command: "SMEMBERS tags:#", Range: 200_000},
		{Name: "big/SISMEMBER", Fill: big, Command: "SISMEMBER big member:#", Range: 1_000_000},
		{Name: "big/SREM+SADD", Fill: big, Command: "SREM big member:#;" + big, Range: 1_000_000},
		{Name: "big/SRANDMEMBER", Fill: big, Command: "SRANDMEMBER big", Range: 1_000_000},
		{Name: "SINTER/intset", Fill: numbers, Command: "SINTER a b", Range: 100},
		{Name: "SINTER/listpack", Fill: words, Command: "SINTER a b", Range: 100},
		{Name: "SINTER/hashtable", Fill: words, Command: "SINTER a b", Range: 200},
		{Name: "SUNIONSTORE/listpack", Fill: words, Command: "SUNIONSTORE c a b", Range: 50},
	})
}
