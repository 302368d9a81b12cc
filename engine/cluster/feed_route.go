package cluster

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/cluster/mesh"
	"github.com/cairn/cairn/engine/cluster/protocol"
)

// A member asks for the feed with one line of JSON. Then it sends what any replica does. The primary sends
// what it would after PSYNC, but in frames, each of which also says how much of the feed is committed:
//
//	| size of the data:4 | committed offset:8 | data |
//
// An empty frame has only that news, or is a sign of life.
const feedChannel mesh.Channel = "feed"

const frameHeader = 12

// feedRequest is that line.
type feedRequest struct {
	From protocol.Member `json:"from"`
	// To and Epoch are the primary that the member means.
	To    protocol.ID `json:"to"`
	Epoch uint64      `json:"epoch"`
	// At is nil if its data is at no position.
	At *aof.Position `json:"at,omitempty"`
}

// route is a replica's way to the primary of one epoch. Only the link's goroutine uses it.
type route struct {
	member  *Member
	primary protocol.Member
	epoch   uint64
	conn    *framedConn
}

// Open implements replica.Route.
func (r *route) Open(ctx context.Context, at aof.Position, known bool) (net.Conn, error) {
	m := r.member
	ctx, cancel := context.WithTimeout(ctx, m.greetingTime())
	defer cancel()
	conn, err := m.mesh.Dial(ctx, r.primary.Bus().String(), feedChannel)
	if err != nil {
		return nil, err
	}
	request := feedRequest{From: m.decided.Load().Report.From, To: r.primary.ID, Epoch: r.epoch}
	if known {
		request.At = &at
	}
	if err := json.NewEncoder(conn).Encode(request); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	r.conn = &framedConn{Conn: conn, member: m, in: bufio.NewReaderSize(impatient{conn, m.settings.Timeout}, 64<<10)}
	return r.conn, nil
}

// Replaced implements replica.Route.
func (r *route) Replaced(at aof.Position) { r.member.doubt(at.Offset) }

// Attach implements replica.Route.
func (r *route) Attach() {
	r.conn.attached = true
	r.member.ledger.Announce(r.conn.committed)
}

// IsInSync implements replica.Route.
func (r *route) IsInSync() bool {
	record := r.member.decided.Load().Record
	return record != nil && record.IsInSync(r.member.options.ID)
}

// framedConn reads the data of frames.
type framedConn struct {
	net.Conn
	member *Member
	in     *bufio.Reader
	// left is the rest of the frame's data.
	left      int
	committed int64
	// attached says that the primary's offsets are those of this node's log. Until then that may have forked.
	attached bool
}

func (c *framedConn) Read(p []byte) (int, error) {
	for c.left == 0 {
		var header [frameHeader]byte
		if _, err := io.ReadFull(c.in, header[:]); err != nil {
			return 0, err
		}
		c.left = int(binary.LittleEndian.Uint32(header[:]))
		c.committed = int64(binary.LittleEndian.Uint64(header[4:]))
		if c.attached {
			c.member.ledger.Announce(c.committed)
		}
	}
	n, err := c.in.Read(p[:min(len(p), c.left)])
	c.left -= n
	return n, err
}

// SetReadDeadline leaves the deadline to impatient, since frames without data count too.
func (c *framedConn) SetReadDeadline(time.Time) error { return nil }

// impatient fails a read after a timeout of silence.
type impatient struct {
	conn    net.Conn
	timeout time.Duration
}

func (r impatient) Read(p []byte) (int, error) {
	_ = r.conn.SetReadDeadline(time.Now().Add(r.timeout)) // if it fails, so does the read
	n, err := r.conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = errors.New("the primary has been silent for cluster-node-timeout")
	}
	return n, err
}
