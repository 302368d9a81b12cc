package lists_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
)

func TestBlockingFormsAreLoggedAsPlainOnes(t *testing.T) {
	n := commandtest.Start(t)
	n.Engine.Local().Send("BLPOP", "other", "l", "0")
	n.Engine.Local().Send("BRPOPLPUSH", "l", "m", "0")
	n.Run("RPUSH l a b c d e")
	n.Run("BLMOVE l m LEFT RIGHT 0")
	n.Run("LINSERT l AFTER missing x")
	n.Run("BLMPOP 0 2 other l RIGHT COUNT 9")
	want := []string{"RPUSH l a b c d e", "LPOP l", "LMOVE l m RIGHT LEFT", "LMOVE l m LEFT RIGHT", "RPOP l 2"}
	if got := n.Logged(); !slices.Equal(got, want) {
		t.Errorf("the log is %q, want %q", got, want)
	}
	n.Replayed("--list-max-listpack-size", "1").Expect("LRANGE m 0 -1", "[e b]")
}

func TestLongRepliesAreTheListAtOneInstant(t *testing.T) {
	const length = 100_000
	numbers := make([]string, length)
	for i := range numbers {
		numbers[i] = "n" + strconv.Itoa(i)
	}
	reversed := slices.Clone(numbers)
	slices.Reverse(reversed)
	for line, want := range map[string][]string{
		"LRANGE l 7 -8":         numbers[7 : length-7],
		"LPOP l 90000":          numbers[:90_000],
		"RPOP l 200000":         reversed,
		"LPOS l n99998 COUNT 0": {"99998"},
	} {
		n := commandtest.Start(t)
		n.Do(append([]string{"RPUSH", "l"}, numbers...)...)
		n.Send(strings.Fields(line)...)
		writer := n.Engine.Local()
		writer.Do("LSET", "l", "-10", "changed")
		writer.Do("LREM", "l", "0", "n80000")
		writer.Do("LTRIM", "l", "500", "600")
		if got := commandtest.Text(n.Receive()); got != "["+strings.Join(want, " ")+"]" {
			t.Errorf("%s gave %.80s...", line, got)
		}
	}
}

func TestHugeIndexReplacesNothing(t *testing.T) {
	n := commandtest.Start(t)
	n.Run("RPUSH l a")
	n.Expect("LSET l 4294967296 b", "ERR index out of range")
	n.Expect("LINDEX l 0", "a")
}

func BenchmarkLists(b *testing.B) {
	const (
		job  = "LPUSH queue job:#:abcdefghijklmnopqrstuvwxyz"
		post = "LPUSH timeline:# post:12345678"
		long = "RPUSH long event:#:seen"
	)
	timeline := post + strings.Repeat(" post:12345678", 99)
	commandtest.Bench(b, []commandtest.Workload{
		{Name: "queue", Fill: job, Command: job + " ; RPOP queue", Range: 100_000},
		{Name: "short-queue", Command: job + " ; RPOP queue", Range: 1000},
		{Name: "timeline", Fill: timeline, Command: post + " ; LTRIM timeline:# 0 99", Range: 10_000},
		{Name: "LRANGE-10", Fill: timeline, Command: "LRANGE timeline:# 0 9", Range: 10_000},
		{Name: "LRANGE-100", Fill: long, Command: "LRANGE long 0 99", Range: 100_000},
		{Name: "RPUSH", Command: long, Range: 100_000},
		{Name: "LINDEX", Fill: long, Command: "LINDEX long #", Range: 1_000_000},
		{Name: "LSET", Fill: long, Command: "LSET long # event:#:sent", Range: 1_000_000},
	})
}
