package engine_test

import (
	"bufio"
	"bytes"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/resp"
)

// conn is a driver that acts only when a test tells it to, and never commits.
type conn struct {
	*engine.Client
	t               *testing.T
	node            *commandtest.Node
	woken, detached chan struct{}
}

func connect(t *testing.T, n *commandtest.Node) *conn {
	t.Helper()
	c := &conn{t: t, node: n, woken: make(chan struct{}, 1), detached: make(chan struct{}, 1)}
	c.Client = n.Engine.Connect(c, engine.Origin{Local: true})
	t.Cleanup(c.Close)
	return c
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (c *conn) Wake()       { signal(c.woken) }
func (c *conn) Alive() bool { return true }
func (c *conn) Detach()     { signal(c.detached) }

// send feeds inline commands as one pipeline.
func (c *conn) send(lines ...string) { c.Feed([]byte(strings.Join(lines, "\r\n") + "\r\n")) }

// take returns the bytes that may be sent now, and the record that the rest waits for.
func (c *conn) take() (taken []byte, awaited uint64) {
	for {
		data, awaited := c.Output(c.node.Engine.Safe())
		taken = append(taken, data...)
		if len(data) > 0 {
			c.Sent(len(data))
			continue
		}
		select {
		case <-c.woken:
			c.Resume()
		default:
			return taken, awaited
		}
	}
}

// expect compares the replies that may be sent now, parted by commas.
func (c *conn) expect(want string) {
	c.t.Helper()
	taken, _ := c.take()
	var got []string
	for r := bufio.NewReader(bytes.NewReader(taken)); ; {
		reply, err := resp.ReadReply(r)
		if err != nil {
			break
		}
		got = append(got, commandtest.Text(reply))
	}
	if text := strings.Join(got, ", "); text != want {
		c.t.Errorf("got %.300q, want %.300q", text, want)
	}
}

// prepare runs commands whose replies do not matter.
func (c *conn) prepare(lines ...string) {
	c.send(lines...)
	c.take()
}

// commit ends a stall, and makes every record safe.
func commit(n *commandtest.Node) {
	n.Log.Recover()
	n.Engine.Commit(n.Engine.Progress().Seq)
}
