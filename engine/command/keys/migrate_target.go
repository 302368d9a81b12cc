package keys

import (
	"bufio"
	"context"
	"net"
	"time"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/transport"
)

// target is the server that MIGRATE sends keys to. As a job, it connects and logs in.
type target struct {
	address  string
	settings *config.Config
	// greeting is answered first, so that no key can land in the wrong database.
	greeting [][][]byte
	// timeout bounds each step, not the whole.
	timeout time.Duration

	socket  net.Conn
	replies *bufio.Reader
	failure error
}

// Run implements offload.Job.
func (t *target) Run(ctx context.Context) { t.failure = t.connect(ctx) }

// Discard implements offload.Job.
func (t *target) Discard() {
	if t.socket != nil {
		_ = t.socket.Close() // all that was sent has been answered, or has failed
		t.socket = nil
	}
}

func (t *target) connect(ctx context.Context) error {
	dialing, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	socket, err := transport.Dial(dialing, t.settings, t.address, transport.Migration)
	if err != nil {
		return spec.Error("IOERR error or timeout connecting to the client")
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = socket.Close() }) // nobody waits for the outcome
	defer stopWatching()
	t.socket = socket
	t.replies = bufio.NewReader(socket)
	for _, request := range t.greeting {
		if _, err := t.exchange(request); err != nil {
			return err
		}
	}
	return nil
}

func (t *target) exchange(request [][]byte) (answered bool, err error) {
	for rest := resp.AppendRequest(nil, request...); len(rest) > 0; {
		piece := rest[:min(len(rest), resp.ChunkSize)]
		if err = t.socket.SetDeadline(time.Now().Add(t.timeout)); err == nil {
			_, err = t.socket.Write(piece)
		}
		rest = rest[len(piece):]
		if err != nil {
			return false, spec.Error("IOERR error or timeout writing to target instance")
		}
	}
	reply, err := resp.ReadReply(t.replies)
	switch {
	case err != nil:
		return false, spec.Error("IOERR error or timeout reading to target instance")
	case reply.IsError():
		return true, spec.Errorf("ERR Target instance replied with error: %s", reply.Text)
	}
	return true, nil
}
