package engine

import (
	"bufio"
	"errors"

	"github.com/cairn/cairn/engine/resp"
)

// Local is a client inside the process, for tests and tools. It is for one goroutine at a time.
type Local struct {
	noPeer

	client  *Client
	woken   chan struct{}
	replies *bufio.Reader
}

// Local connects a client that needs no socket, and that ACLs do not bind.
func (e *Engine) Local() *Local {
	l := &Local{woken: make(chan struct{}, 1)}
	l.replies = bufio.NewReader(localOutput{l})
	l.client = &Client{engine: e, peer: l, Origin: Origin{Address: "local", Descriptor: -1, Local: true}}
	e.lockEvenIfBusy()
	defer e.unlock()
	e.lastClientID++
	l.client.ID = e.lastClientID
	return l
}

// Wake implements Peer.
func (l *Local) Wake() {
	select {
	case l.woken <- struct{}{}:
	default:
	}
}

// Do runs a command and waits for its reply, as a client on a socket would.
func (l *Local) Do(args ...string) resp.Reply {
	l.Send(args...)
	return l.Receive()
}

// Send runs a command without waiting for its reply.
func (l *Local) Send(args ...string) { l.client.Feed(resp.AppendRequest(nil, args...)) }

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
func (l *Local) Close() { l.client.Close() }

type localOutput struct{ *Local }

func (l localOutput) Read(p []byte) (int, error) {
	for e := l.client.engine; ; {
		data, awaited := l.client.Output(e.Safe())
		switch {
		case len(data) > 0:
			n := copy(p, data)
			l.client.Sent(n)
			return n, nil
		case awaited > 0:
			if !e.Commit(awaited) {
				return 0, errors.New("the log is lost")
			}
		case l.client.Done():
			return 0, errors.New("the server closed the connection")
		default:
			<-l.woken
			l.client.Resume()
		}
	}
}
