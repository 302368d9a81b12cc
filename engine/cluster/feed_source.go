package cluster

import (
	"bufio"
	"context"
	"encoding/json"
	"math"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof/bell"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/cluster/protocol"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/replication/feed"
	"github.com/cairn/cairn/engine/replication/primary"
)

// source feeds one member over one connection.
//
// The member is a client of the engine, as any replica is, and gets its answer or full sync as that client's output.
// But the writes and their acknowledgements pass the engine by: a commit must not wait for the engine lock, since
// a script or MIGRATE may have that for long.
type source struct {
	conn.NoPeer
	*Member
	request feedRequest
	out     *frameWriter
	client  *engine.Client
	replica *primary.Replica
	woken   bell.Bell

	// acked is the member's latest acknowledgement, or -1, and heard counts its bytes, until they are passed on to the engine.
	acked, heard atomic.Int64
}

// Wake implements conn.Peer.
func (s *source) Wake() { s.woken.Ring() }

func (m *Member) feedMember(ctx context.Context, socket net.Conn) {
	ctx, hangUp := closeWith(ctx, socket)
	defer hangUp()
	s := &source{Member: m, out: newFrameWriter(socket, m.ledger), woken: bell.New()}
	s.acked.Store(-1)
	in := bufio.NewReader(socket)
	if !s.readRequest(socket, in) || !s.awaitTurn(ctx) || !s.admit(socket) {
		return
	}
	var helpers sync.WaitGroup
	help := func(work func()) {
		helpers.Go(func() {
			defer hangUp()
			work()
		})
	}
	help(func() { readAcks(in, s.hear) })
	help(func() { s.watchEpoch(ctx) })
	s.drive(ctx, func(tail *feed.Reader) { help(func() { s.out.pump(ctx, tail, m.settings.Beat()) }) })
	hangUp()
	helpers.Wait()
	s.client.Close()
}

func (s *source) readRequest(socket net.Conn, in *bufio.Reader) bool {
	if socket.SetReadDeadline(time.Now().Add(s.greetingTime())) != nil {
		return false
	}
	line, err := in.ReadSlice('\n')
	return err == nil && json.Unmarshal(line, &s.request) == nil && s.request.To == s.options.ID && socket.SetReadDeadline(time.Time{}) == nil
}

// isWelcome reports whether a decision lets this node feed the member in the epoch that it means.
func (s *source) isWelcome(d *decision) bool {
	return d.Stance.Epoch == s.request.Epoch && slices.Contains(d.Feeds, s.request.From.ID)
}

// awaitTurn is for a member that has learnt of the epoch before this node is ready for it.
func (s *source) awaitTurn(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, s.settings.Timeout/2)
	defer cancel()
	for d := range s.decisions(ctx) {
		if s.isWelcome(d) {
			return true
		}
	}
	return false
}

func (s *source) watchEpoch(ctx context.Context) {
	for d := range s.decisions(ctx) {
		if !s.isWelcome(d) {
			return
		}
	}
}

func (s *source) admit(socket net.Conn) bool {
	from := s.request.From
	s.locked(func() {
		// The engine takes a later stance only after the decision for it, and under this lock.
		if !s.isWelcome(s.decided.Load()) {
			return
		}
		for _, r := range s.node.Replicas() {
			if protocol.ID(r.Member) == from.ID {
				r.Client.Drop()
			}
		}
		origin := conn.Origin{Address: socket.RemoteAddr().String(), LocalAddress: socket.LocalAddr().String(), Descriptor: -1}
		s.client = s.engine.AddClient(s, origin)
		s.replica = s.node.FeedMember(s.client, string(from.ID), from.Address(), s.request.At)
	})
	return s.client != nil
}

// drive is the client's driver. It sends its output until only the backlog is left, and gives that to pump.
func (s *source) drive(ctx context.Context, pump func(*feed.Reader)) {
	ticker := time.NewTicker(s.settings.Beat())
	defer ticker.Stop()
	for pumps := false; ; {
		s.passOnAcks()
		s.client.Resume()
		if s.client.Done() {
			return
		}
		if !pumps {
			if s.sendOutput() != nil {
				return
			}
			if tail := s.client.Tailing(); tail != nil {
				pumps = true
				pump(tail)
			}
		}
		select {
		case <-s.woken:
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// sendOutput sends one frame at least.
func (s *source) sendOutput() error {
	for s.client.Tailing() == nil {
		data, _ := s.client.Output(math.MaxUint64)
		if len(data) == 0 {
			break
		}
		s.client.Sent(s.out.add(data))
		if s.out.isFull() {
			// The engine learns in Resume that the member takes its data, and so is alive.
			s.woken.Ring()
			break
		}
	}
	return s.out.flush()
}

// passOnAcks keeps INFO current, and a full sync going.
func (s *source) passOnAcks() {
	heard := s.heard.Swap(0)
	if heard == 0 {
		return
	}
	s.engine.Interject(func() {
		s.client.CountInput(int(heard))
		if acked := s.acked.Load(); acked >= 0 {
			s.replica.Acknowledge(acked, acked)
		}
	})
}

func (s *source) hear(bytes int, acked int64) {
	s.heard.Add(int64(bytes))
	if acked < 0 {
		return
	}
	s.ledger.Acknowledge(s.request.Epoch, s.request.From.ID, acked)
	if s.acked.Swap(acked) < 0 {
		s.heard.Add(1) // The driver may have taken the bytes before it could see the offset.
		s.woken.Ring()
	}
}
