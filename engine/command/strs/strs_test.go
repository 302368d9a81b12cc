package strs_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
)

func TestLogHoldsEffects(t *testing.T) {
	n := commandtest.Start(t)
	var want []string
	for _, step := range [][2]string{
		{"SET k v EX 10 NX GET", "SET k v PXAT 1000000010000"},
		{"SET k w NX", ""},
		{"SET k w IFEQ v KEEPTTL", "SET k w KEEPTTL"},
		{"GETEX k PX 5", "PEXPIREAT k 1000000000005"},
		{"GETEX k PERSIST", "PERSIST k"},
		{"GETEX k PERSIST", ""},
		{"DELEX k IFEQ w", "DEL k"},
		{"SET k v EXAT 1", ""},
		{"SETEX k 1 0.1", "SET k 0.1 PXAT 1000000001000"},
		{"INCRBYFLOAT k 0.2", "SET k 0.3 KEEPTTL"},
		{"INCREX k BYFLOAT 1 PERSIST", "SET k 1.3"},
		{"INCREX n EX 2 ENX", "SET n 1 PXAT 1000000002000"},
		{"INCREX n EX 9 ENX", "SET n 2 KEEPTTL"},
		{"INCREX n UBOUND 2", ""},
		{"MSETEX 2 a 1 b 2 NX PX 7", "MSETEX 2 a 1 b 2 PXAT 1000000000007"},
		{"GETEX b EXAT 1", "DEL b"},
	} {
		n.Run(step[0])
		if step[1] != "" {
			want = append(want, step[1])
		}
		if got := n.Logged(); !slices.Equal(got, want) {
			t.Fatalf("after %s the log is %q, want %q", step[0], got, want)
		}
	}
}

func TestReplayIgnoresTheClockAndTheLimits(t *testing.T) {
	n := commandtest.Start(t)
	n.Run("SET counter 5 PX 100")
	n.Run("INCR counter")
	n.Run("SET renewed 5 PX 100")
	n.Run("SETRANGE long 2000000 x")
	n.Run("SETBIT bits 16000000 1")
	n.NowMs.Add(200)
	n.Expect("INCR renewed", "1")

	replayed := n.Replayed("--proto-max-bulk-len", "1mb")
	replayed.Expect("MGET counter renewed", "[nil 1]")
	replayed.Expect("STRLEN long", "2000001")
	replayed.Expect("BITPOS bits 1", "16000000")
}

func TestLongReplyIsTheValueAtOneInstant(t *testing.T) {
	n := commandtest.Start(t)
	text := strings.Repeat("0123456789", 500_000)
	n.Do("SET", "k", text)
	n.Send("GET", "k")
	n.Engine.Local().Do("SETRANGE", "k", "4999990", "changed")
	if got := n.Receive().Text; string(got) != text {
		t.Errorf("the reply ends in %q", got[len(got)-20:])
	}
}

func TestMalformedDigestWithGetHasOneReply(t *testing.T) {
	n := commandtest.Start(t)
	n.Run("SET k v")
	n.Expect("SET k w IFDEQ abc GET", "ERR must be exactly 16 hexadecimal characters")
	n.Expect("STRLEN k", "1")
}

func BenchmarkStrings(b *testing.B) {
	const (
		keys     = 1_000_000
		set      = "SET key:# abcdefghijklmnopqrstuvwxyz012345"
		counters = "SET key:# #"
	)
	commandtest.Bench(b, []commandtest.Workload{
		{Name: "GET", Fill: set, Command: "GET key:#", Range: keys},
		{Name: "SET", Fill: set, Command: set, Range: keys},
		{Name: "SET-EX", Fill: set + " EX 3600", Command: set + " EX 3600", Range: keys},
		{Name: "INCR", Fill: counters, Command: "INCR key:#", Range: keys},
		{Name: "INCRBYFLOAT", Fill: counters, Command: "INCRBYFLOAT key:# 0.1", Range: keys},
	})
}
