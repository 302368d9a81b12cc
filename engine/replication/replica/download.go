package replica

import (
	"bufio"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/resp"
)

// newestValkey asks Valkey for every type that package rdb reads, also those that no replica could serve.
const newestValkey = "9.2.0"

// Download takes the file of one full sync, and no feed. It acknowledges nothing,
// so that the primary never counts it as a replica that has its writes.
type Download struct{ wire }

// NewDownload starts on a socket that stays the caller's. The timeout bounds each silence, not the whole.
func NewDownload(socket net.Conn, timeout time.Duration) *Download {
	d := &Download{wire{socket: socket, timeout: func() time.Duration { return timeout }}}
	d.in = bufio.NewReaderSize(&d.wire, bufferSize)
	return d
}

// LogIn takes an empty user for the default one.
func (d *Download) LogIn(user, password string) error {
	return d.introduce("AUTH", [][]string{login(user, password)})
}

// Ask makes an ordinary request, before File.
func (d *Download) Ask(request ...string) (resp.Reply, error) {
	if err := d.send(resp.AppendRequest(nil, request...)); err != nil {
		return resp.Reply{}, err
	}
	return resp.ReadReply(d.in)
}

// File asks for the full sync, and waits until it begins. The size is 0 if it is not known.
func (d *Download) File() (file io.Reader, size int64, err error) {
	requests := append(abilities(newestValkey), []string{"REPLCONF", "rdb-only", "1"})
	if err := d.introduce("AUTH", requests); err != nil {
		return nil, 0, err
	}
	_, err = d.psync(aof.Position{}, false, false)
	// A user for replicas has PSYNC, and one for `redis-cli --rdb` has SYNC.
	if refusal, ok := errors.AsType[*Refusal](err); ok && strings.HasPrefix(refusal.Line, "-NOPERM") {
		err = d.send(resp.AppendRequest(nil, "SYNC"))
	}
	if err != nil {
		return nil, 0, err
	}
	t, err := openTransfer(d.in)
	if err != nil {
		return nil, 0, err
	}
	return t, t.size, nil
}
