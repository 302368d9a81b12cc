package streams_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
)

func run(n *commandtest.Node, lines ...string) {
	for _, line := range lines {
		n.Run(line)
	}
}

func fill(n *commandtest.Node, entries int) {
	for i := 1; i <= entries; i++ {
		n.Run(fmt.Sprintf("XADD s %d n %[1]d", i))
	}
}

func TestEffectsAreLogged(t *testing.T) {
	n := commandtest.Start(t, "--stream-node-max-entries", "2", "--stream-idmp-maxsize", "7")
	run(n, "XADD s 1-* f v", "XADD s 2 f v", "XADD s 3 f v", "XADD s MAXLEN ~ 1 IDMP p m * f v", "XADD s IDMP p m * f v",
		"XGROUP CREATE s g 0 ENTRIESREAD 9", "XREADGROUP GROUP g c COUNT 1 STREAMS s >", "XDEL s 3", "XAUTOCLAIM s g c 0 0",
		"XREADGROUP GROUP g c STREAMS s 0", "XTRIM s MAXLEN ~ 5")
	want := []string{
		"XADD s 1-0 f v", "XCFGSET s IDMP-DURATION 100 IDMP-MAXSIZE 7", "XADD s 2-0 f v", "XADD s 3-0 f v",
		"XADD s 1000000000000-0 f v", "XIDMPRECORD s p m 1000000000000-0", "XTRIM s MAXLEN 2",
		"XGROUP CREATE s g 0-0 ENTRIESREAD 4 MKSTREAM", "XGROUP CREATECONSUMER s g c",
		"XCLAIM s g c 0 3-0 TIME 1000000000000 RETRYCOUNT 1 FORCE JUSTID", "XGROUP SETID s g 3-0 ENTRIESREAD 3", "XDEL s 3", "XACK s g 3-0",
	}
	if got := n.Logged(); !slices.Equal(got, want) {
		t.Errorf("the log is %q, want %q", got, want)
	}
}

func TestReplayAndRestoreKeepEverything(t *testing.T) {
	n := commandtest.Start(t, "--stream-node-max-entries", "7", "--stream-idmp-duration", "500")
	fill(n, 100)
	for _, line := range []string{
		"XGROUP CREATE s g 0", "XGROUP CREATE s h 70", "XREADGROUP GROUP g ann COUNT 80 STREAMS s >", "XACK s g 1 3 9 12 20 21 40",
		"XTRIM s MAXLEN ~ 85 ACKED", "XREADGROUP GROUP g ann COUNT 3 STREAMS s 4", "XNACK s g FATAL IDS 2 30 8", "XNACK s g SILENT IDS 1 2",
		"XCLAIM s g bob 0 50 90 IDLE 70 FORCE LASTID 85", "XAUTOCLAIM s g cat 10 60 COUNT 2", "XREADGROUP GROUP g dan COUNT 1 CLAIM 5 STREAMS s >",
		"XREADGROUP GROUP h eve COUNT 2 NOACK STREAMS s >", "XADD s DELREF MINID ~ 5 IDMPAUTO p * f v", "XACKDEL s g IDS 1 55", "XTRIM s MINID ~ 16 LIMIT 7",
	} {
		n.NowMs.Add(1000)
		if reply := n.Run(line); reply.IsError() {
			t.Fatalf("%s: %s", line, reply.Text)
		}
	}
	restored := commandtest.Start(t)
	restored.NowMs.Store(n.NowMs.Load())
	restored.Do("RESTORE", "s", "0", string(n.Run("DUMP s").Text))
	nodes := []*commandtest.Node{n, restored, n.Replayed("--stream-node-max-entries", "3")}
	var states []string
	for _, node := range nodes {
		full := node.Run("XINFO STREAM s FULL COUNT 0")
		full.Items = slices.Delete(full.Items, 2, 6) // the counts of nodes
		states = append(states, commandtest.Text(full)+commandtest.Text(node.Run("XREADGROUP GROUP g z CLAIM 0 COUNT 3 STREAMS s >")))
		if states[len(states)-1] != states[0] {
			t.Errorf("node %d has\n%s\nwant\n%s", len(states), states[len(states)-1], states[0])
		}
	}
	restored.Expect("XTRIM s MAXLEN ~ 50", commandtest.Text(n.Run("XTRIM s MAXLEN ~ 50")))
}

func TestMessagesAreForgottenInTime(t *testing.T) {
	n := commandtest.Start(t)
	n.Run("XADD s IDMP p m * f v")
	n.Run("XADD s IDMP q m * f v")
	n.NowMs.Add(99_999)
	n.Expect("XADD s IDMP p m * f v", "1000000000000-0")
	n.Run("XADD s IDMP q later * f v")
	n.NowMs.Add(1)
	if info := commandtest.Text(n.Run("XINFO STREAM s")); !strings.Contains(info, "pids-tracked 1 iids-tracked 1 iids-added 3 iids-duplicates 1") {
		t.Error(info)
	}
	n.Expect("XADD s IDMP p m * f v", "1000000100000-0")
	n.Replayed().Expect("XADD s IDMP p m * f v", "1000000100000-0")
}

func TestLongRepliesAreTheStreamAtOneInstant(t *testing.T) {
	const length = 20_000
	entries := make([]string, length)
	for i := range entries {
		entries[i] = fmt.Sprintf("[%d-0 [n %[1]d]]", i+1)
	}
	all := "[" + strings.Join(entries, " ") + "]"
	slices.Reverse(entries)
	n := commandtest.Start(t)
	fill(n, length)
	run(n, "XGROUP CREATE s new 0", "XGROUP CREATE s old 0", "XREADGROUP GROUP old c STREAMS s >")
	for line, want := range map[string]string{
		"XRANGE t - +":                       all,
		"XREVRANGE t + - COUNT 15000":        "[" + strings.Join(entries[:15_000], " ") + "]",
		"XREAD STREAMS t s 0 0":              "[[t " + all + "] [s " + all + "]]",
		"XREADGROUP GROUP new c STREAMS t >": "[[t " + all + "]]",
		"XREADGROUP GROUP old c STREAMS t 0": "[[t " + all + "]]",
		"XAUTOCLAIM t old d 0 0 COUNT 20000": "[0-0 " + all + " []]",
		"XPENDING t old - + 20000":           commandtest.Text(n.Run("XPENDING s old - + 20000")),
	} {
		n.Run("COPY s t REPLACE")
		n.Send(strings.Fields(line)...)
		writer := n.Engine.Local()
		writer.Do("XDEL", "t", "19950", "12345")
		writer.Do("XADD", "t", "DELREF", "MAXLEN", "5", "*", "f", "v")
		if got := commandtest.Text(n.Receive()); got != want {
			t.Errorf("%s gave %.80s...", line, got)
		}
	}
}

func BenchmarkStreams(b *testing.B) {
	const (
		event  = " * event completed job # result ok"
		stored = "XADD s #-1 event completed job # result ok"
	)
	commandtest.Bench(b, []commandtest.Workload{
		{Name: "XADD", Command: "XADD s" + event, Range: 1000},
		{Name: "XADD-about", Command: "XADD s MAXLEN ~ 10000" + event, Range: 1000},
		{Name: "XADD-exactly", Command: "XADD s MAXLEN 10000" + event, Range: 1000},
		{Name: "XRANGE-10", Fill: stored, Command: "XRANGE s # + COUNT 10", Range: 100_000},
	})
}
