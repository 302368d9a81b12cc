package recovery

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/persist"
)

var seedFlag = flag.Uint64("seed", 0, "repeat the random tests with this seed")

func eachSeed(t *testing.T, count int, test func(t *testing.T, seed uint64)) {
	if *seedFlag != 0 || testing.Short() {
		count = 1
	}
	for range count {
		seed := *seedFlag
		if seed == 0 {
			seed = rand.Uint64()
		}
		t.Run(fmt.Sprint("-seed=", seed), func(t *testing.T) { test(t, seed) })
	}
}

// scribbler makes random writes of every kind. Some fail for a wrong type, which is as good as any.
type scribbler struct {
	client *conn.Local
	rng    *rand.Rand
}

func (s scribbler) number(below int) string { return strconv.Itoa(s.rng.IntN(below)) }

func (s scribbler) text(size int) string {
	text := make([]byte, size)
	for i := range text {
		text[i] = byte(s.rng.Uint32())
	}
	return string(text)
}

func (s scribbler) elements(pairs bool) (args []string) {
	count := 1 + s.rng.IntN(4)
	if s.rng.IntN(60) == 0 {
		count = 700
	}
	for range count {
		args = append(args, s.number(3000))
		if pairs {
			args = append(args, "m"+s.number(3000))
		}
	}
	return args
}

func (s scribbler) next() []string {
	key, other := "k"+s.number(400), "k"+s.number(400)
	switch roll := s.rng.IntN(1000); {
	case roll < 1:
		return []string{"FLUSHDB"}
	case roll < 2:
		return []string{"SWAPDB", s.number(testDatabases), s.number(testDatabases)}
	case roll < 6:
		return []string{"SETRANGE", key, s.number(300_000), s.text(100)}
	}
	choices := [][]string{
		{"SET", key}, {"SET", key}, {"INCR", key}, {"APPEND", key, "x"}, {"DEL", key},
		{"RPUSH", key}, {"LPOP", key}, {"SADD", key}, {"SPOP", key}, {"HSET", key}, {"HDEL", key, s.number(3000)},
		{"ZADD", key}, {"ZPOPMIN", key}, {"EXPIRE", key, "1" + s.number(1e6)}, {"PERSIST", key},
		{"RENAME", key, other}, {"COPY", key, other, "REPLACE"}, {"MOVE", key, s.number(testDatabases)}, {"SELECT", s.number(testDatabases)},
	}
	switch command := choices[s.rng.IntN(len(choices))]; command[0] {
	case "SET":
		return append(command, s.text(s.rng.IntN(6000)))
	case "RPUSH", "SADD":
		return append(command, s.elements(false)...)
	case "HSET", "ZADD":
		return append(command, s.elements(true)...)
	default:
		return command
	}
}

func (s scribbler) write(count int) {
	for range count {
		s.client.Do(s.next()...)
	}
}

func startForScribbling(t *testing.T, seed uint64) *testNode {
	m := newMachine(t, "--appendfsync", "no")
	o := m.setup()
	o.RandomSeed = seed
	o.SegmentSize = 1 << 20
	return m.startWith(o)
}

// The writes come between the walker's slices, whenever it touches the disk, so that a seed repeats them.
func TestASnapshotEqualsTheDataAtItsCut(t *testing.T) {
	eachSeed(t, 3, func(t *testing.T, seed uint64) {
		n := startForScribbling(t, seed)
		s := scribbler{n.Engine.Local(), rand.New(rand.NewPCG(seed, 0))}
		s.write(2500)
		incremental := 0
		for round := 0; round < 10 || incremental < 3; round++ {
			s.write(s.rng.IntN(300))
			model := n.contents()
			seq := n.Engine.Progress().Seq
			n.fs.Intercept(func(op sim.Op) error {
				if strings.Contains(op.Path, "/layer-") && (op.Kind == sim.Create || op.Kind == sim.Write) {
					s.write(s.rng.IntN(80))
				}
				return nil
			})
			n.save()
			n.fs.Intercept(nil)

			d := n.newest().Descriptor
			if d.Seq != seq {
				t.Fatalf("the snapshot is at %d, and the cut was at %d", d.Seq, seq)
			}
			model.expect(t, n.asOf(Until{Before: seq + 1}))
			if !d.Full() {
				incremental++
			}
			if s.rng.IntN(4) == 0 { // what a replay changes belongs in the next layer too
				must(t, n.Close())
				n = n.start()
				s.client = n.Engine.Local()
			}
		}
	})
}

func TestSnapshotsBesideConcurrentWritersEqualTheLog(t *testing.T) {
	eachSeed(t, 1, func(t *testing.T, seed uint64) {
		n := startForScribbling(t, seed)
		var writers sync.WaitGroup
		var writing atomic.Int64
		for i := range uint64(3) {
			s := scribbler{n.Engine.Local(), rand.New(rand.NewPCG(seed, i))}
			writing.Add(1)
			writers.Go(func() {
				defer writing.Add(-1)
				s.write(2500)
			})
		}
		for more := true; more; {
			more = writing.Load() > 0
			n.save()
		}
		writers.Wait()

		logOnly := n.with(n.fs.AfterKill(1))
		generations := n.generations()
		must(t, disk.RemoveAll(logOnly.fs, dataDir+"/"+persist.SnapshotsName))
		for i := len(generations) - 1; i >= 0; i -= 1 + len(generations)/6 {
			until := Until{Before: generations[i].Seq + 1}
			logOnly.asOf(until).expect(t, n.asOf(until))
		}
	})
}
