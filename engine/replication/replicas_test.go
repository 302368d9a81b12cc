package replication_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/replication/feed"
	"github.com/cairn/cairn/rdb"
)

// takeUntil takes output, which another goroutine produces, until there is enough.
// It looks after each piece, since a producer that keeps ahead would otherwise be drained to its end.
func takeUntil(c *commandtest.Driver, enough func(taken []byte) bool) (taken []byte) {
	for !enough(taken) {
		piece, _ := c.Output(c.Node.Engine.Journal.Safe())
		if len(piece) == 0 {
			<-c.Woken
			c.Resume()
			continue
		}
		taken = append(taken, piece...)
		c.Sent(len(piece))
	}
	return taken
}

// takeFile reads the answer to PSYNC up to the end of a marked file, and returns the file.
func takeFile(c *commandtest.Driver) (file []byte) {
	takeUntil(c, func(taken []byte) (complete bool) {
		_, rest, _ := bytes.Cut(taken, []byte("$EOF:"))
		mark, rest, found := bytes.Cut(rest, []byte("\r\n"))
		file, complete = bytes.CutSuffix(rest, mark)
		return found && complete
	})
	return file
}

// attach returns a replica that has had a full sync, and acknowledged it.
func attach(t *testing.T, n *commandtest.Node) *commandtest.Driver {
	t.Helper()
	c := commandtest.Connect(t, n)
	c.Send("REPLCONF capa eof capa psync2 listening-port 7000 ip-address r.example", "PSYNC ? -1")
	takeFile(c)
	acknowledge(c)
	// The full sync hands over to the backlog on its own goroutine. A second connection, which continues, needs no waiting.
	c.Close()
	c = commandtest.Connect(t, n)
	at := replication.Of(n.Engine).Backlog().State()
	c.Send("REPLCONF capa psync2 listening-port 7000 ip-address r.example", fmt.Sprint("PSYNC ", at.ID, " ", at.Offset+1))
	c.Expect("OK, CONTINUE " + at.ID)
	return c
}

func acknowledge(c *commandtest.Driver) {
	c.Send(fmt.Sprint("REPLCONF ACK ", replication.Of(c.Node.Engine).Backlog().State().Offset))
}

func pass(n *commandtest.Node, seconds int64) {
	n.NowMs.Add(1000 * seconds)
	n.CatchUp()
}

func TestTheStreamHasEffectsInUnits(t *testing.T) {
	n := commandtest.Start(t, "--rename-command", "PUBLISH", "SHOUT")
	replica := attach(t, n)
	client := commandtest.Connect(t, n)
	client.Prepare("SET a 1 PX 5", "GET a", "DEL missing", "SHOUT news 1", "MULTI", "SHOUT news 2", "SELECT 3", "INCR b", "EXEC",
		`EVAL "redis.call('INCR', 'b')" 0`)
	replica.Expect("[SELECT 0], [SET a 1 PXAT 1000000000005], [PUBLISH news 1], " +
		"[MULTI], [PUBLISH news 2], [SELECT 3], [INCR b], [EXEC], [INCR b]")
	pass(n, 10)
	replica.Expect("[ping], [SELECT 0], [DEL a]")
}

// A relayed write is in the stream before the end of its hold gives it to the log, and committing it then would be fatal.
func TestNoReplicaWaitsForARecordThatTheLogLacks(t *testing.T) {
	n := commandtest.Start(t)
	tailing := attach(t, n)
	replication.Of(n.Engine).Backlog().Append([]byte("PING\r\n"), 0, n.Engine.Progress().Seq+1, 0)
	if taken, awaited := tailing.Take(); len(taken) > 0 || awaited != 0 {
		t.Errorf("got %q, awaiting record %d", taken, awaited)
	}
}

func TestNoReplicaSeesAWriteBeforeItIsSafe(t *testing.T) {
	n := commandtest.Start(t)
	tailing := attach(t, n)
	writer := commandtest.Connect(t, n)
	n.Log.Stall()
	writer.Send("SET k secret")
	if taken, awaited := tailing.Take(); len(taken) > 0 || awaited != n.Engine.Progress().Seq {
		t.Errorf("got %q, awaiting record %d", taken, awaited)
	}

	syncing := commandtest.Connect(t, n)
	syncing.Send("REPLCONF capa eof", "PSYNC ? -1")
	syncing.Expect("OK")
	n.Log.AwaitCommitter()
	syncing.Expect("")

	n.Commit()
	tailing.Expect("[SELECT 0], [SET k secret]")
	if !bytes.Contains(takeFile(syncing), []byte("secret")) {
		t.Error("the file lacks the write")
	}
}

func TestWaitCountsWhoHasTheClientsWrites(t *testing.T) {
	n := commandtest.Start(t)
	early := commandtest.Connect(t, n)
	early.Prepare("SET before 1")
	replica := attach(t, n)
	first := commandtest.Connect(t, n)
	second := commandtest.Connect(t, n)
	early.Send("MULTI", "WAIT 1 0", "EXEC")
	early.Expect("OK, QUEUED, [0]")

	first.Send("SET a 1", "WAIT 1 0")
	first.Expect("OK")
	replica.Expect("[SELECT 0], [SET a 1], [REPLCONF GETACK *]")
	offset := replication.Of(n.Engine).Backlog().State().Offset
	second.Send("SET b 1", "WAIT 1 0", "WAITAOF 1 1 0")
	replica.Send(fmt.Sprint("REPLCONF ACK ", offset, " FACK ", offset))
	first.Expect("1")
	second.Expect("OK")

	acknowledge(replica)
	second.Expect("1")
	first.Send("WAITAOF 1 1 0")
	first.Expect("[1 1]")
	replica.Send(fmt.Sprint("REPLCONF ACK 0 FACK ", replication.Of(n.Engine).Backlog().State().Offset))
	second.Expect("[1 1]")
}

func TestMinReplicasToWrite(t *testing.T) {
	n := commandtest.Start(t, "--min-replicas-to-write", "1", "--min-replicas-max-lag", "3")
	const refusal = "NOREPLICAS Not enough good replicas to write."
	n.Expect("SET k 1", refusal)
	n.Expect("GET k", "nil")
	for _, script := range []string{"return redis.call('SET', 'k', 1)", "#!lua\nreturn 1"} {
		if got := commandtest.Text(n.Do("EVAL", script, "0")); !strings.HasPrefix(got, refusal) {
			t.Errorf("%q: got %s", script, got)
		}
	}
	replica := attach(t, n)
	n.Expect("MULTI", "OK")
	n.Expect("SET k 1", "QUEUED")
	pass(n, 4)
	n.Expect("EXEC", "EXECABORT Transaction discarded because of: "+refusal)
	acknowledge(replica)
	n.Expect("SET k 1", "OK")
}

func TestWhenAReplicaIsDropped(t *testing.T) {
	for name, provoke := range map[string]func(*commandtest.Node, *commandtest.Driver){
		"silence": func(n *commandtest.Node, _ *commandtest.Driver) { pass(n, 61) },
		"lag":     func(n *commandtest.Node, _ *commandtest.Driver) { n.Do("SET", "k", strings.Repeat("x", 1<<20)) },
		"command": func(_ *commandtest.Node, replica *commandtest.Driver) { replica.Send("GET k") },
		"kill":    func(n *commandtest.Node, _ *commandtest.Driver) { n.Expect("CLIENT KILL TYPE replica", "1") },
	} {
		t.Run(name, func(t *testing.T) {
			n := commandtest.Start(t, "--timeout", "1", "--repl-backlog-size", "16kb", "--client-output-buffer-limit", "replica 1mb 0 0")
			replica := attach(t, n)
			n.Expect("CLIENT PAUSE 1000000 WRITE", "OK")
			for range 3 {
				replica.Feed([]byte("\n"))
				pass(n, 40)
			}
			n.Expect("CLIENT UNPAUSE", "OK")
			n.Expect("ROLE", "[master 42 [[r.example 7000 0]]]")
			provoke(n, replica)
			pass(n, 0)
			replica.Take()
			if !replica.Done() {
				t.Error("the replica is still connected")
			}
		})
	}
}

func TestAnUnusedBacklogIsFreedAndItsIDRetired(t *testing.T) {
	n := commandtest.Start(t, "--repl-backlog-ttl", "10")
	attach(t, n).Close()
	n.Run("SET k 1")
	before := replication.Of(n.Engine).Backlog().State()
	pass(n, 11)
	n.Run("SET k 2")
	if replication.Of(n.Engine).Backlog().Memory() != 0 {
		t.Error("the backlog is still there")
	}
	attach(t, n)
	if replication.Of(n.Engine).Backlog().Continue(before.ID, before.Offset) != nil {
		t.Error("a replica could continue without the write that was not fed")
	}
}

func TestReplconfRefusesBadOptions(t *testing.T) {
	n := commandtest.Start(t)
	n.Expect("REPLCONF capa", "ERR syntax error")
	n.Expect("REPLCONF capa unheard-of rdb-no-compress 1 version 9.1.0", "OK")
	n.Expect("REPLCONF colour red", "ERR Unrecognized REPLCONF option: colour")
	n.Expect("REPLCONF ip-address h,port=1", "ERR REPLCONF ip-address is not a host name or an address")
	n.Expect("REPLCONF rdb-filter-only keys", "ERR Unsupported rdb-filter-only option: keys")
	n.Expect("PSYNC id next", "ERR value is not an integer or out of range")
}

// This node has no disk, so the file is made only as fast as the replica takes it, while every key changes.
func TestAFileShowsOneInstant(t *testing.T) {
	n := commandtest.Start(t)
	const keys, hugeSize = 2000, 8 << 20
	fill := func(text string) {
		for i := range keys {
			n.Do("SELECT", fmt.Sprint(i%2))
			n.Do("SET", fmt.Sprint(i), text)
		}
	}
	fill("old")
	n.Do("SELECT", "0")
	n.Do("SET", "huge", strings.Repeat("x", hugeSize))
	replica := commandtest.Connect(t, n)
	replica.Send("REPLCONF capa eof", "PSYNC ? -1")
	head := takeUntil(replica, func(taken []byte) bool { return bytes.Contains(taken, []byte("xxxx")) })
	fill("new")
	_, head, _ = bytes.Cut(head, []byte("$EOF:"))
	mark := head[:feed.IDLength]
	head = head[feed.IDLength+2:]
	tail := takeUntil(replica, func(taken []byte) bool { return bytes.HasSuffix(taken, mark) })

	file, err := rdb.NewReader(bytes.NewReader(append(head, tail...)))
	seen := map[string]bool{}
	for err == nil && file.Next() {
		if name := string(file.Key.Name); file.Kind == rdb.KeyRecord && name != "huge" {
			file.Value.Next()
			if string(file.Value.Member) != "old" || seen[name] || file.Key.DB != int(name[len(name)-1]%2) {
				t.Fatalf("key %s in database %d is %q", name, file.Key.DB, file.Value.Member)
			}
			seen[name] = true
		}
	}
	if err != nil || file.Err() != nil || !file.Checksummed || len(seen) != keys {
		t.Errorf("%d keys: %v, %v", len(seen), err, file.Err())
	}
}

func TestTheBacklogKeepsItsSizeBeforeTheFirstTick(t *testing.T) {
	n := commandtest.Start(t)
	backlog := replication.Of(n.Engine).Backlog()
	start := aof.Position{ID: feed.NewID()}
	backlog.Restart(start)
	backlog.Append(make([]byte, 512<<10), 0, 0, 0)
	if backlog.Continue(start.ID, 0) == nil {
		t.Errorf("it starts at %d", backlog.State().First)
	}
}
