package engine_test

import (
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/commandtest"
)

// startWithLongValues has the keys set, zset and list, each just long enough for a draft.
func startWithLongValues(t *testing.T) *commandtest.Node {
	t.Helper()
	n := commandtest.Start(t, "--enable-debug-command", "yes")
	set := []string{"SADD", "set"}
	zset := []string{"ZADD", "zset"}
	list := []string{"RPUSH", "list"}
	for i := range engine.LongWrite * 3 / 2 {
		text := strconv.Itoa(i)
		set = append(set, text)
		zset = append(zset, text, text)
		list = append(list, text)
	}
	for _, args := range [][]string{set, zset, list} {
		n.Do(args...)
	}
	return n
}

func runAll(n *commandtest.Node, lines ...string) (last string) {
	for line := range strings.SplitSeq(strings.Join(lines, ";"), ";") {
		last = commandtest.Text(n.Run(line))
	}
	return last
}

func TestALongWriteTakesEffectAfterWhatRanWhileItWasOffloaded(t *testing.T) {
	n := startWithLongValues(t)
	writer := n.Engine.Local()
	const other = "SET unrelated 1"
	for _, test := range []struct{ source, write, meanwhile string }{
		{"set", "SUNIONSTORE out in few", other},
		{"set", "SUNIONSTORE out in few", "SADD few b"},
		{"set", "SUNIONSTORE out in missing", "SADD missing b"},
		{"set", "SDIFFSTORE out in few", "RENAME in away;SREM away 7;RENAME away in"},
		{"set", "SINTERSTORE out in in", "SET in text"},
		{"zset", "ZUNIONSTORE out 2 in few WEIGHTS -2 3", other},
		{"zset", "ZINTERSTORE in 2 in set", "ZINCRBY in 5 7"},
		{"zset", "ZRANGESTORE out in 1 -1", other},
		{"zset", "ZRANGESTORE out in 1 -1", "DEL in"},
		{"zset", "ZREMRANGEBYRANK in 3 33000", other},
		{"zset", "ZREMRANGEBYSCORE in 3 33000", "ZADD in 5 new"},
		{"list", "SORT in DESC STORE out", other},
		{"list", "SORT in DESC STORE out", "LSET in 9 text"},
	} {
		reset := "DEL out missing few;SADD few a;COPY " + test.source + " in REPLACE"
		show := "DEBUG DIGEST-VALUE in out"
		wantReply := runAll(n, reset, test.meanwhile, "MULTI", test.write, "EXEC")
		want := runAll(n, show)

		runAll(n, reset)
		logged := len(n.Logged())
		writer.Send(strings.Fields(test.write)...)
		if len(n.Logged()) != logged {
			t.Errorf("%s was not offloaded", test.write)
		}
		runAll(n, test.meanwhile)
		if reply := "[" + commandtest.Text(writer.Receive()) + "]"; want[0] != '[' || reply != wantReply || runAll(n, show) != want {
			t.Errorf("%s around %s: got %s, want %s, or the values differ", test.write, test.meanwhile, reply, wantReply)
		}
	}
}

func TestAFinishedDraftIsNotMadeAgain(t *testing.T) {
	n := startWithLongValues(t)
	c := commandtest.Connect(t, n)
	c.Send("ZUNIONSTORE out 2 zset set")
	<-c.Woken
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c.Resume()
	runtime.ReadMemStats(&after)
	n.Expect("ZCARD out", strconv.Itoa(engine.LongWrite*3/2))
	if allocated, size := after.TotalAlloc-before.TotalAlloc, n.Run("MEMORY USAGE out").Int; int64(allocated) > size/2 {
		t.Errorf("storing a draft of %d bytes allocated %d", size, allocated)
	}
}

func TestAnOffloadedWriteCountsOnceAndObeysTheLatestSettings(t *testing.T) {
	n := startWithLongValues(t)
	payload := string(n.Run("DUMP zset").Text)
	n.Run("CONFIG RESETSTAT")
	n.Run("ZUNIONSTORE out 2 zset missing")
	info := commandtest.Text(n.Run("INFO everything"))
	for _, want := range []string{"keyspace_hits:1\r", "keyspace_misses:1\r", "cmdstat_zunionstore:calls=1,"} {
		if !strings.Contains(info, want) {
			t.Errorf("INFO lacks %q", want)
		}
	}

	writer := n.Engine.Local()
	writer.Send("ZDIFFSTORE", "out", "2", "zset", "missing")
	n.Run("CONFIG SET zset-max-listpack-entries 100000")
	writer.Receive()
	n.Expect("OBJECT ENCODING out", "listpack")

	n.Do("RESTORE", "copy", "0", payload)
	n.Expect("DEBUG DIGEST-VALUE copy", commandtest.Text(n.Run("DEBUG DIGEST-VALUE zset")))
	if reply := n.Do("RESTORE", "bad", "0", payload+"x"); !reply.IsError() {
		t.Errorf("a damaged payload gave %v", reply)
	}
	writer.Send("RESTORE", "refused", "0", payload)
	n.Run("CONFIG SET maxmemory 1")
	if reply := writer.Receive(); !strings.HasPrefix(string(reply.Text), "OOM") {
		t.Errorf("past maxmemory, got %v", reply)
	}
}

func TestAnOffloadedWriteRunsAlthoughItsClientSendsNoMore(t *testing.T) {
	n := startWithLongValues(t)
	c := commandtest.Connect(t, n)
	c.Send("SUNIONSTORE out set", "SPOP out")
	c.EndInput()
	n.Expect("SCARD out", strconv.Itoa(engine.LongWrite*3/2-1))
}
