package engine_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value/digest"
)

// In these, each @ is a key, # a database and ^ a number.
var tangledCommands = []string{
	"SET @ ^", "SET @ ^ NX PX ^", "INCR @", "APPEND @ " + strings.Repeat("x", 30_000), "DEL @ @", "PEXPIRE @ ^", "PERSIST @", "GET @",
	"RPUSH @ ^ ^", "RPUSH @" + strings.Repeat(" element", 600), "LSET @ 0 ^", "ZADD @ ^ ^", "SADD @ ^ ^", "SPOP @",
	"HSET @ f ^ g ^", "HPEXPIRE @ ^ FIELDS 1 f", "HINCRBY @ f 1", "XADD @ * f ^", "XGROUP CREATE @ g 0 MKSTREAM",
	"BLPOP @ @ 0", "BLMOVE @ @ LEFT RIGHT 0", "BZPOPMIN @ 0", "XREADGROUP GROUP g c^ BLOCK 0 STREAMS @ >",
	"RENAME @ @", "RENAME @ @", "MOVE @ #", "COPY @ @ DB # REPLACE", "SELECT #", "SWAPDB # #", "RANDOMKEY", "SCAN 0",
	"MULTI\nSELECT #\nRPUSH @ ^\nRENAME @ @\nEXEC", "WATCH @", "RESET",
	`EVAL "redis.call('SELECT',#) redis.call('RPUSH','@',^) redis.call('INCR','@')" 0`,
	"CONFIG SET maxmemory 1150000", "CONFIG SET maxmemory 0", "CLIENT PAUSE ^ WRITE\nGET @\nCLIENT UNPAUSE",
}

const tangledKeys = 12

// tangle is several clients that block, expire and evict each other's keys.
type tangle struct {
	node   *commandtest.Node
	conns  []*commandtest.Driver
	random *rand.Rand
}

func (g *tangle) step() {
	var line []byte
	for _, char := range []byte(tangledCommands[g.random.IntN(len(tangledCommands))]) {
		switch char {
		case '@':
			line = fmt.Append(line, "k", g.random.IntN(tangledKeys))
		case '#':
			line = fmt.Append(line, g.random.IntN(2))
		case '^':
			line = fmt.Append(line, 1+g.random.IntN(200))
		default:
			line = append(line, char)
		}
	}
	c := g.conns[g.random.IntN(len(g.conns))]
	g.node.Engine.Locked(0, func(*engine.ServerCall) { c.Interrupt("") })
	c.Take()
	c.Prepare(string(line))
	g.node.NowMs.Add(g.random.Int64N(5))
	if g.random.IntN(50) == 0 {
		g.node.Engine.Tick()
	}
}

// saved maps the database and name of each key to a digest of its value and deadline.
type saved map[string]string

// update applies a cut, and calls meanwhile before each of its slices.
func (s saved) update(cut *engine.Cut, meanwhile func()) {
	if cut.Full {
		clear(s)
	}
	values := saved{}
	for more := true; more; {
		meanwhile()
		_, more = cut.Next(func(item *keyspace.Item) {
			name := fmt.Sprint(item.DB, " ", string(item.Key))
			delete(s, name)
			if !item.Deleted {
				var sum digest.Digest
				sum.AddValue(&item.Value, item.Deadline)
				values[name] = fmt.Sprint(sum.String(), " ", item.Deadline)
			}
		})
	}
	cut.Close(true)
	maps.Copy(s, values)
}

func TestEachCutEqualsAReplayOfTheLogUpToIt(t *testing.T) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	n := commandtest.Start(t, "--maxmemory-policy", "allkeys-random")
	g := tangle{node: n, random: rand.New(rand.NewPCG(seed, 0))}
	for range 12 {
		g.conns = append(g.conns, commandtest.Connect(t, n))
	}
	steps := func() {
		for range g.random.IntN(60) {
			g.step()
		}
	}
	chain := saved{}
	for round := range 25 {
		steps()
		cut := n.Engine.Cut(false)
		replayed := saved{}
		replayed.update(n.Replayed().Engine.Cut(true), func() {})
		chain.update(cut, steps)
		if !maps.Equal(chain, replayed) {
			t.Fatalf("cut %d has %v, and the log gives %v", round, chain, replayed)
		}
	}
}
