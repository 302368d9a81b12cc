package server

import (
	"bytes"
	"crypto/tls"
	"net"
	"slices"
	"strings"
	"testing"
	"time"
)

// corked keeps what is written until the next read, and then sends it in pieces of one size.
type corked struct {
	net.Conn
	piece int
	kept  bytes.Buffer
}

func (c *corked) Write(data []byte) (int, error) { return c.kept.Write(data) }

// SetWriteDeadline ignores that by which a tls.Conn forbids writes after its goodbye.
func (*corked) SetWriteDeadline(time.Time) error { return nil }

func (c *corked) Read(buf []byte) (int, error) {
	for piece := range slices.Chunk(c.kept.Next(c.kept.Len()), c.piece) {
		if _, err := c.Conn.Write(piece); err != nil {
			return 0, err
		}
	}
	return c.Conn.Read(buf)
}

// In one piece, the requests and the client's goodbye are read with the end of the handshake. The socket stays open.
func TestTLSRecordsAreServedHoweverTheyAreCut(t *testing.T) {
	r := newRig(t, "tls")
	for _, piece := range []int{1, 700, 1 << 20} {
		for _, size := range []int{1, min(40*piece, 60_000)} {
			text := strings.Repeat("x", size)
			p := r.peerOn(tls.Client(&corked{Conn: r.dialSocket(), piece: piece}, r.secure))
			for range 5 {
				p.send("ECHO " + text)
			}
			must(t, p.CloseWrite())
			for range 5 {
				if got := p.receive(); got != text {
					t.Fatalf("in pieces of %d, %d bytes came back as %d", piece, size, len(got))
				}
			}
			p.expectEnd()
		}
	}
}

func TestBytesThatAreNoTLSEndOnlyTheirConnection(t *testing.T) {
	r := newRig(t, "tls")
	socket := r.dialSocket()
	p := r.peerOn(tls.Client(socket, r.secure))
	p.expect("INCR n", "1")
	r.peerOn(socket).send("INCR n")
	p.expectEnd()
	r.dial().expect("INCR n", "2")
}
