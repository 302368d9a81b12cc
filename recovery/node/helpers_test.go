package node_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/recovery/node"
	"github.com/cairn/cairn/tools/process"
)

// patience only turns a hang into a failure.
const patience = time.Minute

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a node on a new directory, unless the directives name one.
func open(t testing.TB, directives ...string) *node.Node {
	t.Helper()
	n, err := node.Open(append([]string{"dir", t.TempDir()}, directives...)...)
	must(t, err)
	t.Cleanup(func() { must(t, n.Close()) })
	return n
}

// doer is a node or a session.
type doer interface {
	Do(ctx context.Context, args ...string) (node.Reply, error)
}

// ask returns the reply or the error as text.
func ask(d doer, line string) string {
	reply, err := d.Do(context.Background(), strings.Fields(line)...)
	if err != nil {
		return err.Error()
	}
	return reply.String()
}

func expect(t testing.TB, d doer, line, want string) {
	t.Helper()
	if got := ask(d, line); got != want {
		t.Fatalf("%s gives %q, not %q", line, got, want)
	}
}

func expectPart(t testing.TB, d doer, line, part string) {
	t.Helper()
	if got := ask(d, line); !strings.Contains(got, part) {
		t.Fatalf("%s gives %q, without %q", line, got, part)
	}
}

func await(t testing.TB, d doer, line, part string) {
	t.Helper()
	for began := time.Now(); !strings.Contains(ask(d, line), part); time.Sleep(time.Millisecond) {
		if time.Since(began) > patience {
			t.Fatalf("%s gives %q, and never %q", line, ask(d, line), part)
		}
	}
}

func expectError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("the error is %v, not %v", err, want)
	}
}

// peer speaks the protocol on a connection.
type peer struct {
	net.Conn
	t       testing.TB
	replies *bufio.Reader
}

func newPeer(t testing.TB, conn net.Conn, err error) *peer {
	t.Helper()
	must(t, err)
	must(t, conn.SetDeadline(time.Now().Add(patience)))
	return &peer{conn, t, bufio.NewReader(conn)}
}

func dialInProcess(t testing.TB, n *node.Node) *peer {
	t.Helper()
	conn, err := n.Dial(t.Context(), "", "")
	return newPeer(t, conn, err)
}

func dial(t testing.TB, address net.Addr) *peer {
	t.Helper()
	conn, err := net.Dial(address.Network(), address.String())
	return newPeer(t, conn, err)
}

func (p *peer) send(lines string) *peer {
	p.t.Helper()
	_, err := io.WriteString(p, lines+"\r\n")
	must(p.t, err)
	return p
}

func (p *peer) expect(part string) *peer {
	p.t.Helper()
	reply, err := resp.ReadReply(p.replies)
	must(p.t, err)
	if !strings.Contains(reply.String(), part) {
		p.t.Fatalf("got %q, without %q", reply, part)
	}
	return p
}

func freePort(t testing.TB) string {
	t.Helper()
	port, err := process.FreePort()
	must(t, err)
	return strconv.Itoa(port)
}

func listen(t testing.TB, n *node.Node) (address net.Addr, port string) {
	t.Helper()
	address, err := n.Listen("127.0.0.1:0")
	must(t, err)
	_, port, err = net.SplitHostPort(address.String())
	must(t, err)
	return address, port
}
