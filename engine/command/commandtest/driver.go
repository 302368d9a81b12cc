package commandtest

import (
	"bufio"
	"bytes"
	"strings"
	"testing"

	"github.com/cairn/cairn/aof/bell"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/resp"
)

// Driver is a connection that acts only when a test tells it to, and never commits.
type Driver struct {
	*engine.Client
	t    *testing.T
	Node *Node
	// These deliver the calls of Wake and Detach.
	Woken, Detached bell.Bell
	// OnProbe is called by Alive.
	OnProbe func()
}

// Connect adds a client, which is closed when the test ends.
func Connect(t *testing.T, n *Node) *Driver {
	t.Helper()
	c := &Driver{t: t, Node: n, OnProbe: func() {}, Woken: bell.New(), Detached: bell.New()}
	c.Client = n.Engine.Connect(c, conn.Origin{Local: true})
	t.Cleanup(c.Close)
	return c
}

// Wake implements conn.Peer.
func (c *Driver) Wake() { c.Woken.Ring() }

// Alive implements conn.Peer.
func (c *Driver) Alive() bool {
	c.OnProbe()
	return true
}

// Detach implements conn.Peer.
func (c *Driver) Detach() { c.Detached.Ring() }

// Send feeds inline commands as one pipeline.
func (c *Driver) Send(lines ...string) { c.Feed([]byte(strings.Join(lines, "\r\n") + "\r\n")) }

// Take returns the bytes that may be sent now, and the record that the rest waits for.
func (c *Driver) Take() (taken []byte, awaited uint64) {
	for {
		data, awaited := c.Output(c.Node.Engine.Journal.Safe())
		taken = append(taken, data...)
		if len(data) > 0 {
			c.Sent(len(data))
			continue
		}
		select {
		case <-c.Woken:
			c.Resume()
		default:
			return taken, awaited
		}
	}
}

// Expect compares the replies that may be sent now, parted by commas.
func (c *Driver) Expect(want string) {
	c.t.Helper()
	taken, _ := c.Take()
	var got []string
	for r := bufio.NewReader(bytes.NewReader(taken)); ; {
		reply, err := resp.ReadReply(r)
		if err != nil {
			break
		}
		got = append(got, Text(reply))
	}
	if text := strings.Join(got, ", "); text != want {
		c.t.Errorf("got %.300q, want %.300q", text, want)
	}
}

// Prepare runs commands whose replies do not matter.
func (c *Driver) Prepare(lines ...string) {
	c.Send(lines...)
	c.Take()
}

// Commit ends a stall, and makes every record safe.
func (n *Node) Commit() {
	n.Log.Recover()
	n.Engine.Journal.Commit(n.Engine.Progress().Seq)
}

// Settle resumes the client until it waits for nothing.
func (c *Driver) Settle() {
	for c.waits() || len(c.Woken) > 0 {
		<-c.Woken
		c.Resume()
	}
}

func (c *Driver) waits() (waits bool) {
	c.Node.Engine.Interject(func() { waits, _ = c.Blocked() })
	return waits
}
