package keys

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/transport"
)

// maxUnanswered keeps the replies that wait to be read within a socket's buffer, so that the target never waits to write.
const maxUnanswered = 1024

const (
	errConnecting spec.Error = "IOERR error or timeout connecting to the client"
	errWriting    spec.Error = "IOERR error or timeout writing to target instance"
	errReading    spec.Error = "IOERR error or timeout reading to target instance"
)

// target is the server that MIGRATE sends keys to. As a job, it connects and logs in.
type target struct {
	address  string
	settings *config.Config
	// login is the AUTH request, or nil.
	login [][]byte
	// timeout bounds each step, not the whole.
	timeout time.Duration

	socket     net.Conn
	replies    *bufio.Reader
	unsent     []byte
	unanswered int
	// accepted says of each answer so far that it was no error.
	accepted []bool
	// failure is the first error. isBroken says that the connection is of no more use.
	failure  error
	isBroken bool
}

// Run implements offload.Job.
func (t *target) Run(ctx context.Context) {
	dialing, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	socket, err := transport.Dial(dialing, t.settings, t.address, transport.Migration)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		t.abandon(errWriting) // Redis learns of a refusal only when it writes.
		return
	case err != nil:
		t.abandon(errConnecting)
		return
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = socket.Close() }) // nobody waits for the outcome
	defer stopWatching()
	t.socket = socket
	t.replies = bufio.NewReader(socket)
	if t.login != nil {
		t.exchange(t.login...)
	}
}

// Discard implements offload.Job.
func (t *target) Discard() {
	if t.socket != nil {
		_ = t.socket.Close() // all that was sent has been answered, or has failed
		t.socket = nil
	}
}

// exchange sends a request and reads its answer, unless an earlier step has failed.
func (t *target) exchange(request ...[]byte) {
	if t.failure == nil {
		t.send(request...)
		t.await(0)
	}
}

// send adds a request to the pipeline, of which memory has no more than a chunk and this request.
func (t *target) send(request ...[]byte) {
	t.unsent = resp.AppendRequest(t.unsent, request...)
	t.unanswered++
	if t.unanswered == maxUnanswered {
		// The target has the other half to work on while more is encoded.
		t.await(maxUnanswered / 2)
	} else if len(t.unsent) >= resp.ChunkSize {
		t.flush()
	}
}

func (t *target) flush() {
	for piece := range slices.Chunk(t.unsent, resp.ChunkSize) {
		t.step(errWriting, func() error {
			_, err := t.socket.Write(piece)
			return err
		})
	}
	t.unsent = t.unsent[:0]
}

// await reads answers until only so many are missing.
func (t *target) await(missing int) {
	t.flush()
	for ; t.unanswered > missing; t.unanswered-- {
		t.step(errReading, t.readAnswer)
	}
}

func (t *target) readAnswer() error {
	reply, err := resp.ReadReply(t.replies)
	if err != nil {
		return err
	}
	t.accepted = append(t.accepted, !reply.IsError())
	if reply.IsError() && t.failure == nil {
		t.failure = spec.Errorf("ERR Target instance replied with error: %s", reply.Text)
	}
	return nil
}

// step reads or writes within the timeout, unless the connection is broken.
func (t *target) step(failure error, transfer func() error) {
	if t.isBroken {
		return
	}
	err := t.socket.SetDeadline(time.Now().Add(t.timeout))
	if err == nil {
		err = transfer()
	}
	if err != nil {
		t.abandon(failure)
	}
}

func (t *target) abandon(failure error) {
	t.failure = cmp.Or(t.failure, failure)
	t.isBroken = true
}
