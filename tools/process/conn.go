package process

import (
	"bufio"
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/engine/resp"
)

// Conn is a raw connection: it sends only what it is told to.
type Conn struct {
	net.Conn
	Reader *bufio.Reader
	// Timeout bounds each read and write; 0 for Patience.
	Timeout time.Duration
}

// Dial connects to a server.
func Dial(addr string) (*Conn, error) { return DialWithin(addr, 0) }

// DialWithin is Dial with a Timeout, which bounds the connecting too.
func DialWithin(addr string, timeout time.Duration) (*Conn, error) {
	conn, err := net.DialTimeout("tcp", addr, cmp.Or(timeout, Patience))
	if err != nil {
		return nil, err
	}
	return &Conn{Conn: conn, Reader: bufio.NewReader(conn), Timeout: timeout}, nil
}

func (c *Conn) deadline() time.Time { return time.Now().Add(cmp.Or(c.Timeout, Patience)) }

// Write sends raw bytes.
func (c *Conn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(c.deadline()); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// Send writes a command without waiting for its reply.
func (c *Conn) Send(args ...string) error {
	_, err := c.Write(resp.AppendRequest(nil, args...))
	return err
}

// Receive reads one reply or pushed message.
func (c *Conn) Receive() (resp.Reply, error) {
	if err := c.SetReadDeadline(c.deadline()); err != nil {
		return resp.Reply{}, err
	}
	return resp.ReadReply(c.Reader)
}

// Do sends a command and reads its reply. An error reply is a reply, not an error.
func (c *Conn) Do(args ...string) (resp.Reply, error) {
	if err := c.Send(args...); err != nil {
		return resp.Reply{}, err
	}
	return c.Receive()
}

// Must is Do, but takes an error reply for an error.
func (c *Conn) Must(args ...string) (resp.Reply, error) {
	reply, err := c.Do(args...)
	if err == nil && reply.Type == '-' {
		err = fmt.Errorf("%.200q: %s", args, reply.Text)
	}
	return reply, err
}

// Info returns the fields of one section of INFO.
func (c *Conn) Info(section string) (map[string]string, error) {
	reply, err := c.Must("INFO", section)
	fields := map[string]string{}
	for line := range strings.Lines(string(reply.Text)) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			fields[name] = value
		}
	}
	return fields, err
}

// InfoInt returns one numeric field of INFO.
func (c *Conn) InfoInt(section, field string) (int64, error) {
	fields, err := c.Info(section)
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseInt(fields[field], 10, 64)
	if err != nil {
		return 0, fmt.Errorf("INFO field %s: %w", field, err)
	}
	return n, nil
}

// AwaitInfo waits until a numeric field of INFO has the given value.
func (c *Conn) AwaitInfo(section, field string, want int64) error {
	for deadline := time.Now().Add(Patience); ; time.Sleep(time.Millisecond) {
		got, err := c.InfoInt(section, field)
		if err != nil || got == want {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s stays at %d, not %d", field, got, want)
		}
	}
}
