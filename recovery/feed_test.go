package recovery

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/replication/replica"
)

func (m machine) replica() (*testNode, *scriptedPrimary) {
	n := m.start()
	p := newPrimary(m.t)
	p.lead(n)
	p.sync(3)
	return n, p
}

func TestARestartGoesOnInTheSelectedDatabase(t *testing.T) {
	for _, snapshot := range []bool{false, true} {
		n, p := newMachine(t).replica()
		p.commit("SELECT 2", "INCR count")
		if snapshot {
			n.save()
		}
		must(t, n.Close())
		n = n.start()
		equal(t, p.lead(n), next(p.offset))
		p.write("+CONTINUE\r\n")
		p.commit("INCR count")
		equal(t, n.contents()["2 count"], "-1 string2")
	}
}

func TestATransactionThatIsCutIsAskedForAgain(t *testing.T) {
	n, p := newMachine(t).replica()
	p.commit("INCR count")
	whole := p.offset
	p.send("MULTI", "SELECT 1", "INCR count")
	eventually(t, "the start has come", func() bool { return n.link().ReadOffset == p.offset })
	must(t, p.conn.Close())

	equal(t, p.accept(), next(whole))
	p.write("+CONTINUE " + primaryID + "\r\n")
	p.offset = whole
	p.commit("INCR count", "MULTI", "SELECT 1", "INCR count", "EXEC")
	got := n.contents()
	equal(t, got["0 count"]+got["1 count"], "-1 string2-1 string1")
}

func TestARenamedCommandIsFollowedUnderEitherName(t *testing.T) {
	n, p := newMachine(t, "--rename-command", "INCR", "BUMP").replica()
	p.commit("INCR count", "bump count")
	equal(t, n.contents()["0 count"], "-1 string2")
	n.contents().expect(t, newMachine(t).with(n.fs.AfterKill(1)).start().contents())
}

func TestAUnitMayBeLongerThanAnyBufferOrLimit(t *testing.T) {
	n, p := newMachine(t, "--proto-max-bulk-len", "1mb", "--client-query-buffer-limit", "1mb", "--rename-command", "RPUSH", "").replica()
	commands := []string{"MULTI", "SET long " + strings.Repeat("x", 3<<20)}
	for i := range 20_000 {
		commands = append(commands, fmt.Sprint("RPUSH list ", i))
	}
	p.commit(append(commands, "EXEC", "RPUSH list last")...)
	for _, node := range []*testNode{n, n.killed().start()} {
		equal(t, node.do("STRLEN", "long").Int, 3<<20)
		equal(t, node.do("LLEN", "list").Int, 20_001)
	}
}

func TestWhatCannotBeAppliedStopsReplicationAtTheLastWholeUnit(t *testing.T) {
	const script = "redis.call('incr','count')redis.call('lpush','count','x')"
	for phrase, commands := range map[string][]string{
		`["VADD" "k"]: "Cairn has no such command"`: {"MULTI", "INCR count", "VADD k VALUES 1 1 e", "EXEC"},
		"wrong number of arguments":                 {"INCR"},
		"no place in a primary's feed":              {"REPLICAOF NO ONE"},
		`["MIGRATE" "127.0.0.1"]: "it has no place`: {"MIGRATE 127.0.0.1 0 absent 0 1"},
		"its script calls migrate":                  {"EVAL redis.call('incr','count')redis.pcall('migrate','127.0.0.1',0,'count',0,1) 0"},
		"DB index is out of range":                  {"SELECT 9"},
		`["LPUSH" "count"]: "WRONGTYPE`:             {"MULTI", "INCR count", "FUNCTION FLUSH", "DEL synced:1", "SELECT 1", "SET count v", "LPUSH count x", "EXEC"},
		`["EVAL" "redis.call`:                       {"EVAL " + script + " 0"},
		"EXEC without MULTI":                        {"EXEC"},
	} {
		n, p := newMachine(t).replica()
		p.commit("SET count 1")
		want := n.contents()
		want["0 before"] = "-1 stringv"
		p.send("SET before v")
		whole := p.offset
		p.send(append(commands, "SET after v")...)
		n.awaitFailure(phrase)
		n.logged("replication has stopped")
		equal(t, n.link().Stopped, true)
		equal(t, n.link().State, replica.LinkWaiting)
		want.expect(t, n.contents())
		equal(t, n.do("FCALL_RO", "hi", "0").Int, 7)

		n.save()
		restarted := n.killed().start()
		want.expect(t, restarted.contents())
		equal(t, newPrimary(t).lead(restarted), next(whole))

		equal(t, p.lead(n), "? -1")
		p.sync(2).expect(t, n.contents())
	}
}

func TestAFileThatCannotBeLoadedStopsReplication(t *testing.T) {
	n, old := newMachine(t).withOldData()
	p := newPrimary(t)
	p.lead(n)
	sent, _ := fullSync(10)
	p.write(strings.Replace(sent, "synced:5", "synced:x", 1))
	n.awaitFailure("checksum")
	equal(t, n.link().Stopped, true)
	old.expect(t, n.contents())
}

func TestOnlyWhatIsSafeIsAcknowledged(t *testing.T) {
	n, p := newMachine(t).replica()
	reached, release := n.stall(func(op sim.Op) bool { return op.Kind == sim.Write })
	p.send("SET k v", "REPLCONF GETACK *")
	<-reached
	safe, synced := p.ack()
	equal(t, [2]int64{safe, synced}, [2]int64{startOffset, startOffset})
	release()
	p.awaitAck()
	equal(t, n.with(n.fs.AfterPowerCut(1)).start().do("GET", "k").String(), "v")
}

func TestOnlyWhatIsSyncedIsAcknowledgedAsSuch(t *testing.T) {
	n, p := newMachine(t, "--appendfsync", "no").replica()
	p.commit("SET k v")
	p.send("REPLCONF GETACK *")
	if safe, synced := p.ack(); safe <= startOffset || synced != startOffset {
		t.Fatalf("before a sync, the offsets are %d and %d", safe, synced)
	}
	must(t, n.Log.Sync(n.Engine.Progress().Seq))
	p.send("REPLCONF GETACK *")
	eventually(t, "the sync is reported", func() bool { _, synced := p.ack(); return synced == p.offset })
}

func TestAFullDiskDelaysTheFeed(t *testing.T) {
	const writes = 400
	m := newMachine(t)
	p := newPrimary(t)
	o := m.setup()
	o.Manual = false
	n := m.startWith(o)
	p.lead(n)
	p.sync(3)
	n.fs.SetCapacity(n.fs.Used())
	for range writes {
		p.send("RPUSH list " + strings.Repeat("x", 200))
	}
	eventually(t, "the log takes no more", func() bool { return n.Engine.Health().Fault != nil })
	p.send("REPLCONF GETACK *")
	p.awaitSilence()
	n.fs.SetCapacity(0)
	p.commit()
	equal(t, n.do("LLEN", "list").Int, writes)
	n.contents().expect(t, n.with(n.fs.AfterPowerCut(1)).start().contents())
}

func TestAReplicaLeavesExpiryAndEvictionToItsPrimary(t *testing.T) {
	n, p := newMachine(t, "--maxmemory", "1", "--maxmemory-policy", "allkeys-lru").replica()
	p.commit("SET brief 1 PX 1000", "HSET hash brief 1 kept 1", "HPEXPIRE hash 1000 FIELDS 1 brief")
	n.wait(2 * time.Second)
	n.Engine.Tick()
	equal(t, n.do("GET", "brief").Null, true)
	equal(t, n.do("HGETALL", "hash").String(), "[kept 1]")
	equal(t, n.do("DBSIZE").Int, 5)

	// By the primary's clock they were still alive.
	p.commit("INCR brief", "PERSIST brief", "HINCRBY hash brief 1", "HPERSIST hash FIELDS 1 brief", "SET past v PXAT 5")
	equal(t, n.do("GET", "brief").String()+n.do("HGET", "hash", "brief").String(), "22")
	equal(t, n.do("DBSIZE").Int, 6)

	n.do("CONFIG", "SET", "maxmemory", "0")
	n.contents().expect(t, newMachine(t).with(n.fs.AfterKill(1)).start().contents())
	n.do("REPLICAOF", "NO", "ONE")
	for more := true; more; { // a busy machine can use up a tick's budget
		more = n.Engine.Tick()
	}
	equal(t, n.do("DBSIZE").Int, 5)
}

func TestASilentPrimaryIsLeft(t *testing.T) {
	n, p := newMachine(t).replica()
	n.do("CONFIG", "SET", "repl-timeout", "1")
	p.commit("PING")
	equal(t, p.accept(), next(p.offset))
	n.logged("silent for repl-timeout")
}
