package blackbox

import (
	"fmt"
	"io"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/test/harness"
)

func protocolError(text string) string { return "-ERR Protocol error: " + text + "\r\n" }

type exchange struct{ name, request, reply string }

// After a protocol error the server hangs up, so a PING that follows one gets no reply.
var exchanges = []exchange{
	{"inline", "PING\r\nECHO hello\r\n", "+PONG\r\n$5\r\nhello\r\n"},
	{"inline with a bare line feed", "PING\nping\n", "+PONG\r\n+PONG\r\n"},
	{"inline with blank lines and spaces", "\r\n\n  \t ECHO \t a  \r\n", "$1\r\na\r\n"},
	{"inline with double quotes", `ECHO "a b\x41\n\"\q"` + "\r\n", "$7\r\na bA\n\"q\r\n"},
	{"inline with single quotes", `ECHO 'a\n\'b'` + "\r\n", "$5\r\na\\n'b\r\n"},
	{"inline with an empty argument", "ECHO \"\"\r\n", "$0\r\n\r\n"},
	{"inline with an open quote", "ECHO \"a\r\nPING\r\n", protocolError("unbalanced quotes in request")},
	{"inline with text after a quote", "ECHO \"a\"b\r\nPING\r\n", protocolError("unbalanced quotes in request")},
	{"inline among arrays", "*1\r\n$4\r\nPING\r\nECHO a\r\n*1\r\n$4\r\nPING\r\n", "+PONG\r\n$1\r\na\r\n+PONG\r\n"},
	{"binary argument", "*2\r\n$4\r\nECHO\r\n$5\r\n\r\n\x00\xff*\r\n", "$5\r\n\r\n\x00\xff*\r\n"},
	{"empty and negative arrays", "*0\r\n*-1\r\n*-10\r\nPING\r\n", "+PONG\r\n"},
	{"array length not a number", "*x\r\nPING\r\n", protocolError("invalid multibulk length")},
	{"array length missing", "*\r\nPING\r\n", protocolError("invalid multibulk length")},
	{"array length with a plus", "*+1\r\n$4\r\nPING\r\n", protocolError("invalid multibulk length")},
	{"array length too large", "*2147483648\r\nPING\r\n", protocolError("invalid multibulk length")},
	{"element not a bulk string", "*1\r\n:1\r\nPING\r\n", protocolError("expected '$', got ':'")},
	{"bulk length not a number", "*1\r\n$x\r\nPING\r\n", protocolError("invalid bulk length")},
	{"bulk length with a leading zero", "*1\r\n$04\r\nPING\r\n", protocolError("invalid bulk length")},
	{"bulk length negative", "*1\r\n$-1\r\nPING\r\n", protocolError("invalid bulk length")},
	{"bulk length past 512 MB", "*1\r\n$536870913\r\nPING\r\n", protocolError("invalid bulk length")},
	{"bulk length of the largest integer", "*1\r\n$9223372036854775807\r\n", protocolError("invalid bulk length")},
	{"replies come before the error", "SET k v\r\nGET k\r\n*x\r\n", "+OK\r\n$1\r\nv\r\n" + protocolError("invalid multibulk length")},
	{"nothing runs after QUIT", "QUIT\r\nPING\r\n", "+OK\r\n"},
	{"an unfinished request", "PING\r\n*2\r\n$4\r\nECHO\r\n$5\r\nhel", "+PONG\r\n"},
}

var overlongLines = []exchange{
	{"inline too long", strings.Repeat("a", 64<<10+1), protocolError("too big inline request")},
	{"array length too long", "*" + strings.Repeat("1", 64<<10), protocolError("too big mbulk count string")},
	{"bulk length too long", "*1\r\n$" + strings.Repeat("1", 64<<10), protocolError("too big bulk count string")},
}

// converse sends the request in pieces, closes its side, and returns all that the server says.
func converse(t *testing.T, node *harness.Node, request string, pieceSize int) string {
	client := node.Client()
	for ; request != ""; request = request[min(pieceSize, len(request)):] {
		if _, err := client.Write([]byte(request[:min(pieceSize, len(request))])); err != nil {
			break // the server has hung up
		}
		time.Sleep(100 * time.Microsecond) // so that it is likely to read each piece by itself
	}
	_ = client.Conn.Conn.(*net.TCPConn).CloseWrite() // fails if the server has hung up
	harness.Check(t, client.SetReadDeadline(time.Now().Add(harness.Patience)))
	reply, _ := io.ReadAll(client.Reader) // a reset ends the reply just as well
	return string(reply)
}

func (e exchange) check(t *testing.T, node *harness.Node, pieceSize int) {
	if got := converse(t, node, e.request, pieceSize); got != e.reply {
		t.Errorf("%s, in pieces of %d bytes:\n got %q\nwant %q", e.name, pieceSize, got, e.reply)
	}
}

func TestRequestsAndProtocolErrors(t *testing.T) {
	onCairnAndRedis(t, func(t *testing.T, node *harness.Node) {
		for _, e := range exchanges {
			e.check(t, node, len(e.request))
		}
	})
}

func TestRequestsThatArriveInPieces(t *testing.T) {
	onCairnAndRedis(t, func(t *testing.T, node *harness.Node) {
		arrayNode := node
		if !node.IsCairn() { // Redis 8.8 stays silent about a bad element that arrives after its array's length
			arrayNode = harness.StartValkey(t)
		}
		for _, e := range slices.Concat(exchanges, overlongLines) {
			if pieceSize := 1 + len(e.request)/100; e.request[0] == '*' {
				e.check(t, arrayNode, pieceSize)
			} else {
				e.check(t, node, pieceSize)
			}
		}
	})
}

func TestBulkLimitIsSettable(t *testing.T) {
	onCairnAndRedis(t, func(t *testing.T, node *harness.Node) {
		node.Client().Expect(":1048576", "APPEND", "k", strings.Repeat("x", 1<<20))
		if got := converse(t, node, "*1\r\n$1048577\r\n", 100); got != protocolError("invalid bulk length") {
			t.Errorf("got %q", got)
		}
	}, "--proto-max-bulk-len", "1mb")
}

func TestHugePipelineSentBeforeReading(t *testing.T) {
	const count = 200_000 // requests and replies each far outgrow the sockets' buffers
	filler := strings.Repeat("x", 300)
	onCairnAndRedis(t, func(t *testing.T, node *harness.Node) {
		answers := pipeline(t, node.Client(), count, func(i int) []string {
			return []string{"SET", "k", fmt.Sprint(i, filler), "GET"}
		})
		for i, reply := range answers[1:] {
			if string(reply.Text) != fmt.Sprint(i, filler) {
				t.Fatalf("reply %d is %.20q", i+1, reply.Text)
			}
		}
	})
}

func TestNoMemoryIsTakenOnADeclaredLength(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	node := harness.StartCairn(t)
	// Address space, because memory that was allocated but never touched is not resident.
	addressSpace := func() float64 {
		size, err := harness.MemoryField(node.Pid(), "status", "VmSize")
		harness.Check(t, err)
		return size
	}
	before := addressSpace()
	for range 10 {
		for _, opening := range []string{"*2\r\n$4\r\nECHO\r\n$536870912\r\nsome", "*2147483647\r\n$3\r\nDEL\r\n$1\r\nk\r\n"} {
			client := node.Client()
			_, err := client.Write([]byte("PING\r\n" + opening))
			harness.Check(t, err)
			client.Receive() // the opening came in the same read
			_, err = client.Write([]byte("$1\r\nk\r\n"))
			harness.Check(t, err)
		}
	}
	node.Client().Expect("+PONG", "PING")
	if grown := addressSpace() - before; grown > 500e6 {
		t.Errorf("a few hundred bytes of requests took %.0f MB", grown/1e6)
	}
}
