package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/replies"
)

// Node is a Server that belongs to a test. It is killed when the test ends,
// and its output is shown if the test failed.
type Node struct {
	*Server
	t testing.TB
}

// NewCairn prepares Cairn, with DEBUG allowed, on a directory that does not exist yet.
func NewCairn(t testing.TB, directives ...string) *Node {
	t.Helper()
	return newNode(t, []string{Cairn(t), "serve"}, filepath.Join(t.TempDir(), "data"), directives)
}

// StartCairn starts Cairn on an empty directory.
func StartCairn(t testing.TB, directives ...string) *Node {
	t.Helper()
	node := NewCairn(t, directives...).started()
	if slices.Contains(directives, "--requirepass") {
		// Start takes NOAUTH for an answer, and a server that is still loading gives that too.
		node.AwaitOutput("Ready to accept")
	}
	return node
}

// StartRedis starts Redis 8.8, which saves nothing unless it is told to.
func StartRedis(t testing.TB, directives ...string) *Node {
	t.Helper()
	return startPeer(t, "redis", directives)
}

// StartValkey starts Valkey 9.1, which saves nothing unless it is told to.
func StartValkey(t testing.TB, directives ...string) *Node {
	t.Helper()
	return startPeer(t, "valkey", directives)
}

func startPeer(t testing.TB, name string, directives []string) *Node {
	t.Helper()
	program := Tool(t, name, name+"-server")
	return newNode(t, []string{program}, t.TempDir(), slices.Concat([]string{"--save", ""}, directives)).started()
}

func newNode(t testing.TB, command []string, dir string, directives []string) *Node {
	args := slices.Concat([]string{"--enable-debug-command", "yes"}, directives)
	node := &Node{Server: &Server{Command: command, Args: args, Dir: dir}, t: t}
	t.Cleanup(func() {
		node.Kill()
		if output := node.Output(); t.Failed() {
			t.Logf("the end of the output of %s on port %d:\n%s", filepath.Base(command[0]), node.Port, output[max(0, len(output)-3000):])
		}
	})
	return node
}

// UseConfigFile writes a file that every later start reads, and returns its path.
func (n *Node) UseConfigFile(text string) string {
	n.t.Helper()
	path := filepath.Join(n.t.TempDir(), "server.conf")
	Check(n.t, os.WriteFile(path, []byte(text), 0o600))
	n.Command = append(n.Command, path)
	return path
}

// IsCairn tells Cairn from its peers.
func (n *Node) IsCairn() bool { return slices.Contains(n.Command, "serve") }

func (n *Node) started() *Node {
	n.t.Helper()
	Check(n.t, n.Start())
	return n
}

// AwaitOutput waits until the server has printed a text. Its output comes through a pipe, and so may lag behind its replies.
func (n *Node) AwaitOutput(text string) {
	n.t.Helper()
	Eventually(n.t, "the server prints "+text, func() bool { return strings.Contains(n.Output(), text) })
}

// Crash kills the server with SIGKILL and starts it again. Its clients are left with dead connections.
func (n *Node) Crash() {
	n.t.Helper()
	n.Kill()
	n.started()
}

// Client opens a connection, which is closed when the test ends.
func (n *Node) Client() *Client {
	n.t.Helper()
	conn, err := Dial(n.Addr())
	Check(n.t, err)
	n.t.Cleanup(func() { conn.Close() })
	return &Client{Conn: conn, t: n.t}
}

// Client is a Conn whose failures end the test. Other goroutines use its Conn.
type Client struct {
	*Conn
	t testing.TB
}

// Do sends a command and returns its reply, which may be an error reply.
func (c *Client) Do(args ...string) resp.Reply {
	c.t.Helper()
	reply, err := c.Conn.Do(args...)
	if err != nil {
		c.t.Fatalf("%.200q: %v", args, err)
	}
	return reply
}

// Must is Do for a command that has to succeed.
func (c *Client) Must(args ...string) resp.Reply {
	c.t.Helper()
	reply, err := c.Conn.Must(args...)
	Check(c.t, err)
	return reply
}

// Receive reads one reply or pushed message.
func (c *Client) Receive() resp.Reply {
	c.t.Helper()
	reply, err := c.Conn.Receive()
	Check(c.t, err)
	return reply
}

// Field returns one field of INFO, or "" if there is none.
func (c *Client) Field(section, name string) string {
	c.t.Helper()
	fields, err := c.Info(section)
	Check(c.t, err)
	return fields[name]
}

// Expect checks a command's reply, written as replies.Format writes it.
func (c *Client) Expect(want string, args ...string) {
	c.t.Helper()
	if got := replies.Format(c.Do(args...)); got != want {
		c.t.Fatalf("%.200q\n got %.500s\nwant %.500s", args, got, want)
	}
}

// Eventually waits until the condition holds.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
