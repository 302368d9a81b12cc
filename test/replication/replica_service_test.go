package replication

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

func expectNext(t *testing.T, c *harness.Client, want string) {
	t.Helper()
	if got := replies.Format(c.Receive()); !strings.Contains(got, want) {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func awaitBlocked(t *testing.T, c *harness.Client, clients int64) {
	t.Helper()
	harness.Check(t, c.AwaitInfo("clients", "blocked_clients", clients))
}

func TestAReplicaAnswersAsRedisDoes(t *testing.T) {
	t.Parallel()
	source := startPeer(t, harness.Redis88)
	primary := source.Client()
	cairn := harness.StartCairn(t, following(source.Addr())...).Client()
	redis := startPeer(t, harness.Redis88, following(source.Addr())...).Client()
	for _, command := range []string{
		"DEBUG|SET-ACTIVE-EXPIRE|0", "SET|k|v", "PFADD|sketch|a", "HSET|hash|gone|1|kept|2", "SET|gone|v|PX|200", "HPEXPIRE|hash|200|FIELDS|1|gone",
		"FUNCTION|LOAD|#!lua name=lib\nredis.register_function('writes', function() return 1 end)",
	} {
		primary.Must(strings.Split(command, "|")...)
	}
	awaitSync(t, primary, cairn)
	awaitSync(t, primary, redis)
	harness.Eventually(t, "the deadlines pass", func() bool { return redis.Must("HEXISTS", "hash", "gone").Int == 0 })

	compare := func(commands ...string) {
		t.Helper()
		for _, command := range commands {
			args := strings.Split(command, "|")
			cairn.Expect(replies.Format(redis.Do(args...)), args...)
		}
	}
	everything := []string{
		"GET|k", "GET|gone", "EXISTS|gone", "TTL|gone", "KEYS|g*", "DBSIZE", "HGET|hash|gone", "HTTL|hash|FIELDS|2|gone|kept", "PFCOUNT|sketch",
		"PING", "ECHO|a", "PUBLISH|a|b", "SET|k|w", "DEL|missing", "FLUSHALL", "BLPOP|list|0", "FUNCTION|FLUSH", "FCALL|writes|0", "WAIT|0|0",
		"MULTI", "GET|k", "EXEC", "MULTI", "SET|k|w", "EXEC", "EVAL|return redis.call('GET', 'k')|0", "EVAL|return redis.call('SET', 'k', 'w')|0",
		"EVAL|#!lua\nreturn 1|0", "EVAL_RO|#!lua\nreturn 1|0", "EVAL|#!lua flags=no-writes\nreturn 1|0",
		"EVAL|#!lua flags=no-writes,allow-stale\nreturn redis.call('ECHO', 'a')|0", "EVAL|#!lua flags=no-writes,allow-stale\nreturn redis.call('GET', 'k')|0",
		"REPLICAOF|127.0.0.1|" + strconv.Itoa(source.Port), "REPLICAOF|127.0.0.1|65536", "SLAVEOF|127.0.0.1|x",
	}
	compare("CONFIG|SET|replica-serve-stale-data|no")
	compare(everything...)
	if hello := cairn.Must("HELLO").String(); !strings.Contains(hello, "role replica") {
		t.Errorf("HELLO gives %s", hello)
	}
	cairn.Expect("-ERR Invalid master host", "REPLICAOF", "a\r\nrole:master", "1")

	source.Kill()
	awaitField(t, cairn, "master_link_status", "down")
	awaitField(t, redis, "master_link_status", "down")
	compare(everything...)
	compare("CONFIG|SET|replica-serve-stale-data|yes", "GET|k", "REPLICAOF|no|one", "GET|gone", "DBSIZE", "SET|k|w")
}

func TestAReplicasClientsSeeThePrimarysWrites(t *testing.T) {
	t.Parallel()
	source := harness.StartCairn(t)
	node := harness.StartCairn(t, append(following(source.Addr()), "--notify-keyspace-events", "K$")...)
	primary := source.Client()
	replica := node.Client()
	awaitSync(t, primary, replica)
	subscriber := node.Client()
	tracker := node.Client()
	watcher := node.Client()
	reader := node.Client()
	monitor := node.Client()
	subscriber.Must("PSUBSCRIBE", "*")
	tracker.Must("HELLO", "3")
	tracker.Must("CLIENT", "TRACKING", "on")
	tracker.Must("GET", "k")
	watcher.Must("WATCH", "k")
	watcher.Must("MULTI")
	harness.Check(t, reader.Send("XREAD", "BLOCK", "0", "STREAMS", "stream", "$"))
	awaitBlocked(t, replica, 1)
	primary.Must("CONFIG", "SET", "repl-ping-replica-period", "3600")
	primary.Must("SET", "selects", "the database")
	expectNext(t, subscriber, "selects")
	monitor.Must("MONITOR")

	primary.Must("SET", "k", "v")
	primary.Must("PUBLISH", "news", "hello")
	primary.Must("XADD", "stream", "1-1", "f", "v")
	expectNext(t, subscriber, `"__keyspace@0__:k" "set"`)
	expectNext(t, subscriber, `"news" "hello"`)
	expectNext(t, tracker, `>["invalidate" ["k"]]`)
	expectNext(t, monitor, source.Addr()+`] "SET" "k" "v"`)
	expectNext(t, reader, `"1-1"`)
	watcher.Expect("*nil", "EXEC")
	if line := replica.Must("CLIENT", "LIST", "TYPE", "master").String(); !strings.Contains(line, "addr="+source.Addr()) || !strings.Contains(line, "flags=M ") {
		t.Errorf("the primary is listed as %q", line)
	}
}

func TestAFullSyncIsSeenByThoseWhoWatchAndWait(t *testing.T) {
	t.Parallel()
	source := harness.StartCairn(t)
	relay := source.NewRelay()
	relay.Down()
	source.Client().Must("XADD", "stream", "1-1", "f", "v")
	node := harness.StartCairn(t, following(relay.Addr())...)
	tracker := node.Client()
	watcher := node.Client()
	reader := node.Client()
	tracker.Must("HELLO", "3")
	tracker.Must("CLIENT", "TRACKING", "on")
	watcher.Must("WATCH", "stream")
	watcher.Must("MULTI")
	harness.Check(t, reader.Send("XREAD", "BLOCK", "0", "STREAMS", "stream", "0"))
	awaitBlocked(t, node.Client(), 1)
	relay.Mend()
	expectNext(t, reader, `"1-1"`)
	expectNext(t, tracker, `>["invalidate" _]`)
	watcher.Expect("*nil", "EXEC")
}

func TestADemotionEndsAllWriting(t *testing.T) {
	t.Parallel()
	source := harness.StartCairn(t)
	node := harness.StartCairn(t)
	blocked := node.Client()
	c := node.Client()
	harness.Check(t, blocked.Send("BLPOP", "list", "0"))
	awaitBlocked(t, c, 1)
	c.Must("MULTI")
	c.Must("SET", "k", "before")
	c.Must("REPLICAOF", "127.0.0.1", strconv.Itoa(source.Port))
	c.Must("SET", "k", "after")
	c.Must("GET", "k")
	c.Expect(`[+OK +OK -"READONLY You can't write against a read only replica." "before"]`, "EXEC")
	expectNext(t, blocked, "-UNBLOCKED force unblock")
	if reply, err := blocked.Conn.Receive(); err == nil {
		t.Errorf("the blocked client stays connected, and gets %v", reply)
	}
	sameData(t, source.Client(), c)
}

func TestNoCommandOfAClientsChangesAReplica(t *testing.T) {
	t.Parallel()
	source := harness.StartCairn(t, "--appendfsync", "no")
	traffic := newTraffic(t)
	node := harness.StartCairn(t, append(following(source.Addr()), "--appendfsync", "no")...)
	primary := source.Client()
	replica := node.Client()
	awaitSync(t, primary, replica)
	for range *rounds {
		commands := traffic.draw(primary)
		// The replica refuses the writes that would end a wait.
		answered := slices.DeleteFunc(slices.Clone(commands), func(args []string) bool { return slices.Contains(args, "BLOCK") })
		sendAround(t, source, commands, func() { sendAround(t, node, answered, func() {}) })
		sameData(t, primary, replica)
	}
	node.Crash()
	sameData(t, primary, node.Client())
	expectSyncs(t, primary, 1, 1)
}
