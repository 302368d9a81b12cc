package blackbox

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

var (
	crashSeed   = flag.Uint64("seed", 0, "seed for the moments of the crashes; 0 picks one")
	crashRounds = flag.Int("crashes", 9, "how many times to kill the server under each fsync policy")
)

const (
	slots       = 50 // a writer's keys lie on both sides of a snapshot's walker
	ballastKeys = 100_000
)

// A writer's history is an endless, fixed list of commands: an INCR and then an
// RPUSH, on each of its slots in turn. So its keys show how many commands
// were recovered, and whether any was lost, repeated or taken out of order.
type writer struct {
	id           int
	depth        int  // commands in a batch
	transactions bool // each batch is one
	sent         int
	acknowledged atomic.Int64
}

func (w *writer) key(kind string, slot int) string { return fmt.Sprint(kind, ":", w.id, ":", slot) }

func (w *writer) command(n int) []string {
	slot := n / 2 % slots
	if n%2 == 1 {
		return []string{"RPUSH", w.key("list", slot), strconv.Itoa(n)}
	}
	return []string{"INCR", w.key("count", slot)}
}

// write goes on until the connection breaks.
func (w *writer) write(t *testing.T, conn *harness.Conn) {
	for {
		var batch [][]string
		for range w.depth {
			batch = append(batch, w.command(w.sent))
			w.sent++
		}
		if w.transactions {
			batch = slices.Concat([][]string{{"MULTI"}}, batch, [][]string{{"EXEC"}})
		}
		var requests []byte
		for _, args := range batch {
			requests = resp.AppendRequest(requests, args...)
		}
		if _, err := conn.Write(requests); err != nil || !w.acknowledge(t, conn, len(batch)) {
			return
		}
	}
}

// acknowledge reads replies. Each command's result is the number of times that its slot has come up.
func (w *writer) acknowledge(t *testing.T, conn *harness.Conn, count int) bool {
	for range count {
		reply, err := conn.Receive()
		if err != nil {
			return false
		}
		for _, result := range append(reply.Items, reply) {
			if result.Type == '+' || result.Type == '*' {
				continue
			}
			if n := w.acknowledged.Add(1) - 1; result.Int != n/2/slots+1 {
				t.Errorf("%q gave %s", w.command(int(n)), replies.Format(result))
				return false
			}
		}
	}
	return true
}

// verify checks that the server holds a prefix of the history with all that was acknowledged, and resumes after it.
func (w *writer) verify(t *testing.T, client *harness.Client) {
	got := map[string][]string{}
	recovered := 0
	for slot := range slots {
		count, _ := strconv.Atoi(string(client.Must("GET", w.key("count", slot)).Text)) // 0 if it is missing
		list := replies.Strings(client.Must("LRANGE", w.key("list", slot), "0", "-1"))
		got[w.key("count", slot)], got[w.key("list", slot)] = make([]string, count), list
		recovered += count + len(list)
	}
	if acknowledged := int(w.acknowledged.Load()); recovered < acknowledged || recovered > w.sent {
		t.Fatalf("writer %d sent %d commands, %d were acknowledged, and %d came back", w.id, w.sent, acknowledged, recovered)
	}
	if w.transactions && recovered%w.depth != 0 {
		t.Fatalf("writer %d got part of a transaction back", w.id)
	}
	want := map[string][]string{}
	for n := range recovered {
		args := append(w.command(n), "")
		want[args[1]] = append(want[args[1]], args[2])
	}
	for key := range got {
		if !slices.Equal(got[key], want[key]) {
			t.Fatalf("%s has %d items, not %d, or other ones\n%s", key, len(got[key]), len(want[key]),
				replies.Contrast(fmt.Sprint(got[key]), fmt.Sprint(want[key])))
		}
	}
	w.sent = recovered
	w.acknowledged.Store(int64(recovered))
}

func TestAcknowledgedWritesSurviveKill(t *testing.T) {
	for _, policy := range []string{"always", "everysec"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			seed := *crashSeed
			if seed == 0 {
				seed = rand.Uint64()
			}
			t.Log("seed", seed)
			c := crasher{t: t, node: harness.StartCairn(t, "--appendfsync", policy), random: rand.New(rand.NewPCG(seed, 0))}
			for id := range 16 {
				c.writers = append(c.writers, &writer{id: id, depth: []int{1, 2, 7, 32}[id%4], transactions: id >= 12})
			}
			for round := 0; round < *crashRounds || c.killsInSnapshot == 0; round++ {
				if round > *crashRounds+30 {
					t.Fatal("no kill came in the middle of a snapshot")
				}
				c.round(round)
			}
		})
	}
}

type crasher struct {
	t               *testing.T
	node            *harness.Node
	random          *rand.Rand
	writers         []*writer
	snapshotTime    time.Duration
	killsInSnapshot int
}

func (c *crasher) round(round int) {
	client := c.node.Client()
	ballast := fmt.Sprint("round ", round)
	setKeys(c.t, client, "ballast:", ballastKeys, ballast) // makes a snapshot long enough to hit

	var running sync.WaitGroup
	for _, w := range c.writers {
		conn := c.node.Client().Conn
		running.Go(func() { w.write(c.t, conn) })
	}
	func() {
		defer running.Wait()
		defer c.node.Kill()
		c.awaitProgress()
		c.chooseMoment(client, round)
	}()

	harness.Check(c.t, c.node.Start())
	client = c.node.Client()
	for _, w := range c.writers {
		w.verify(c.t, client)
	}
	for i, reply := range pipeline(c.t, client, ballastKeys, func(i int) []string { return []string{"GET", fmt.Sprint("ballast:", i)} }) {
		if string(reply.Text) != ballast {
			c.t.Fatalf("ballast:%d is %s after %s", i, replies.Format(reply), ballast)
		}
	}
}

// chooseMoment returns after a snapshot, in the middle of one, or with none taken.
func (c *crasher) chooseMoment(client *harness.Client, round int) {
	start := time.Now()
	switch round % 3 {
	case 0:
		client.Do("BGSAVE") // refused only if the server has begun one itself
		harness.Check(c.t, client.AwaitInfo("persistence", "rdb_bgsave_in_progress", 0))
		c.snapshotTime = time.Since(start)
		c.awaitProgress()
	case 1:
		client.Do("BGSAVE")
		time.Sleep(time.Duration(c.random.Float64() * float64(c.snapshotTime)))
		inProgress, err := client.InfoInt("persistence", "rdb_bgsave_in_progress")
		harness.Check(c.t, err)
		c.killsInSnapshot += int(inProgress)
	default:
		time.Sleep(time.Duration(c.random.IntN(20_000)) * time.Microsecond)
	}
}

func (c *crasher) awaitProgress() {
	for _, w := range c.writers {
		before := w.acknowledged.Load()
		harness.Eventually(c.t, "every writer has been answered", func() bool { return w.acknowledged.Load() > before || c.t.Failed() })
	}
}
