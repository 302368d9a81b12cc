package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/commandtest"
)

func TestAMessageToAServedWaiterFollowsItsReply(t *testing.T) {
	for _, test := range []struct{ wait, write, reply string }{
		{"BLPOP k 0", "LPUSH k v", "[k v]"},
		{"BLMPOP 0 1 k LEFT", "LPUSH k v", "[k [v]]"},
		{"BLMOVE k b LEFT RIGHT 0", "LPUSH k v", "v"},
		{"BZPOPMIN k 0", "ZADD k 1 v", "[k v 1]"},
		{"BZMPOP 0 1 k MIN", "ZADD k 1 v", "[k [[v 1]]]"},
	} {
		n := commandtest.Start(t, "--notify-keyspace-events", "Eg")
		waiter := connect(t, n)
		waiter.prepare("HELLO 3", "SUBSCRIBE __keyevent@0__:del", test.wait)
		n.Expect(test.write, "1")
		waiter.expect(test.reply + ", [message __keyevent@0__:del k]")
	}
}

func TestAWriteThatIsHeldBackIsNotRefusedForMemoryThatCanBeEvicted(t *testing.T) {
	n := commandtest.Start(t, "--maxmemory-policy", "allkeys-lru")
	for i := range 100 {
		n.Do("SET", fmt.Sprint(i), strings.Repeat("x", 10_000))
	}
	n.Expect("CLIENT PAUSE 1000 WRITE", "OK")
	n.Expect("CONFIG SET maxmemory 2000000", "OK")
	writer := connect(t, n)
	writer.send("SET k v")
	writer.expect("")
	n.Expect("CLIENT UNPAUSE", "OK")
	writer.expect("OK")
}

func TestTimeoutCountsFromTheLastByteEitherWay(t *testing.T) {
	n := commandtest.Start(t, "--timeout", "1")
	uploads := connect(t, n)
	downloads := connect(t, n)
	stuck := connect(t, n)
	uploads.Feed([]byte("*2\r\n$4\r\nECHO\r\n$3\r\n"))
	downloads.send("ECHO abcdef")
	stuck.send("PING")
	for range 3 {
		n.NowMs.Add(600)
		uploads.Feed([]byte("x"))
		downloads.Sent(1)
		n.Engine.Tick()
	}
	uploads.send()
	uploads.expect("xxx")
	downloads.take()
	downloads.send("PING")
	downloads.expect("PONG")
	stuck.Resume()
	if !stuck.Done() {
		t.Error("a client that reads nothing is still connected")
	}
}

func TestTimeoutSparesAClientThatWaitsForTheDisk(t *testing.T) {
	n := commandtest.Start(t, "--timeout", "1")
	writer := connect(t, n)
	n.Log.Stall()
	writer.send("SET k v")
	n.NowMs.Add(5000)
	n.Engine.Tick()
	commit(n)
	n.Engine.Tick()
	writer.Resume()
	writer.expect("OK")
}

// Every walk that is open makes each insertion and deletion dearer, for all clients.
func TestUnreadKeysRepliesBecomeOrdinaryOutput(t *testing.T) {
	n := commandtest.Start(t, "--enable-debug-command", "yes", "--client-output-buffer-limit", "normal 1mb 0 0")
	n.Expect("DEBUG POPULATE 5000", "OK")
	careless := connect(t, n)
	careless.send(strings.Repeat("KEYS *\n", 50))
	if !careless.Done() {
		t.Error("fifty unread lists of keys did not count against the output limit")
	}
}

func TestAConsumerNamedLikeTheKeywordHidesNoKey(t *testing.T) {
	n := commandtest.Start(t)
	n.Expect("COMMAND GETKEYS XREADGROUP COUNT 1 GROUP g STREAMS STREAMS k >", "[k]")
	n.Expect("COMMAND GETKEYS XREADGROUP GROUP STREAMS STREAMS NOACK STREAMS a b > >", "[a b]")
}

// manualSnapshots hands each request's outcome to the test.
type manualSnapshots struct {
	engine.Snapshots

	done func(error)
}

func (s *manualSnapshots) Request(done func(error)) { s.done = done }

func TestSaveIsAnsweredAfterAHalfClose(t *testing.T) {
	n := commandtest.Start(t)
	snapshots := new(manualSnapshots)
	n.Engine.Start(n.Log, snapshots, 0)
	c := connect(t, n)
	c.send("SAVE", "PING", "BLPOP l 0", "PING")
	c.EndInput()
	snapshots.done(nil)
	c.expect("OK, PONG")
	if !c.Done() {
		t.Error("the client is still connected")
	}
}

func TestTimePassesBehindASlowCommandInAPipeline(t *testing.T) {
	n := commandtest.Start(t, "--busy-reply-threshold", "1")
	runner := connect(t, n)
	go func() {
		<-runner.detached
		n.NowMs.Add(200)
		n.Expect("SCRIPT KILL", "OK")
		signal(runner.woken)
	}()
	runner.send("SET k v PX 100", "CLIENT REPLY SKIP", "EVAL 'while true do end' 0", "GET k")
	<-runner.woken
	runner.expect("OK, nil")
}

func TestADeletionWakesOnlyThoseWhoNeedTheKey(t *testing.T) {
	n := commandtest.Start(t)
	n.Expect("XGROUP CREATE s g $ MKSTREAM", "OK")
	reader := connect(t, n)
	popper := connect(t, n)
	reader.send("XREADGROUP GROUP g c BLOCK 0 STREAMS s s > >")
	popper.send("BLPOP l 0")
	expectBlocking := func(keys, onDeletion int) {
		t.Helper()
		n.Engine.Locked(0, func(*engine.Call) {
			if gotKeys, got := n.Engine.BlockingKeys(); gotKeys != keys || got != onDeletion {
				t.Errorf("clients wait for %d keys, and for the deletion of %d", gotKeys, got)
			}
		})
	}
	expectBlocking(2, 1)
	n.Expect("FLUSHALL", "OK")
	expectBlocking(1, 0)
	popper.expect("")
}
