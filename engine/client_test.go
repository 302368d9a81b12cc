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
		waiter := commandtest.Connect(t, n)
		waiter.Prepare("HELLO 3", "SUBSCRIBE __keyevent@0__:del", test.wait)
		n.Expect(test.write, "1")
		waiter.Expect(test.reply + ", [message __keyevent@0__:del k]")
	}
}

func TestAWriteThatIsHeldBackIsNotRefusedForMemoryThatCanBeEvicted(t *testing.T) {
	n := commandtest.Start(t, "--maxmemory-policy", "allkeys-lru")
	for i := range 100 {
		n.Do("SET", fmt.Sprint(i), strings.Repeat("x", 10_000))
	}
	n.Expect("CLIENT PAUSE 1000 WRITE", "OK")
	n.Expect("CONFIG SET maxmemory 2000000", "OK")
	writer := commandtest.Connect(t, n)
	writer.Send("SET k v")
	writer.Expect("")
	n.Expect("CLIENT UNPAUSE", "OK")
	writer.Expect("OK")
}

func TestTimeoutCountsFromTheLastByteEitherWay(t *testing.T) {
	n := commandtest.Start(t, "--timeout", "1")
	uploads := commandtest.Connect(t, n)
	downloads := commandtest.Connect(t, n)
	stuck := commandtest.Connect(t, n)
	uploads.Feed([]byte("*2\r\n$4\r\nECHO\r\n$3\r\n"))
	downloads.Send("ECHO abcdef")
	stuck.Send("PING")
	for range 3 {
		n.NowMs.Add(600)
		uploads.Feed([]byte("x"))
		downloads.Sent(1)
		n.Engine.Tick()
	}
	uploads.Send()
	uploads.Expect("xxx")
	downloads.Take()
	downloads.Send("PING")
	downloads.Expect("PONG")
	stuck.Resume()
	if !stuck.Done() {
		t.Error("a client that reads nothing is still connected")
	}
}

func TestTimeoutSparesAClientThatWaitsForTheDisk(t *testing.T) {
	n := commandtest.Start(t, "--timeout", "1")
	writer := commandtest.Connect(t, n)
	n.Log.Stall()
	writer.Send("SET k v")
	n.NowMs.Add(5000)
	n.Engine.Tick()
	n.Commit()
	n.Engine.Tick()
	writer.Resume()
	writer.Expect("OK")
}

// Every walk that is open makes each insertion and deletion dearer, for all clients.
func TestUnreadKeysRepliesBecomeOrdinaryOutput(t *testing.T) {
	n := commandtest.Start(t, "--enable-debug-command", "yes", "--client-output-buffer-limit", "normal 1mb 0 0")
	n.Expect("DEBUG POPULATE 5000", "OK")
	careless := commandtest.Connect(t, n)
	careless.Send(strings.Repeat("KEYS *\n", 50))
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
	c := commandtest.Connect(t, n)
	c.Send("SAVE", "PING", "BLPOP l 0", "PING")
	c.EndInput()
	snapshots.done(nil)
	c.Expect("OK, PONG")
	if !c.Done() {
		t.Error("the client is still connected")
	}
}

func TestTimePassesBehindASlowCommandInAPipeline(t *testing.T) {
	n := commandtest.Start(t, "--busy-reply-threshold", "1")
	runner := commandtest.Connect(t, n)
	go func() {
		<-runner.Detached
		n.NowMs.Add(200)
		n.Expect("SCRIPT KILL", "OK")
		runner.Wake()
	}()
	runner.Send("SET k v PX 100", "CLIENT REPLY SKIP", "EVAL 'while true do end' 0", "GET k")
	<-runner.Woken
	runner.Expect("OK, nil")
}

func TestADeletionWakesOnlyThoseWhoNeedTheKey(t *testing.T) {
	n := commandtest.Start(t)
	n.Expect("XGROUP CREATE s g $ MKSTREAM", "OK")
	reader := commandtest.Connect(t, n)
	popper := commandtest.Connect(t, n)
	reader.Send("XREADGROUP GROUP g c BLOCK 0 STREAMS s s > >")
	popper.Send("BLPOP l 0")
	expectBlocking := func(keys, onDeletion int) {
		t.Helper()
		n.Engine.Locked(0, func(*engine.ServerCall) {
			if gotKeys, got := n.Engine.Blocked.Keys(); gotKeys != keys || got != onDeletion {
				t.Errorf("clients wait for %d keys, and for the deletion of %d", gotKeys, got)
			}
		})
	}
	expectBlocking(2, 1)
	n.Expect("FLUSHALL", "OK")
	expectBlocking(1, 0)
	popper.Expect("")
}
