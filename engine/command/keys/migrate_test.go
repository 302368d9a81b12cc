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
	"time"

	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/tools/process"
)

// witness stands in for MIGRATE's target. It notes each key that arrives, with the source's last safe record.
type witness struct {
	migrate string

	mu   sync.Mutex
	seen []string
}

func newWitness(t *testing.T, source *commandtest.Node) *witness {
	listener, migrate := listen(t)
	w := &witness{migrate: migrate}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go w.serve(conn, source)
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
		"after a swap of others":    {"SET k v\nMULTI\nSWAPDB 1 2\nMIGRATE TO k 0 60000\nSET z v\nEXEC", "OK", []string{"k@1"}},
		"after a flush of another":  {"SET k v\nMULTI\nSELECT 1\nFLUSHDB\nSELECT 0\nSET y k\nMIGRATE TO k 0 60000\nSET z v\nEXEC", "OK", []string{"k@1"}},
		"after a flush and a write": {"MULTI\nFLUSHALL\nSET k v\nMIGRATE TO k 0 60000\nSET z v\nEXEC", refusal, nil},
		"a key that is named twice": {"MSET j v k v\nMIGRATE TO \"\" 0 60000 REPLACE KEYS k k", "OK", []string{"k@1", "k@1"}},
		"a script's own write":      {`EVAL "redis.call('SET','k','v') redis.call('MIGRATE',ARGV[1],ARGV[2],'k',0,60000)" 0 TO`, refusal, nil},
		"a script that moves a few": {"MSET j v k v\n" + `EVAL "for _,k in ipairs(KEYS) do redis.call('MIGRATE',ARGV[1],ARGV[2],k,0,60000) end" 2 j k TO`, "OK", []string{"j@1", "k@1"}},
	} {
		t.Run(name, func(t *testing.T) {
			n := commandtest.Start(t)
			target := newWitness(t, n)
			c := commandtest.Connect(t, n)
			n.Log.Stall()
			n.Log.Recover() // a record is safe only once it is committed
			lines := strings.ReplaceAll(test.lines, " TO", strings.TrimPrefix(target.migrate, "MIGRATE"))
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
	c.Send("SET k v", target.migrate+" k 0 10")
	n.Commit()
	c.Expect("OK, IOERR timeout waiting for this server's disk")
	target.expect(t)
}

// slowTarget is a target that does not answer until a test lets it.
type slowTarget struct {
	net.Conn
	in *bufio.Reader
}

// listen returns a listener, and the start of a MIGRATE to it.
func listen(t *testing.T) (listener net.Listener, migrate string) {
	t.Helper()
	listener, err := process.Listen()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener, fmt.Sprint("MIGRATE 127.0.0.1 ", netip.MustParseAddrPort(listener.Addr().String()).Port())
}

func accept(t *testing.T, listener net.Listener) slowTarget {
	t.Helper()
	socket, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	return slowTarget{socket, bufio.NewReader(socket)}
}

// migrateToSlowTarget has c send MIGRATE, and returns once that has connected.
func migrateToSlowTarget(t *testing.T, c *commandtest.Driver) slowTarget {
	t.Helper()
	listener, migrate := listen(t)
	c.Send(migrate+" k 0 60000 AUTH secret", "PING")
	return accept(t, listener)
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
	target := migrateToSlowTarget(t, c)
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
			target := migrateToSlowTarget(t, c)
			meanwhile(c)
			target.answer()
			c.Settle()
			if got := target.answer(); got != "EOF" {
				t.Errorf("the target has got %q", got)
			}
		})
	}
}

func TestAPipelineWithMigrateRunsAlthoughItsClientIsLost(t *testing.T) {
	n := commandtest.Start(t)
	n.Run("MSET j v k v")
	target := newWitness(t, n)
	c := commandtest.Connect(t, n)
	c.Send("PING", target.migrate+" j 0 60000", target.migrate+" k 0 60000", "SET after v")
	if !c.LosePeer() {
		t.Fatal("the client is not kept")
	}
	c.Resume()
	if !c.Done() {
		t.Error("the client still waits, so its event loop would spin")
	}
	n.Expect("EXISTS j k", "0")
	n.Expect("GET after", "v")
}

func TestOnlyAFewMigrationsHaveASocketAtOnce(t *testing.T) {
	const sockets = 16
	n := commandtest.Start(t)
	n.Run("SET k v")
	listener, migrate := listen(t)
	var clients []*commandtest.Driver
	for i := range sockets + 2 {
		clients = append(clients, commandtest.Connect(t, n))
		clients[i].Send(migrate + " k 0 60000")
		if i < sockets {
			accept(t, listener)
			// Its dial is over, but its request has yet to run again.
			<-clients[i].Woken
		}
	}
	select {
	case <-clients[sockets].Woken:
		t.Fatal("one more has connected")
	case <-time.After(50 * time.Millisecond):
	}
	clients[sockets+1].Close()
	n.Run("DEL k")
	for _, c := range []*commandtest.Driver{clients[0], clients[sockets]} {
		c.Resume()
		c.Settle()
		c.Expect("NOKEY")
	}
}

// So it is when the target is the server itself, which would run a RESTORE after later writes.
func TestMigrateSendsNoKeyToATargetThatIsSilentUnderTheLock(t *testing.T) {
	n := commandtest.Start(t)
	n.Run("SET k v")
	c := commandtest.Connect(t, n)
	listener, migrate := listen(t)
	c.Send(migrate + " k 0 3000 REPLACE") // the timeout also bounds the dial, which must succeed
	target := accept(t, listener)
	requests := make(chan string)
	go func() {
		_, _ = target.in.Peek(1) // answer meets the same error
		n.Run("PING")
		requests <- target.answer() + target.answer()
	}()
	c.Settle()
	c.Expect("IOERR error or timeout reading to target instance")
	if got := <-requests; strings.Contains(got, "RESTORE") {
		t.Errorf("the target has got %q", got)
	}
}

func TestMigrateSendsKeysInAPipelineAndDeletesThoseThatArrived(t *testing.T) {
	const keys, refused, answered = 3000, 1, 2500
	n := commandtest.Start(t)
	var names []string
	for i := range keys {
		names = append(names, fmt.Sprint("k", i))
		n.Do("SET", names[i], "v")
	}
	c := commandtest.Connect(t, n)
	listener, migrate := listen(t)
	c.Send(migrate + ` "" 0 10000 KEYS ` + strings.Join(names, " "))
	target := accept(t, listener)
	go func() {
		defer target.Close()
		target.answer()
		var answers []byte
		for i := range keys {
			_, _ = resp.ReadReply(target.in) // the count of keys shows a failure
			if i == refused {
				answers = append(answers, "-BUSYKEY taken\r\n"...)
			} else if i < answered {
				answers = append(answers, "+OK\r\n"...)
			}
			if i%100 == 99 {
				fmt.Fprintf(target, "%s", answers)
				answers = nil
			}
		}
	}()
	c.Settle()
	c.Expect("ERR Target instance replied with error: BUSYKEY taken")
	n.Expect("DBSIZE", fmt.Sprint(keys-answered+1))
	n.Expect(fmt.Sprint("EXISTS k", refused, " k", answered), "2")
}

func TestMigrateToAClosedPortFailsAsInRedisAndIsLoggedOnce(t *testing.T) {
	n := commandtest.Start(t, "--slowlog-log-slower-than", "0")
	n.Run("SET k v")
	c := commandtest.Connect(t, n)
	listener, migrate := listen(t)
	listener.Close()
	c.Send(migrate + " k 0 60000")
	c.Settle()
	c.Expect("IOERR error or timeout writing to target instance")
	if log := commandtest.Text(n.Run("SLOWLOG GET")); strings.Count(log, "MIGRATE") != 1 {
		t.Errorf("SLOWLOG has %s", log)
	}
}
