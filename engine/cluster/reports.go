package cluster

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/cairn/cairn/engine/cluster/mesh"
	"github.com/cairn/cairn/engine/cluster/protocol"
	"github.com/cairn/cairn/engine/config"
)

// A node calls each founder and each member, and both ends of a call send their reports as lines of JSON.
// So a node that nobody knows of yet hears of the group too.
const reportChannel mesh.Channel = "reports"

const maxReport = 1 << 20

// envelope is a report on the wire.
type envelope struct {
	protocol.Report
	// WallMs is the sender's wall clock.
	WallMs int64 `json:"wall_ms"`
	// Uptime tells which of two nodes with one id has come later.
	Uptime time.Duration `json:"uptime"`
}

// serve gives each connection of a channel to handle, until the member is closed.
func (m *Member) serve(channel mesh.Channel, handle func(context.Context, net.Conn)) {
	listener := m.mesh.Listener(channel)
	context.AfterFunc(m.life, func() { _ = listener.Close() }) // nothing is lost with a listener
	m.running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go handle(m.life, conn)
		}
	})
}

// closeWith returns a context that ends with the connection, and the reverse.
func closeWith(ctx context.Context, conn net.Conn) (context.Context, context.CancelFunc) {
	ctx, hangUp := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() }) // nothing more was to be sent
	return ctx, hangUp
}

// callPeers keeps a call going to every address that the settings or the record name.
func (m *Member) callPeers() {
	calls := map[config.Peer]context.CancelFunc{}
	for d := range m.decisions(m.life) {
		wanted := slices.Concat(m.settings.Founders, m.others())
		for peer, hangUp := range calls {
			if !slices.Contains(wanted, peer) || peer == d.Report.From.Peer {
				hangUp()
				delete(calls, peer)
			}
		}
		for _, peer := range wanted {
			if calls[peer] == nil && peer != d.Report.From.Peer {
				ctx, hangUp := context.WithCancel(m.life)
				calls[peer] = hangUp
				go m.call(ctx, peer)
			}
		}
	}
}

// others are the members' addresses, but for the one that this node has now. Where it has been before, its twin may be.
func (m *Member) others() (peers []config.Peer) {
	if d := m.decided.Load(); d.Record != nil {
		for _, member := range d.Record.Members {
			if member.Peer != d.Report.From.Peer {
				peers = append(peers, member.Peer)
			}
		}
	}
	return peers
}

func (m *Member) call(ctx context.Context, peer config.Peer) {
	defer m.noteCall(peer, nil)
	for ctx.Err() == nil {
		dialing, cancel := context.WithTimeout(ctx, m.greetingTime())
		conn, err := m.mesh.Dial(dialing, peer.Bus().String(), reportChannel)
		cancel()
		m.noteCall(peer, err)
		if err == nil {
			m.exchange(ctx, conn, func(report *protocol.Report) { m.learnAddress(peer, conn, report) })
		}
		m.sleep(m.settings.Beat())
	}
}

func (m *Member) noteCall(peer config.Peer, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if mismatch, is := errors.AsType[mesh.MismatchError](err); is {
		m.found.mismatches[peer] = mismatch
	} else {
		delete(m.found.mismatches, peer)
	}
}

// greetingTime bounds the making of a connection. That takes several round trips and some CPU, so a short timeout is too little for it.
func (m *Member) greetingTime() time.Duration { return max(m.settings.Timeout, 2*time.Second) }

func (m *Member) converse(ctx context.Context, conn net.Conn) {
	m.exchange(ctx, conn, func(*protocol.Report) {})
}

// exchange ends after a timeout of silence, since TCP itself may take minutes to resume after a partition.
func (m *Member) exchange(ctx context.Context, conn net.Conn, see func(*protocol.Report)) {
	ctx, hangUp := closeWith(ctx, conn)
	defer hangUp()
	go func() {
		defer hangUp()
		m.sendReports(ctx, conn)
	}()
	lines := bufio.NewScanner(conn)
	lines.Buffer(nil, maxReport)
	for conn.SetReadDeadline(time.Now().Add(m.settings.Timeout)) == nil && lines.Scan() {
		var got envelope
		if json.Unmarshal(lines.Bytes(), &got) != nil {
			return
		}
		if from := got.From; from.ID == m.options.ID && from.Run != m.run() {
			if got.Uptime > now()-m.started {
				m.refuse(fmt.Errorf("this node's directory is a copy of that of %s, which is running: give it an empty one", from.Address()))
			}
			return
		}
		see(&got.Report)
		m.note(func(f *findings) {
			m.machine.Hear(got.Report, now())
			f.skews[got.From.ID] = time.Until(time.UnixMilli(got.WallMs))
		})
	}
}

func (m *Member) sendReports(ctx context.Context, conn net.Conn) {
	out := json.NewEncoder(conn)
	last := new(protocol.Report)
	for d := range m.decisions(ctx) {
		report := &d.Report
		if report.Stamp == 0 || report.Stamp-last.Stamp < m.settings.Beat() && !report.IsNews(last) {
			continue
		}
		last = report
		if out.Encode(envelope{*report, time.Now().UnixMilli(), now() - m.started}) != nil {
			return
		}
	}
}
