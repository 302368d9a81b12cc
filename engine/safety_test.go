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
			writer := commandtest.Connect(t, n)
			reader := commandtest.Connect(t, n)
			reader.Prepare(test.before)
			n.Log.Stall()
			writer.Send(test.write)
			reader.Send(test.after)
			writer.Expect("")
			reader.Expect("")
			n.Commit()
			reader.Expect(test.shown)
		})
	}
}

func TestAStreamWaitsForTheWriteThatItShows(t *testing.T) {
	n := commandtest.Start(t)
	writer := commandtest.Connect(t, n)
	reader := commandtest.Connect(t, n)
	n.Log.Stall()
	writer.Send("RPUSH l" + strings.Repeat(" x", 5000))
	reader.Send("LRANGE l 0 -1")
	if taken, awaited := reader.Take(); len(taken) > 0 || awaited != 1 {
		t.Errorf("%d bytes went out, and the rest waits for record %d", len(taken), awaited)
	}
}

func TestAStalledDiskHoldsUpNoOtherKey(t *testing.T) {
	n := commandtest.Start(t)
	writer := commandtest.Connect(t, n)
	reader := commandtest.Connect(t, n)
	writer.Prepare("SET other v", library)
	n.Log.Stall()
	writer.Send("SET k v")
	reader.Send("GET other", "PING", "FCALL f 0")
	reader.Expect("v, PONG, 7")
}

func TestEveryOneOfManyUnsafeWritesHoldsUpItsReaders(t *testing.T) {
	const keys = 3000
	n := commandtest.Start(t)
	n.Log.Stall()
	mset := []byte("MSET")
	for i := range keys {
		mset = fmt.Appendf(mset, " %d v", i)
	}
	commandtest.Connect(t, n).Send(string(mset))
	for _, i := range []int{0, keys / 2, keys - 1} {
		reader := commandtest.Connect(t, n)
		reader.Send(fmt.Sprint("GET ", i))
		reader.Expect("")
	}
}

// A driver would ask the log to commit that record, which the log takes for a fatal mistake.
func TestNobodyWaitsForTheRecordOfABusyScript(t *testing.T) {
	n := commandtest.Start(t, "--busy-reply-threshold", "1")
	runner := commandtest.Connect(t, n)
	other := commandtest.Connect(t, n)
	n.Log.Stall()
	runner.Send("SET earlier v")
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		runner.Send(`EVAL "redis.call('SET','k','v') while true do end" 0`)
	}()
	<-runner.Detached
	other.Send("WATCH k")
	if _, awaited := other.Take(); awaited > 1 {
		t.Errorf("WATCH waits for record %d, which the log does not have", awaited)
	}
	n.Engine.Stop()
	<-ended
	if logged := n.Logged(); len(logged) != 1 {
		t.Errorf("a script that was stopped reached the log: %q", logged)
	}
}
