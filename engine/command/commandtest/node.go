// Package commandtest runs the command table in process, with a clock that
// tests move and a log in memory, for tests and benchmarks of the families.
package commandtest

import (
	"bytes"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

// StartMs is where every node's clock starts, in Unix milliseconds.
const StartMs = 1_000_000_000_000

// Node is an engine with one client.
type Node struct {
	*conn.Local
	Engine *engine.Engine
	// NowMs is the node's clock.
	NowMs atomic.Int64
	Log   *Log
	// HasDisk says that the engine can have scratch files.
	HasDisk atomic.Bool

	t testing.TB
}

// Start returns a serving node. The settings are as on the command line.
func Start(t testing.TB, settings ...string) *Node { return start(t, nil, settings) }

// Replayed returns a new node that has replayed this one's log, at this one's time.
func (n *Node) Replayed(settings ...string) *Node { return start(n.t, n, settings) }

func (n *Node) newScratch() (spool.Scratch, error) {
	if !n.HasDisk.Load() {
		return nil, engine.ErrMemoryOnly
	}
	return spool.CreateTemp()
}

func start(t testing.TB, from *Node, settings []string) *Node {
	t.Helper()
	loaded, err := config.Load(settings)
	if err != nil {
		t.Fatal(err)
	}
	n := &Node{t: t, Log: NewLog()}
	n.NowMs.Store(StartMs)
	n.Engine = engine.New(engine.Options{
		Config: loaded, Commands: command.TableFor(loaded), RandomSeed: 1, Scratch: n.newScratch,
		Clock: func() time.Time { return time.UnixMilli(n.NowMs.Load()) },
	})
	t.Cleanup(n.Engine.Close)
	if from != nil {
		n.NowMs.Store(from.NowMs.Load())
		if err := n.Engine.Replay(spec.FromOwnLog, from.commands()); err != nil {
			t.Fatal(err)
		}
	}
	n.Engine.Start(n.Log, nil, 0)
	n.Local = n.Engine.Local()
	return n
}

// CatchUp ticks until no work is left. One tick has a budget of real time, which a busy machine can use up.
func (n *Node) CatchUp() {
	for more := true; more; {
		more = n.Engine.Tick()
	}
}

// Run runs a command whose words are parted by spaces.
func (n *Node) Run(line string) resp.Reply { return n.Do(strings.Fields(line)...) }

// Expect runs a command and compares its reply, as Text shows it.
func (n *Node) Expect(line, want string) {
	n.t.Helper()
	if got := Text(n.Run(line)); got != want {
		n.t.Errorf("%.80s: got %.200s, want %.200s", line, got, want)
	}
}

// Text shows a reply without its types, such as [a 1 nil].
func Text(reply resp.Reply) string {
	switch {
	case reply.Null:
		return "nil"
	case reply.Type == ':':
		return strconv.FormatInt(reply.Int, 10)
	case !strings.ContainsRune("*~%>", rune(reply.Type)):
		return string(reply.Text)
	}
	items := make([]string, len(reply.Items))
	for i, item := range reply.Items {
		items[i] = Text(item)
	}
	return "[" + strings.Join(items, " ") + "]"
}

// Logged returns the commands in the log, one to a line.
func (n *Node) Logged() []string {
	var lines []string
	for _, logged := range n.commands() {
		lines = append(lines, string(bytes.Join(logged.Args, []byte(" "))))
	}
	return lines
}

func (n *Node) commands() []aof.Command {
	commands, err := n.Log.commands()
	if err != nil {
		n.t.Fatal(err)
	}
	return commands
}
