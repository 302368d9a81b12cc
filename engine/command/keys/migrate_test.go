package keys_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/tools/process"
)

// witness stands in for MIGRATE's target. It notes each key that arrives, with the source's last safe record.
type witness struct {
	port int

	mu   sync.Mutex
	seen []string
}

func newWitness(t *testing.T, source *commandtest.Node) *witness {
	listener, err := process.Listen()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	w := &witness{port: int(netip.MustParseAddrPort(listener.Addr().String()).Port())}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			w.serve(conn, source)
		}
	}()
	return w
}

func (w *witness) serve(conn net.Conn, source *commandtest.Node) {
	defer conn.Close()
	in := bufio.NewReader(conn)
	for request, err := resp.ReadReply(in); err == nil; request, err = resp.ReadReply(in) {
		if string(request.Items[0].Text) == "RESTORE" {
			w.mu.Lock()
			w.seen = append(w.seen, fmt.Sprintf("%s@%d", request.Items[1].Text, source.Log.Safe()))
			w.mu.Unlock()
		}
		fmt.Fprint(conn, "+OK\r\n")
	}
}

func (w *witness) expect(t *testing.T, want ...string) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.seen, want) {
		t.Errorf("the target has got %q, not %q", w.seen, want)
	}
}

func TestMigrateSendsNoWriteThatIsNotSafe(t *testing.T) {
	const refusal = "cannot send a key that this script or transaction has written"
	for name, test := range map[string]struct {
		lines, reply string
		sent         []string
	}{
		"alone":                     {"SET k v\nMIGRATE TO k 0 60000", "OK", []string{"k@1"}},
		"an earlier record":         {"SET x v\nSET k v\nMULTI\nSET y v\nMIGRATE TO k 0 60000\nSET z v\nEXEC", "OK", []string{"k@2"}},
		"at the transaction's end":  {"MULTI\nMSET j v k v\nMIGRATE TO j 0 60000\nMIGRATE TO k 0 60000\nGET k\nEXEC", "OK", []string{"j@1", "k@1"}},
		"before another write":      {"MULTI\nSET k v\nMIGRATE TO k 0 60000\nSET z v\nEXEC", refusal, nil},
		"after a swap":              {"SET k v\nMULTI\nSWAPDB 0 1\nSELECT 1\nMIGRATE TO k 0 60000\nSET z v\nEXEC", refusal, nil},
		"a script's own write":      {`EVAL "redis.call('SET','k','v') redis.call('MIGRATE',ARGV[1],ARGV[2],'k',0,60000)" 0 TO`, refusal, nil},
		"a script that moves a few": {"MSET j v k v\n" + `EVAL "for _,k in ipairs(KEYS) do redis.call('MIGRATE',ARGV[1],ARGV[2],k,0,60000) end" 2 j k TO`, "OK", []string{"j@1", "k@1"}},
	} {
		t.Run(name, func(t *testing.T) {
			n := commandtest.Start(t)
			target := newWitness(t, n)
			c := commandtest.Connect(t, n)
			n.Log.Stall()
			n.Log.Recover() // a record is safe only once it is committed
			lines := strings.ReplaceAll(test.lines, " TO", fmt.Sprint(" 127.0.0.1 ", target.port))
			c.Send(lines)
			c.Settle()
			target.expect(t, test.sent...)
			n.Commit()
			if replies, _ := c.Take(); !strings.Contains(string(replies), test.reply) {
				t.Errorf("the replies are %q", replies)
			}
			replayed := n.Replayed()
			replayed.Expect("EXISTS j k x y z", commandtest.Text(n.Run("EXISTS j k x y z")))
		})
	}
}

func TestMigrateGivesUpOnAStalledDisk(t *testing.T) {
	n := commandtest.Start(t)
	target := newWitness(t, n)
	c := commandtest.Connect(t, n)
	n.Log.Stall()
	c.Send("SET k v", fmt.Sprint("MIGRATE 127.0.0.1 ", target.port, " k 0 10"))
	n.Commit()
	c.Expect("OK, IOERR timeout waiting for this server's disk")
	target.expect(t)
}

// slowTarget is a target that does not answer the greeting until a test lets it.
type slowTarget struct {
	net.Conn
	in *bufio.Reader
}

// migrateToSlowTarget has c send MIGRATE, and returns once the target has been greeted.
func migrateToSlowTarget(t *testing.T, c *commandtest.Driver, options string) slowTarget {
	t.Helper()
	listener, err := process.Listen()
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	c.Send(fmt.Sprint("MIGRATE 127.0.0.1 ", netip.MustParseAddrPort(listener.Addr().String()).Port(), " k 0 60000", options), "PING")
	socket, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	return slowTarget{socket, bufio.NewReader(socket)}
}

// answer returns the next request, or "EOF" once the other end has hung up.
func (s slowTarget) answer() string {
	request, err := resp.ReadReply(s.in)
	if errors.Is(err, syscall.ECONNRESET) {
		// It has left an answer unread.
		err = io.EOF
	}
	if err != nil {
		return err.Error()
	}
	fmt.Fprint(s, "+OK\r\n")
	return commandtest.Text(request)
}

func TestOthersAreServedWhileMigrateConnects(t *testing.T) {
	n := commandtest.Start(t)
	n.Run("SET k old")
	c := commandtest.Connect(t, n)
	target := migrateToSlowTarget(t, c, " AUTH secret")
	n.Expect("SET k newer", "OK")
	requests := make(chan string)
	go func() { requests <- target.answer() + target.answer() + target.answer() + target.answer() }()
	c.Settle()
	c.Expect("OK, PONG")
	if got := <-requests; !strings.Contains(got, "secret") || !strings.Contains(got, "newer") || !strings.HasSuffix(got, "EOF") {
		t.Errorf("the target has got %q", got)
	}
	n.Expect("EXISTS k", "0")
}

func TestMigrateHangsUpWhenItHasNothingLeftToDo(t *testing.T) {
	for name, meanwhile := range map[string]func(*commandtest.Driver){
		"the key goes":      func(c *commandtest.Driver) { c.Node.Run("DEL k") },
		"its client leaves": func(c *commandtest.Driver) { c.Node.Run(fmt.Sprint("CLIENT KILL ID ", c.ID)) },
	} {
		t.Run(name, func(t *testing.T) {
			n := commandtest.Start(t)
			n.Run("SET k v")
			c := commandtest.Connect(t, n)
			target := migrateToSlowTarget(t, c, "")
			meanwhile(c)
			target.answer()
			c.Settle()
			if got := target.answer(); got != "EOF" {
				t.Errorf("the target has got %q", got)
			}
		})
	}
}
