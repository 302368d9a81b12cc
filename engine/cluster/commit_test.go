package cluster_test

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/tools/backup"
)

func loneServer(t *testing.T, directives ...string) *machine {
	m := &machine{t: t, group: new(group), port: freePort(t), fs: sim.New(3)}
	must(t, m.startWith(directives...))
	t.Cleanup(func() { m.cutPower() })
	return m
}

func TestNothingShowsAWriteThatAMemberLacks(t *testing.T) {
	_, primary, replicas := startGroup(t)
	plain := loneServer(t, "--replicaof", "127.0.0.1", strconv.Itoa(primary.port))
	primary.await("SET k old", "OK")
	plain.await("GET k", "old")
	replicas[1].await("GET k", "old")
	replicas[1].await("CONFIG SET notify-keyspace-events KA", "OK")
	listener := replicas[1].dial()
	listener.send("SUBSCRIBE __keyspace@0__:k")
	listener.receive()

	thaw := replicas[0].stall()
	writer := primary.dial()
	replicas[1].awaitChange(func() { writer.send("SET k new") })
	reader := replicas[1].dial()
	reader.send("GET k")
	saver := primary.dial()
	saver.send("SAVE")
	for name, c := range map[string]client{"writer": writer, "reader": reader, "subscriber": listener, "saver": saver} {
		if got := c.receive(); got != closed && !strings.HasPrefix(got, "ERR") && !strings.Contains(got, "DOWN ") {
			t.Errorf("the %s got %s", name, got)
		}
	}
	plain.await("GET k", "old")
	primary.await("SET other v", "CLUSTERDOWN")

	thaw()
	for _, m := range []*machine{primary, replicas[0], replicas[1], plain} {
		m.await("GET k", "new")
	}
}

func TestWithTooFewCopiesTheGroupRefusesUntilOneIsBack(t *testing.T) {
	g, primary, replicas := startGroup(t)
	primary.await("SET k v", "OK")
	replicas[0].cutPower()
	replicas[1].cutPower()
	g.release()
	primary.await("GET k", "CLUSTERDOWN The group is down: too few copies")
	primary.await("SET k w", "CLUSTERDOWN")
	primary.await("PING", "PONG")
	replicas[0].start()
	primary, _ = g.hold()
	primary.await("GET k", "v")
}

func TestAHealthyGroupServesWhileEtcdIsAway(t *testing.T) {
	_, primary, replicas := startGroup(t)
	eventually(t, "the node knows that etcd is away", func() bool { return !primary.status().Etcd.Reachable })
	time.Sleep(2 * timeout)
	primary.await("SET k v", "OK")
	replicas[0].await("GET k", "v")
	if lose := primary.status().CanLose; lose != 0 {
		t.Errorf("without etcd the group claims to bear %d losses", lose)
	}
}

func TestAKeyThatWasMissedStaysGoneUnderASlowerClock(t *testing.T) {
	g, old, _ := startGroup(t)
	for _, name := range []string{"k", "listed"} {
		old.await("SET "+name+" v EX 1000", "OK")
	}
	for _, name := range []string{"h", "scanned"} {
		old.await("HSETEX "+name+" EX 1000 FIELDS 1 f v", "1")
	}
	old.await("CLIENT PAUSE 600000 WRITE", "OK")
	old.ahead.Store(int64(time.Hour))
	old.await("CLIENT PAUSE 600000 WRITE", "OK")
	old.await("GET k", "(nil)")
	old.await("KEYS l*", "[]")
	old.await("HGETALL h", "[]")
	old.await("HSCAN scanned 0", "[0 []]")
	old.cutPower()
	primary, _ := g.hold()
	primary.await("EXISTS k listed h scanned", "0")
}

func TestWaitCountsTheMembersAndMessagesReachThem(t *testing.T) {
	_, primary, replicas := startGroup(t)
	listener := replicas[0].dial()
	listener.send("SUBSCRIBE news")
	listener.receive()
	eventually(t, "a write is waited for", func() bool {
		c := primary.dial()
		c.send("SET k v", "WAIT 2 0", "WAITAOF 1 2 0")
		return c.receive()+c.receive()+c.receive() == "OK2[1 2]"
	})
	primary.await("PUBLISH news hello", "0")
	if got := listener.receive(); got != "[message news hello]" {
		t.Errorf("the subscriber got %s", got)
	}
}

func TestMigrateSendsOnlyWhatIsCommitted(t *testing.T) {
	_, primary, replicas := startGroup(t)
	target := loneServer(t)
	migrate := fmt.Sprint("MIGRATE 127.0.0.1 ", target.port, " k 0 ")
	thaw := replicas[0].stall()
	c := primary.sendWrite("SET k v", migrate+"100")
	c.receive()
	target.await("EXISTS k", "0")
	thaw()
	primary.await(migrate+"60000 REPLACE", "OK")
	target.await("GET k", "v")
	replicas[1].await("EXISTS k", "0")
}

func TestAGroupWhoseDisksAreAllFullStillDeletes(t *testing.T) {
	g, primary, replicas := startGroup(t)
	primary.await("MSET a 1 b 2", "OK")
	for _, m := range g.nodes {
		m.fs.SetCapacity(m.fs.Used())
	}
	eventually(t, "the primary refuses", func() bool {
		got := primary.flood()
		return strings.HasPrefix(got, "MISCONF") || strings.HasPrefix(got, "CLUSTERDOWN Too few")
	})
	primary.await("DEL a", "1")
	replicas[0].await("MGET a b", "[(nil) 2]")
}

func TestABackupOfAMembersDirectoryWaitsForTheCommit(t *testing.T) {
	_, primary, replicas := startGroup(t)
	primary.await("SET k old", "OK")
	thaw := replicas[0].stall()
	primary.sendWrite("SET k new")
	eventually(t, "the primary has synced it", func() bool { return primary.Parts.Log.Synced() == primary.Parts.Log.Stats().Seq })
	outcome := make(chan error, 1)
	go func() {
		_, err := backup.Write(primary.fs, "/data", io.Discard, nil)
		outcome <- err
	}()
	select {
	case err := <-outcome:
		if err == nil {
			t.Fatal("the backup has a write that a member lacks")
		}
	case <-time.After(timeout):
		thaw()
		must(t, <-outcome)
	}
}

func TestWaitDoesNotCountAMemberThatIsDropped(t *testing.T) {
	g, primary, replicas := startGroup(t)
	primary.await("SET k old", "OK")
	replicas[0].stall()
	c := primary.sendWrite("SET k new", "WAIT 2 50")
	g.release()
	if got := c.receive() + c.receive(); got == "OK2" {
		t.Error("WAIT counts a member whose disk stands still")
	}
}

func TestAWriteLargerThanTheReplicasOutputLimitIsCommitted(t *testing.T) {
	_, primary, replicas := startGroup(t)
	eventually(t, "the limits are set", func() bool {
		return text(primary.dial().Do("CONFIG", "SET", "repl-backlog-size", "16kb", "client-output-buffer-limit", "replica 64kb 0 0")) == "OK"
	})
	primary.sendWrite("SET k " + strings.Repeat("x", 8<<20))
	replicas[0].await("STRLEN k", strconv.Itoa(8<<20))
}
