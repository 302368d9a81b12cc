package zsets_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
)

// Replies are checked against Redis's by the transcripts. These tests cover what those cannot see.

const large = 30_000

// fill gives a key the members m0, m1 and so on, each with its number as its score.
func fill(n *commandtest.Node, key string, from, to int) {
	args := []string{"ZADD", key}
	for i := from; i < to; i++ {
		args = append(args, fmt.Sprint(i), fmt.Sprint("m", i))
	}
	n.Do(args...)
}

func members(from, to int) string {
	var names []string
	for i := from; i < to; i++ {
		names = append(names, fmt.Sprint("m", i))
	}
	return "[" + strings.Join(names, " ") + "]"
}

func TestPopsAreLoggedAsPlainOnes(t *testing.T) {
	n := commandtest.Start(t)
	n.Send("BZPOPMAX", "other", "z", "0")
	writer := n.Engine.Local()
	defer writer.Close()
	writer.Do("ZADD", "z", "1", "a", "2", "b", "3", "c", "4", "d")
	if got := commandtest.Text(n.Receive()); got != "[z d 4]" {
		t.Errorf("the waiter got %s", got)
	}
	n.Expect("ZPOPMIN z 0", "[]")
	n.Expect("BZMPOP 0 2 other z MIN COUNT 2", "[z [[a 1] [b 2]]]")
	n.Expect("ZADD z GT 1 c", "0")
	want := []string{"ZADD z 1 a 2 b 3 c 4 d", "ZPOPMAX z 1", "ZPOPMIN z 2"}
	if got := n.Logged(); !slices.Equal(got, want) {
		t.Errorf("logged %q, want %q", got, want)
	}
}

func TestReplayUnderOtherThresholdsGivesTheSameData(t *testing.T) {
	n := commandtest.Start(t)
	for i := range 100 {
		n.Run(fmt.Sprintf("ZADD mixed 0.%d m%d", i*37%11, i))
		n.Run(fmt.Sprintf("SADD set m%d", i*3))
	}
	// A range of members has no defined meaning where scores differ, but it must have one meaning.
	n.Run("ZREMRANGEBYLEX mixed [m3 [m6")
	n.Run("ZUNIONSTORE out 3 mixed set mixed WEIGHTS 0.1 0.7 1e-9")
	replayed := n.Replayed("--zset-max-listpack-entries", "0", "--set-max-listpack-entries", "0")
	replayed.Expect("ZRANGE out 0 -1 WITHSCORES", commandtest.Text(n.Run("ZRANGE out 0 -1 WITHSCORES")))
}

func TestReplayKeepsTheSignThatEachZeroHad(t *testing.T) {
	for limit, other := range map[string]string{"0": "128", "128": "0"} {
		n := commandtest.Start(t, "--zset-max-listpack-entries", limit)
		n.Run("ZADD z -0 a 0 b -0 c 5 c")
		n.Run("ZINCRBY z -0 d")
		n.Run("ZUNIONSTORE out 1 z WEIGHTS -1")
		for _, replayed := range []*commandtest.Node{n.Replayed("--zset-max-listpack-entries", limit), n.Replayed("--zset-max-listpack-entries", other)} {
			for _, read := range []string{"ZRANGE z 0 -1 WITHSCORES", "ZRANGE out 0 -1 WITHSCORES"} {
				replayed.Expect(read, commandtest.Text(n.Run(read)))
			}
		}
	}
}

func TestLongRepliesShowOneInstant(t *testing.T) {
	for command, want := range map[string]string{
		"ZRANGE a 0 -1":              members(0, large),
		"ZUNION 2 b a AGGREGATE MAX": members(0, 2*large),
		"ZINTER 2 a b":               members(large/2, large),
		"ZDIFF 2 a b":                members(0, large/2),
		"ZINTERCARD 2 a b":           fmt.Sprint(large / 2),
	} {
		n := commandtest.Start(t)
		fill(n, "a", 0, large)
		fill(n, "b", large/2, 2*large)
		n.Send(strings.Fields(command)...)
		writer := n.Engine.Local()
		writer.Do("ZREMRANGEBYRANK", "a", "100", fmt.Sprint(large*2/3))
		writer.Do("ZADD", "a", "-1", "m29999")
		writer.Close()
		if got := commandtest.Text(n.Receive()); got != want {
			t.Errorf("%s: got %.60s, want %.60s", command, got, want)
		}
	}
}

func TestAnEndlessSampleHoldsNobodyUp(t *testing.T) {
	n := commandtest.Start(t)
	n.Run("ZADD z 1 a")
	greedy := n.Engine.Local()
	defer greedy.Close()
	greedy.Send("ZRANDMEMBER", "z", "-9223372036854775807")
	n.Expect("ZPOPMIN z", "[a 1]")
}

func TestDifferenceOfManySmallInputs(t *testing.T) {
	n := commandtest.Start(t)
	fill(n, "all", 0, 50)
	command := "ZDIFF 21 all"
	for i := range 20 {
		fill(n, fmt.Sprint(i), 2*i, 2*i+2)
		command += fmt.Sprint(" ", i)
	}
	n.Expect(command, members(40, 50))
}

func BenchmarkSortedSets(b *testing.B) {
	const (
		board  = "ZADD board # member:#"
		small  = "ZADD a:# 3 x:# 1 y 2 z 5 v 4 w; ZADD b:# 1 y 2 z 9 u 7 t"
		many   = 1_000_000
		little = 10_000
	)
	commandtest.Bench(b, []commandtest.Workload{
		{Name: "ZADD", Fill: board, Command: "ZADD board #.5 member:#", Range: many},
		{Name: "ZINCRBY", Fill: board, Command: "ZINCRBY board 100 member:#", Range: many},
		{Name: "ZSCORE", Fill: board, Command: "ZSCORE board member:#", Range: many},
		{Name: "ZREVRANK", Fill: board, Command: "ZREVRANK board member:#", Range: many},
		{Name: "top10", Fill: board, Command: "ZREVRANGE board 0 9 WITHSCORES", Range: many},
		{Name: "small/ZINCRBY", Fill: small, Command: "ZINCRBY a:# 1 y", Range: little},
		{Name: "small/ZINTER", Fill: small, Command: "ZINTER 2 a:# b:#", Range: little},
		{Name: "small/ZUNIONSTORE", Fill: small, Command: "ZUNIONSTORE out 2 a:# b:#", Range: little},
	})
}
