package recovery

import (
	"bufio"
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/replication/replica"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/engine/value/str"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/process"
)

const (
	patience    = time.Minute
	primaryID   = "0123456789012345678901234567890123456789"
	startOffset = 1000
)

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// scriptedPrimary sends a replica exactly the bytes that a test chooses.
type scriptedPrimary struct {
	t        *testing.T
	listener *net.TCPListener
	conn     net.Conn
	in       *bufio.Reader
	offset   int64
}

func newPrimary(t *testing.T) *scriptedPrimary {
	listener, err := process.Listen()
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return &scriptedPrimary{t: t, listener: listener}
}

// lead makes the node a replica, and returns the arguments of its PSYNC.
func (p *scriptedPrimary) lead(n *testNode) string {
	host, port, err := net.SplitHostPort(p.listener.Addr().String())
	must(p.t, err)
	n.do("REPLICAOF", host, port)
	return p.accept()
}

func (p *scriptedPrimary) accept() string {
	must(p.t, p.listener.SetDeadline(time.Now().Add(patience)))
	conn, err := p.listener.Accept()
	must(p.t, err)
	p.t.Cleanup(func() { conn.Close() })
	must(p.t, conn.SetDeadline(time.Now().Add(patience)))
	for p.conn, p.in = conn, bufio.NewReader(conn); ; p.write("+OK\r\n") {
		if args, ok := strings.CutPrefix(p.request(), "PSYNC "); ok {
			return args
		}
	}
}

func (p *scriptedPrimary) request() string {
	for {
		next, err := p.in.ReadByte()
		must(p.t, err)
		if next != '\n' {
			must(p.t, p.in.UnreadByte())
			request, err := resp.ReadReply(p.in)
			must(p.t, err)
			return strings.Trim(request.String(), "[]")
		}
	}
}

func (p *scriptedPrimary) write(data string) {
	_, err := p.conn.Write([]byte(data))
	must(p.t, err)
}

// fullSync is what a primary answers with a file of strings in database 0, each the value of itself, and the data that this gives.
func fullSync(keys int) (sent string, want contents) {
	file := rdb.AppendTo(nil)
	want = contents{}
	file.BeginFile(rdb.Version11)
	file.Function([]byte("#!lua name=synced\nredis.register_function{function_name='hi', callback=function() return 7 end, flags={'no-writes'}}"))
	file.Resize(0, uint64(keys), 0)
	for i := range keys {
		name := fmt.Append(nil, "synced:", i)
		v := str.MakeText(name)
		shape := codec.ShapeOf(&v)
		file.BeginKey(&rdb.Key{Name: name}, &shape)
		codec.Encode(&file, &v)
		want["0 "+string(name)] = "-1 string" + string(name)
	}
	_ = file.EndFile() // there is no writer that could fail
	return fmt.Sprintf("\n+FULLRESYNC %s %d\r\n\n$%d\r\n%s", primaryID, startOffset, len(file.Bytes()), file.Bytes()), want
}

// sync gives the replica a full sync, and waits until it has taken effect.
func (p *scriptedPrimary) sync(keys int) contents {
	sent, want := fullSync(keys)
	p.write(sent)
	p.offset = startOffset
	p.awaitAck()
	return want
}

// send streams commands, each of which is its words with spaces between them.
func (p *scriptedPrimary) send(commands ...string) {
	var stream []byte
	for _, command := range commands {
		stream = resp.AppendRequest(stream, strings.Fields(command)...)
	}
	p.write(string(stream))
	p.offset += int64(len(stream))
}

// ack returns the two offsets of the replica's next acknowledgement.
func (p *scriptedPrimary) ack() (safe, synced int64) {
	request := p.request()
	for request == "" { // only a sign of life
		request = p.request()
	}
	if !strings.Contains(request, "FACK") { // as under appendonly no
		request += " FACK 0"
	}
	_, err := fmt.Sscanf(request, "REPLCONF ACK %d FACK %d", &safe, &synced)
	must(p.t, err)
	return safe, synced
}

func (p *scriptedPrimary) awaitAck() {
	for safe := int64(-1); safe != p.offset; {
		safe, _ = p.ack()
	}
}

// commit streams commands, and waits until the replica has acknowledged them.
func (p *scriptedPrimary) commit(commands ...string) {
	p.send(append(commands, "REPLCONF GETACK *")...)
	p.awaitAck()
}

// next is the PSYNC that asks for what follows an offset.
func next(offset int64) string { return primaryID + " " + strconv.FormatInt(offset+1, 10) }

func (n *testNode) link() replica.LinkStatus { return replication.Of(n.Engine).Link().Status() }

func (n *testNode) awaitFailure(phrase string) {
	n.t.Helper()
	eventually(n.t, "the link fails with "+phrase, func() bool { return strings.Contains(n.link().Failure, phrase) })
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}
