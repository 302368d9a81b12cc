package node

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/engine/spec"
)

// maxIdle is how many sessions wait for the next Do. Each counts against maxclients.
const maxIdle = 16

// Do runs one command on database 0, and returns once a client on a socket would have its reply:
// a write is then as durable as appendfsync promises. An error reply is returned as an [Error].
//
// Each call has a connection to itself, so one that blocks delays no other. No state passes from one call
// to the next, and commands that would leave some are refused: SELECT, MULTI, WATCH and AUTH
// need a [Session], and SUBSCRIBE, MONITOR and CLIENT TRACKING need a client on [Node.Dial].
//
// If ctx ends first, Do returns its error. A command that blocks is then given up, and any other may still take effect.
func (n *Node) Do(ctx context.Context, args ...string) (Reply, error) {
	m, err := n.running()
	if err != nil {
		return Reply{}, err
	}
	if err := checkCommand(m.parts.Engine.Config(), args, anyConnection); err != nil {
		return Reply{}, err
	}
	s := m.idle.take()
	if s == nil {
		if s, err = n.Session(ctx); err != nil {
			return Reply{}, err
		}
	}
	reply, err := s.call(ctx, args)
	if isReusableAfter(err) {
		m.idle.put(s)
	} else {
		_ = s.Close()
	}
	return reply, err
}

// isReusableAfter is false for the errors after which the node hangs up, or a new session would fare better.
func isReusableAfter(err error) bool {
	refusal, isReply := errors.AsType[Error](err)
	if !isReply {
		return err == nil
	}
	return refusal.Code() != "NOAUTH" && refusal != Error(spec.ErrMaxClients) && !strings.HasPrefix(string(refusal), "ERR Protocol error")
}

// idleSessions are the connections that Do has finished with.
type idleSessions struct {
	mu       sync.Mutex
	sessions []*Session
}

// take returns nil if there is none. It passes over those that timeout or CLIENT KILL has ended.
func (idle *idleSessions) take() *Session {
	idle.mu.Lock()
	defer idle.mu.Unlock()
	for len(idle.sessions) > 0 {
		last := len(idle.sessions) - 1
		s := idle.sessions[last]
		idle.sessions = slices.Delete(idle.sessions, last, last+1)
		if !s.pipe.IsClosed() {
			return s
		}
	}
	return nil
}

func (idle *idleSessions) put(s *Session) {
	idle.mu.Lock()
	defer idle.mu.Unlock()
	if len(idle.sessions) == maxIdle {
		_ = s.Close()
		return
	}
	idle.sessions = append(idle.sessions, s)
}
