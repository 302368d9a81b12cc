package node

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/server"
)

// Session is a connection of the caller's own, on which SELECT, MULTI, WATCH and AUTH last from one command to the next.
type Session struct {
	node *Node
	pipe *server.Pipe

	// mu makes commands take turns.
	mu      sync.Mutex
	replies *bufio.Reader
}

// Session connects a client, which the caller must close. It acts as the default user, and gives requirepass by itself.
func (n *Node) Session(ctx context.Context) (*Session, error) {
	m, err := n.running()
	if err != nil {
		return nil, err
	}
	pipe, err := n.dial(ctx, m)
	if err != nil {
		return nil, err
	}
	s := &Session{node: n, pipe: pipe, replies: bufio.NewReader(pipe)}
	if settings := m.parts.Engine.Config(); settings.RequirePass != "" {
		// If ACL SETUSER has changed the password since, the session stays unauthenticated, and its commands say so.
		if _, err := s.exchange(ctx, []string{nameInUse(settings, "AUTH"), settings.RequirePass}); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// Do is [Node.Do] on this connection. Calls from several goroutines take turns. If ctx ends
// before the reply has come, the session is closed. Commands that lead to messages are refused.
func (s *Session) Do(ctx context.Context, args ...string) (Reply, error) {
	m, err := s.node.running()
	if err != nil {
		return Reply{}, err
	}
	if err := checkCommand(m.parts.Engine.Config(), args, ownConnection); err != nil {
		return Reply{}, err
	}
	return s.call(ctx, args)
}

func (s *Session) call(ctx context.Context, args []string) (Reply, error) {
	reply, err := s.exchange(ctx, args)
	if err == nil {
		err = reply.Err()
	}
	if err != nil {
		return Reply{}, err
	}
	return reply, nil
}

// exchange returns an error only if there is no reply.
func (s *Session) exchange(ctx context.Context, args []string) (Reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return Reply{}, err
	}
	// Leaving is the only way to take back a command that blocks.
	spare := context.AfterFunc(ctx, func() { _ = s.Close() })
	// A node that refuses a connection or a request says why and hangs up, so a failed write may have a reply too.
	_, _ = s.pipe.Write(resp.AppendRequest(nil, args...))
	parsed, err := resp.ReadReply(s.replies)
	interrupted := !spare()
	if interrupted || err != nil {
		_ = s.Close()
	}
	switch {
	case err == nil:
		return Reply{parsed}, nil
	case interrupted:
		return Reply{}, ctx.Err()
	}
	return Reply{}, s.node.explain(fmt.Errorf("cairn: the connection has ended: %w", err))
}

// Close disconnects, which discards an open transaction. It never fails.
func (s *Session) Close() error { return s.pipe.Close() }
