package engine_test

import (
	"bufio"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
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
			c := connect(t, n)
			n.Log.Stall()
			n.Log.Recover() // a record is safe only once it is committed
			lines := strings.ReplaceAll(test.lines, " TO", fmt.Sprint(" 127.0.0.1 ", target.port))
			c.send(lines)
			target.expect(t, test.sent...)
			commit(n)
			if replies, _ := c.take(); !strings.Contains(string(replies), test.reply) {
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
	c := connect(t, n)
	n.Log.Stall()
	c.send("SET k v", fmt.Sprint("MIGRATE 127.0.0.1 ", target.port, " k 0 10"))
	commit(n)
	c.expect("OK, IOERR timeout waiting for this server's disk")
	target.expect(t)
}
