package conn

import (
	"bufio"
	"errors"

	"github.com/cairn/cairn/aof/bell"
	"github.com/cairn/cairn/engine/journal"
	"github.com/cairn/cairn/engine/resp"
)

// Local drives a connection inside the process, for tests and tools. It is for one goroutine at a time.
type Local struct {
	NoPeer
	conn    *Conn
	journal *journal.Journal
	woken   bell.Bell
	replies *bufio.Reader
}

// NewLocal drives the connection that connect makes.
func NewLocal(journal *journal.Journal, connect func(Peer) *Conn) *Local {
	l := &Local{journal: journal, woken: bell.New()}
	l.replies = bufio.NewReader(localOutput{l})
	l.conn = connect(l)
	return l
}

// Wake implements Peer.
func (l *Local) Wake() {
	l.woken.Ring()
}

// Do runs a command and waits for its reply, as a client on a socket would.
func (l *Local) Do(args ...string) resp.Reply {
	l.Send(args...)
	return l.Receive()
}

// Send runs a command without waiting for its reply.
func (l *Local) Send(args ...string) { l.conn.Feed(resp.AppendRequest(nil, args...)) }

// Receive waits for the next reply or message. If the connection ends first,
// as when the log is lost, the result is an error with the code CLOSED.
func (l *Local) Receive() resp.Reply {
	reply, err := resp.ReadReply(l.replies)
	if err != nil {
		return resp.Reply{Type: '-', Text: []byte("CLOSED " + err.Error())}
	}
	return reply
}

// Close disconnects.
func (l *Local) Close() { l.conn.Close() }

type localOutput struct{ *Local }

func (l localOutput) Read(p []byte) (int, error) {
	for {
		data, awaited := l.conn.Output(l.journal.Safe())
		switch {
		case len(data) > 0:
			n := copy(p, data)
			l.conn.Sent(n)
			return n, nil
		case awaited > 0:
			if !l.journal.Commit(awaited) {
				return 0, journal.ErrLost
			}
		case l.conn.Done():
			return 0, errors.New("the server closed the connection")
		default:
			<-l.woken
			l.conn.Resume()
		}
	}
}
