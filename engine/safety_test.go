package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
)

const library = `FUNCTION LOAD "#!lua name=l\nredis.register_function('f', function() return 7 end)"`

func TestNothingShowsAWriteBeforeItIsSafe(t *testing.T) {
	for name, test := range map[string]struct{ before, write, after, shown string }{
		"the key":          {"", "SET k v", "GET k", "v"},
		"its absence":      {"SET k v", "DEL k", "EXISTS k", "0"},
		"a flush":          {"SET k v", "FLUSHALL", "GET k", "nil"},
		"a swap":           {"SET k v", "SWAPDB 0 1", "GET k", "nil"},
		"a count":          {"", "SET k v", "DBSIZE", "1"},
		"a scan":           {"", "SET k v", "SCAN 0", "[0 [k]]"},
		"a pattern":        {"RPUSH l 1", "SET w1 v", "SORT_RO l GET w*", "[v]"},
		"a script":         {"", "SET k v", `EVAL "return redis.call('GET','k')" 0`, "v"},
		"a new function":   {"", library, "FCALL f 0", "7"},
		"a lost function":  {library, "FUNCTION FLUSH", "FCALL f 0", "ERR Function not found"},
		"a blocked client": {"BLPOP l 0", "RPUSH l v", "", "[l v]"},
		"a spoilt watch":   {"WATCH k\nMULTI", "SET k v", "EXEC", "nil"},
		"an invalidation":  {"HELLO 3\nCLIENT TRACKING ON\nGET k", "SET k v", "", "[invalidate [k]]"},
		"a message":        {"SUBSCRIBE c", "SET k v\nPUBLISH c m", "", "[message c m]"},
		"a notification":   {"CONFIG SET notify-keyspace-events E$\nSUBSCRIBE __keyevent@0__:set", "SET k v", "", "[message __keyevent@0__:set k]"},
		"a monitor":        {"MONITOR", "SET k v", "", `1000000000.000000 [0 ] "SET" "k" "v"`},
		"an eviction":      {"SET k v\nCONFIG SET maxmemory-policy allkeys-lru maxmemory 1", "", "GET k", "nil"},
	} {
		t.Run(name, func(t *testing.T) {
			n := commandtest.Start(t)
			writer := connect(t, n)
			reader := connect(t, n)
			reader.prepare(test.before)
			n.Log.Stall()
			writer.send(test.write)
			reader.send(test.after)
			writer.expect("")
			reader.expect("")
			commit(n)
			reader.expect(test.shown)
		})
	}
}

func TestAStreamWaitsForTheWriteThatItShows(t *testing.T) {
	n := commandtest.Start(t)
	writer := connect(t, n)
	reader := connect(t, n)
	n.Log.Stall()
	writer.send("RPUSH l" + strings.Repeat(" x", 5000))
	reader.send("LRANGE l 0 -1")
	if taken, awaited := reader.take(); len(taken) > 0 || awaited != 1 {
		t.Errorf("%d bytes went out, and the rest waits for record %d", len(taken), awaited)
	}
}

func TestAStalledDiskHoldsUpNoOtherKey(t *testing.T) {
	n := commandtest.Start(t)
	writer := connect(t, n)
	reader := connect(t, n)
	writer.prepare("SET other v", library)
	n.Log.Stall()
	writer.send("SET k v")
	reader.send("GET other", "PING", "FCALL f 0")
	reader.expect("v, PONG, 7")
}

func TestEveryOneOfManyUnsafeWritesHoldsUpItsReaders(t *testing.T) {
	const keys = 3000
	n := commandtest.Start(t)
	n.Log.Stall()
	mset := []byte("MSET")
	for i := range keys {
		mset = fmt.Appendf(mset, " %d v", i)
	}
	connect(t, n).send(string(mset))
	for _, i := range []int{0, keys / 2, keys - 1} {
		reader := connect(t, n)
		reader.send(fmt.Sprint("GET ", i))
		reader.expect("")
	}
}

// A driver would ask the log to commit that record, which the log takes for a fatal mistake.
func TestNobodyWaitsForTheRecordOfABusyScript(t *testing.T) {
	n := commandtest.Start(t, "--busy-reply-threshold", "1")
	runner := connect(t, n)
	other := connect(t, n)
	n.Log.Stall()
	runner.send("SET earlier v")
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		runner.send(`EVAL "redis.call('SET','k','v') while true do end" 0`)
	}()
	<-runner.detached
	other.send("WATCH k")
	if _, awaited := other.take(); awaited > 1 {
		t.Errorf("WATCH waits for record %d, which the log does not have", awaited)
	}
	n.Engine.Stop()
	<-ended
	if logged := n.Logged(); len(logged) != 1 {
		t.Errorf("a script that was stopped reached the log: %q", logged)
	}
}
