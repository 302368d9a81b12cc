package recovery

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/replication/feed"
)

// leader is a primary with a replica that reads nothing. It notes its stream, and the data at each offset.
type leader struct {
	*testNode
	id     string
	start  int64
	reader *feed.Reader
	stream []byte
	states map[int64]contents
	// sent is how far a replica could have been given the stream.
	sent atomic.Int64
}

func (n *testNode) asLeader() *leader {
	l := &leader{testNode: n, states: map[int64]contents{}}
	l.attach()
	at := replication.Of(n.Engine).Backlog().State()
	l.id, l.start, l.reader = at.ID, at.Offset, replication.Of(n.Engine).Backlog().Continue(at.ID, at.Offset)
	l.note()
	return l
}

func (l *leader) attach() {
	mentions(l.t, l.Engine.Local().Do("PSYNC", "?", "-1").String(), "FULLRESYNC")
}

func (l *leader) note() {
	l.Engine.Journal.Commit(l.Engine.Progress().Seq)
	l.stream = append(l.stream, readAll(l.reader)...)
	offset := l.start + int64(len(l.stream))
	l.states[offset] = l.contents()
	l.sent.Store(offset)
}

func readAll(reader *feed.Reader) (all []byte) {
	for data, _ := reader.Peek(math.MaxUint64); len(data) > 0; data, _ = reader.Peek(math.MaxUint64) {
		all = append(all, data...)
		reader.Advance(len(data))
	}
	return all
}

// step does one of the things that add to a stream or come between its writes.
func (l *leader) step(random *rand.Rand) {
	l.do("SELECT", fmt.Sprint(random.IntN(testDatabases)))
	switch random.IntN(8) {
	case 0:
		l.wait(11 * time.Second)
		l.Engine.Tick() // for a ping
	case 1:
		l.do("WAIT", "5", "1")
	case 2:
		l.attach()
	case 3:
		l.save()
	case 4:
		l.do("EVAL", "redis.call('INCR', 'count') redis.call('SELECT', 1) return redis.call('INCR', 'count')", "0")
	default:
		l.do("RPUSH", "list", fmt.Sprint(random.Int()))
	}
	l.note()
}

// checkRestart returns the first and the last offset from which a restarted node lets a replica
// continue, or -1. It fails unless each leads, by the bytes that were sent the first time, to the node's data.
func (l *leader) checkRestart(n *testNode) (first, last int64) {
	backlog := replication.Of(n.Engine).Backlog()
	end := backlog.State().Offset
	first = -1
	last = -1
	for offset := range l.states {
		reader := backlog.Continue(l.id, offset)
		if reader == nil {
			continue
		}
		if got, want := readAll(reader), l.stream[offset-l.start:end-l.start]; !bytes.Equal(got, want) {
			l.t.Fatalf("from offset %d the stream is\n%q, but was\n%q", offset, got, want)
		}
		if first < 0 || offset < first {
			first = offset
		}
		last = max(last, offset)
	}
	if last >= 0 {
		l.states[end].expect(l.t, n.contents())
	}
	return first, last
}

func TestAfterAnyCrashReplicasContinueWithExactlyWhatTheyLack(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"always", "everysec", "no"} {
		l := newMachine(t, "--appendfsync", policy, "--repl-timeout", "100000").start().asLeader()
		type image struct {
			machine
			sent    int64
			mayLose bool
		}
		var (
			mu     sync.Mutex
			images []image
		)
		l.fs.Intercept(func(op sim.Op) error {
			mu.Lock()
			defer mu.Unlock()
			if seed, sent := uint64(len(images)), l.sent.Load(); op.Mutates() && strings.Contains(op.Path, "/log/") {
				images = append(images, image{l.with(l.fs.AfterKill(seed)), sent, false},
					image{l.with(l.fs.AfterPowerCut(seed)), sent, policy != "always"})
			}
			return nil
		})
		random := rand.New(rand.NewPCG(1, 2))
		for range 30 {
			l.step(random)
		}
		l.fs.Intercept(nil)
		must(t, l.Close())
		lost := 0
		for i, crashed := range append(images, image{l.machine, l.sent.Load(), false}) {
			n := crashed.start()
			first, last := l.checkRestart(n)
			if last < crashed.sent {
				lost++
			}
			if !crashed.mayLose && (first != l.start || last < crashed.sent) {
				t.Fatalf("%s, image %d: replicas continue from %d to %d, but were sent %d to %d", policy, i, first, last, l.start, crashed.sent)
			}
			// New writes take the offsets of lost ones, and must not pass for them.
			n.do("SET", "later", strings.Repeat("x", len(l.stream)))
			if replication.Of(n.Engine).Backlog().Continue(l.id, max(last, l.start)+1) != nil && last < crashed.sent {
				t.Fatalf("%s, image %d: a replica that has a lost write may continue", policy, i)
			}
			must(t, n.Close())
		}
		equal(t, lost > 0, policy != "always")
	}
}

func TestAReplicaMayMissSeveralRestarts(t *testing.T) {
	t.Parallel()
	l := newMachine(t).start().asLeader()
	n := l.testNode
	for range 3 {
		n.do("INCR", "count")
		n = n.killed().start()
	}
	reader := replication.Of(n.Engine).Backlog().Continue(l.id, l.start)
	equal(t, reader != nil, true)
	equal(t, bytes.Count(readAll(reader), []byte("INCR")), 3)
}

func TestMessagesStayOutOfTheLogAndEndTheRebuiltBacklog(t *testing.T) {
	t.Parallel()
	l := newMachine(t).start().asLeader()
	for range 2 {
		l.do("PUBLISH", "news", "a secret")
		l.note()
	}
	l.wait(time.Second)
	l.Engine.Tick()
	afterMessages := l.sent.Load()
	l.do("INCR", "count")
	l.note()
	first, last := l.checkRestart(l.killed().start())
	equal(t, [2]int64{first, last}, [2]int64{afterMessages, l.sent.Load()})
	l.expectHeld("a secret", false)
}

// This is also what an older release leaves, which marks nothing.
func TestNoReplicaContinuesAcrossAWriteWithoutAMark(t *testing.T) {
	t.Parallel()
	l := newMachine(t).start().asLeader()
	l.do("INCR", "count")
	l.note()
	l.Engine.Locked(0, func(*engine.ServerCall) { replication.Of(l.Engine).ForgetFeed() })
	l.do("INCR", "count")
	n := l.killed().start()
	equal(t, replication.Of(n.Engine).Backlog().State().Active, false)

	n.asLeader().do("INCR", "count")
	_, last := l.checkRestart(n.killed().start())
	equal(t, last, -1)
}

func TestAServerWithoutReplicasLogsNoMarks(t *testing.T) {
	t.Parallel()
	n := newMachine(t).start()
	n.do("SET", "k", "v")
	n = n.killed().start()
	n.do("SET", "k", "w")
	n.pass(time.Minute, 10*time.Second)
	equal(t, n.Engine.Progress().Seq, 2)
}

func TestAFormerReplicaLetsItsSiblingsContinue(t *testing.T) {
	t.Parallel()
	for _, promoted := range []bool{false, true} {
		n, p := newMachine(t).replica()
		p.commit("INCR count")
		if promoted {
			n.do("REPLICAOF", "NO", "ONE")
			n.do("INCR", "count")
		}
		backlog := replication.Of(n.killed().start().Engine).Backlog()
		equal(t, backlog.Continue(primaryID, p.offset+1) == nil, true)
		reader := backlog.Continue(primaryID, p.offset)
		equal(t, reader != nil, true)
		equal(t, bytes.Contains(readAll(reader), []byte("INCR")), promoted)
	}
}
