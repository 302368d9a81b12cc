// Package cluster makes a server a member of a replicated group. It carries out what package protocol decides.
//
//	protocol  the decisions, without I/O
//	ledger    which records of the log are committed
//	mesh      the port on which nodes talk
//	etcd      the store of the group's record; only cmd/cairn imports it
//	status    what operators and clients see
//
// Each thing that can be slow has a goroutine of its own, so that none holds up the decisions or the heartbeats:
//
//	decide.go       steps the machine, and at once puts into effect whom writes wait for and what clients may do
//	reports.go      exchanges reports with the other nodes
//	store.go        reads and swaps the record in etcd
//	save.go         keeps it on the disk
//	stance.go       gives the engine its role, and so waits for the engine lock
//	stuck.go        notices when that wait does not end
//	feed_source.go  feeds the other members, and feed_route.go is the other end
package cluster

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof/bell"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/cluster/ledger"
	"github.com/cairn/cairn/engine/cluster/mesh"
	"github.com/cairn/cairn/engine/cluster/protocol"
	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/journal"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/replication/feed"
)

// Options are what a member needs of its data directory, and its way to etcd.
type Options struct {
	ID protocol.ID
	// Runs are the starts that the directory has had. The last is this one.
	Runs []string
	// Saved is the record that Save was last given, or nil. Save makes it and the two above durable.
	Saved *protocol.Record
	Save  func(*protocol.Record) error
	// NoteCommitted tells the tools that read the directory of the last record that is committed.
	NoteCommitted func(seq uint64) error
	// EtcdDir is for the files of an embedded etcd.
	EtcdDir   string
	OpenStore OpenStore
}

// Member is one server's part in its group. Its methods are safe for concurrent use.
type Member struct {
	engine   *engine.Engine
	node     *replication.Node
	options  Options
	settings protocol.Settings
	logger   *slog.Logger
	mesh     *mesh.Mesh
	ledger   *ledger.Ledger
	started  protocol.Instant

	// decided is the outcome of the last step. Those who act on it wait on it for the next.
	decided atomic.Pointer[decision]
	// stepNow has the next step come at once. eager says that each acknowledgement is worth one.
	stepNow bell.Bell
	eager   atomic.Bool
	refused chan error
	// inLineSince is when watchEngine began to wait for the engine lock, or 0.
	inLineSince atomic.Int64

	// life ends at Close, which waits for running. That leaves out whoever may be waiting for the disk or the engine lock.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	closing sync.Once

	// mu guards the machine and what the other goroutines have found out for it. Nobody waits for anything under it.
	mu      sync.Mutex
	machine *protocol.Machine
	found   findings
}

// New opens the member's port, and makes the engine a replica that serves no data. Close must follow.
func New(e *engine.Engine, options Options) (*Member, error) {
	settings := e.Config()
	m := &Member{
		engine: e, node: replication.Of(e), options: options, logger: e.Logger(), stepNow: bell.New(), refused: make(chan error, 1),
		settings: protocol.Settings{
			ID: options.ID, Timeout: settings.Cluster.Timeout(), MinCopies: settings.Cluster.MinCopies,
			Founders: settings.Peers(), Runs: options.Runs, Token: feed.NewID(),
		},
	}
	var err error
	if m.mesh, err = mesh.Listen(settings, m.logger); err != nil {
		return nil, err
	}
	m.life, m.end = context.WithCancel(context.Background())
	m.ledger = ledger.New(func() {
		if m.eager.Load() {
			m.stepNow.Ring()
		}
	})
	m.found.skews = map[protocol.ID]time.Duration{}
	m.found.mismatches = map[config.Peer]error{}
	m.machine = protocol.New(m.settings, options.Saved, now())
	m.decided.Store(&decision{
		status:     status.Group{Name: settings.Cluster.Name, State: status.Forming, Reason: "this node is loading its data", Self: string(options.ID)},
		superseded: make(chan struct{}),
	})
	m.node.Join(m, m.ledger)
	m.node.SetOperator(m)
	return m, nil
}

// Start takes the place of Engine.Start.
func (m *Member) Start(log journal.Log, snapshots engine.Snapshots, lastSeq uint64) error {
	saved := m.options.Saved
	if saved == nil {
		if err := m.options.Save(nil); err != nil {
			return err
		}
	}
	m.ledger.Start(log, lastSeq, m.node.Backlog().State().Offset)
	m.engine.Start(m.ledger, snapshots, lastSeq)
	data := m.engine.Progress()
	m.note(func(f *findings) {
		f.hasData = data.Keys > 0 || data.Libraries > 0
		if saved != nil {
			f.saved = saved.Epoch
		}
	})
	m.started = now()
	m.guessAddress()
	m.running.Go(m.decide)
	m.running.Go(m.callPeers)
	m.running.Go(m.useStore)
	m.serve(reportChannel, m.converse)
	m.serve(feedChannel, m.feedMember)
	go m.saveRecords()
	go m.noteCommits()
	go m.takeStances()
	go m.watchEngine()
	return nil
}

// Refused delivers the reason why the node can be no member, and must stop.
func (m *Member) Refused() <-chan error { return m.refused }

// Refusal is the reason that the protocol has given for that, or nil.
func (m *Member) Refusal() error { return m.decided.Load().Refusal }

func (m *Member) run() (run string) {
	if runs := m.options.Runs; len(runs) > 0 {
		run = runs[len(runs)-1]
	}
	return run
}

// Close ends the node's part in the group. The engine must have been stopped, so that no more is acknowledged.
func (m *Member) Close() {
	m.closing.Do(func() {
		m.end()
		m.ledger.Close()
		m.running.Wait()
		if err := m.mesh.Close(); err != nil {
			m.logger.Warn("the port for other nodes does not close", "error", err)
		}
	})
}

// note changes the findings, and has the machine look at them.
func (m *Member) note(change func(*findings)) {
	m.mu.Lock()
	change(&m.found)
	m.mu.Unlock()
	m.stepNow.Ring()
}

// tell calls one of the machine's methods, and has a step follow.
func (m *Member) tell(call func(*protocol.Machine)) { m.note(func(*findings) { call(m.machine) }) }

// sleep reports whether the member has lasted.
func (m *Member) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-m.life.Done():
	}
	return m.life.Err() == nil
}

var errStopping = errors.New("the node is stopping")
