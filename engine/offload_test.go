package engine_test

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/commandtest"
)

// startWithLongValues starts a node on which holds do not lapse, so that a pause of the test lets nobody overtake.
func startWithLongValues(t *testing.T) *commandtest.Node {
	t.Helper()
	n := commandtest.Start(t, "--enable-debug-command", "yes")
	n.Engine.WaitForSlowClients()
	addLongValues(n)
	return n
}

// addLongValues adds the keys set, zset, places, list and queue, each just long enough for a draft.
func addLongValues(n *commandtest.Node) {
	set := []string{"SADD", "set"}
	zset := []string{"ZADD", "zset"}
	list := []string{"RPUSH", "list"}
	places := []string{"GEOADD", "places"}
	for i := range engine.LongWrite * 3 / 2 {
		text := strconv.Itoa(i)
		set = append(set, text)
		zset = append(zset, text, text)
		list = append(list, text)
		if i < engine.LongWrite/4 {
			places = append(places, "13."+text, "52."+text[len(text)-1:], text)
		}
	}
	for _, args := range [][]string{set, zset, list, places} {
		n.Do(args...)
	}
	// It is longer, since a search is less work.
	for range 3 {
		n.Do(slices.Concat([]string{"RPUSH", "queue"}, list[2:])...)
	}
}

func runAll(n *commandtest.Node, lines ...string) (last string) {
	for line := range strings.SplitSeq(strings.Join(lines, ";"), ";") {
		last = commandtest.Text(n.Run(line))
	}
	return last
}

// unnamed is a script that runs a command without naming its keys.
const unnamed = "EVAL return(redis.call(unpack(ARGV))) 0 "

func TestALongWriteIsOneStepWhateverComesWhileItIsOffloaded(t *testing.T) {
	n := startWithLongValues(t)
	writer := n.Engine.Local()
	const near = " FROMLONLAT 13.5 52.5 BYRADIUS 50 km"
	for _, test := range []struct{ source, write, meanwhile string }{
		{"set", "SUNIONSTORE out in few", "SADD few b"},
		{"set", "SUNIONSTORE out in missing", "SADD missing b"},
		{"set", "SDIFFSTORE out in few", "RENAME in away;SREM away 7;RENAME away in"},
		{"set", "SINTERSTORE out in in", "SET in text"},
		{"zset", "ZUNIONSTORE out 2 in few WEIGHTS -2 3", "SADD few 7"},
		{"zset", "ZINTERSTORE in 2 in set", "ZINCRBY in 5 7"},
		{"zset", "ZRANGESTORE out in 1 -1", "DEL in"},
		{"zset", "ZREMRANGEBYSCORE in 3 33000", "ZADD in 5 new"},
		{"list", "SORT in DESC STORE out", "LSET in 9 text"},
		{"queue", "LREM in 0 7", "RPUSH in 7"},
		{"queue", "LREM in -3 7", "LPOP in 9"},
		{"queue", "LREM in 1 absent", "RPUSH in absent"},
		{"queue", "LINSERT in AFTER last new", "RPUSH in last"},
		{"list", "LMOVEM in out LEFT LEFT COUNT 40000 OBO", "RPUSH out a"},
		{"list", "LMOVEM in out RIGHT LEFT COUNT 90000 BULK", "LPOP in"},
		{"list", "LMOVEM in in LEFT LEFT COUNT 40000 OBO", "LPOP in"},
		{"list", "LMOVEM in in LEFT RIGHT COUNT 90000 BULK", "LPOP in"},
		{"places", "GEOSEARCHSTORE out in" + near + " STOREDIST", "GEOADD in 13.5 52.5 new"},
		{"places", "GEOSEARCHSTORE in in" + near + " DESC COUNT 9", "ZREM in 55"},
	} {
		reset := "DEL out missing few;SADD few a;COPY " + test.source + " in REPLACE"
		// outcome runs the write, and returns its reply, what was logged and the values.
		outcome := func(run func() string) string {
			runAll(n, reset)
			n.Log.Forget()
			return run() + runAll(n, "DEBUG DIGEST-VALUE in out") + strings.Join(n.Logged(), "\n")
		}
		underLock := func() string { return runAll(n, "MULTI", test.write, "EXEC") }
		offloadAround := func(meanwhile func()) string {
			writer.Send(strings.Fields(test.write)...)
			if len(n.Logged()) > 0 {
				t.Errorf("%s was not offloaded", test.write)
			}
			meanwhile()
			return "[" + commandtest.Text(writer.Receive()) + "]"
		}

		first, rest, _ := strings.Cut(test.meanwhile+";PING", ";")
		want := outcome(func() string { return underLock() + runAll(n, first) + runAll(n, rest) })
		if want != outcome(func() string {
			reply := offloadAround(func() { n.Send(strings.Fields(first)...) })
			return reply + commandtest.Text(n.Receive()) + runAll(n, rest)
		}) {
			t.Errorf("%s did not hold %s up, or differs", test.write, test.meanwhile)
		}

		scripts := unnamed + strings.ReplaceAll(test.meanwhile, ";", ";"+unnamed)
		want = outcome(func() string {
			runAll(n, scripts)
			return underLock()
		})
		if want != outcome(func() string { return offloadAround(func() { runAll(n, scripts) }) }) {
			t.Errorf("%s does not follow a script's %s", test.write, test.meanwhile)
		}
	}
}

func TestOnlyWritersOfASourceWaitAndNoneIsOvertaken(t *testing.T) {
	n := startWithLongValues(t)
	long := commandtest.Connect(t, n)
	held := commandtest.Connect(t, n)
	other := commandtest.Connect(t, n)
	long.Send("SUNIONSTORE out set", "SUNIONSTORE out set")
	held.Send("MULTI", "SADD set new", "EXEC")
	held.Expect("OK, QUEUED")
	other.Send("SET out 1", "SISMEMBER set new", "COPY set copy", unnamed+"INCR out", "SELECT 1", "SADD set new")
	other.Expect("OK, 0, 1, 2, OK, 1")

	// The second long write is there first, but must let the transaction pass.
	<-long.Woken
	long.Resume()
	held.Settle()
	held.Expect("[1]")
	long.Settle()
	long.Expect(fmt.Sprintf("%d, %d", engine.LongWrite*3/2, engine.LongWrite*3/2+1))
}

func TestADraftThatAScriptHasSpoiledIsMadeAgainWhileScriptsWait(t *testing.T) {
	n := startWithLongValues(t)
	long := commandtest.Connect(t, n)
	long.Send("SUNIONSTORE out set")
	n.Expect(unnamed+"SADD set new", "1")
	<-long.Woken
	long.Resume()
	n.Expect("EXISTS out", "0")
	n.Send(strings.Fields(unnamed + "SADD set newer")...)
	long.Settle()
	long.Expect(strconv.Itoa(engine.LongWrite*3/2 + 1))
	n.Receive()
	n.Expect("SCARD set", strconv.Itoa(engine.LongWrite*3/2+2))
}

func TestClientsThatNeverComeBackHoldNobodyForEver(t *testing.T) {
	n := commandtest.Start(t)
	addLongValues(n)
	n.Run("CONFIG RESETSTAT")
	var absent []*commandtest.Driver
	for range 6 {
		c := commandtest.Connect(t, n)
		c.Send("ZUNIONSTORE out 1 set")
		absent = append(absent, c)
	}
	n.Expect("EXISTS out", "0")
	n.Expect("SADD set new", "1")
	size := strconv.Itoa(engine.LongWrite*3/2 + 1)
	n.Expect("SUNIONSTORE copy set", size)
	for _, c := range absent {
		c.Settle()
		c.Expect(size)
	}
	if info := commandtest.Text(n.Run("INFO stats")); !strings.Contains(info, "keyspace_hits:7\r") {
		t.Errorf("each source is to count once: %s", info)
	}
}

func TestALongMoveWhoseSourceWentMeanwhileBlocks(t *testing.T) {
	n := startWithLongValues(t)
	c := commandtest.Connect(t, n)
	c.Send("BLMOVEM list out LEFT LEFT 0 COUNT 40000 BULK")
	n.Run("FLUSHALL")
	<-c.Woken
	c.Resume()
	n.Run("RPUSH list a")
	c.Settle()
	c.Expect("[a]")
}

func TestALongRestoreIsLoggedWithTheDeadlineThatItGives(t *testing.T) {
	n := startWithLongValues(t)
	writer := n.Engine.Local()
	writer.Send("RESTORE", "copy", "5000", string(n.Run("DUMP zset").Text))
	n.NowMs.Add(1000)
	writer.Receive()
	for _, node := range []*commandtest.Node{n, n.Replayed()} {
		node.Expect("PTTL copy", "4000")
		node.Expect("ZDIFF 2 zset copy", "[]")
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
	for _, end := range []func(*commandtest.Driver){
		(*commandtest.Driver).EndInput,
		func(c *commandtest.Driver) {
			if c.LosePeer() {
				c.Resume()
			}
		},
	} {
		n.Run("DEL out")
		c := commandtest.Connect(t, n)
		c.Send("SUNIONSTORE out set", "SPOP out")
		end(c)
		n.Expect("SCARD out", strconv.Itoa(engine.LongWrite*3/2-1))
	}
}
