// Package engine runs commands against the keyspace, one at a time under one lock, and passes
// every change on to all whom it concerns. Each such concern keeps its state in a package of its own.
//
//	lock.go                        the lock, and what a section is
//	round.go admit.go dispatch.go  a request's way, from bytes to its handler
//	call.go find.go change.go      what a handler can do with keys
//	wait.go offload.go draft.go    commands that end later, and work outside the lock
//	transaction.go script.go       commands that run others
//	replay.go load.go cut.go       data that comes from, or goes to, a disk or another server
//	tick.go                        the server's own work
//
// The package opens neither sockets nor files: drivers move a Client's bytes, and the disk is behind interfaces.
package engine

import (
	"cmp"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine/blocking"
	"github.com/cairn/cairn/engine/clock"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/eviction"
	"github.com/cairn/cairn/engine/expiry"
	"github.com/cairn/cairn/engine/health"
	"github.com/cairn/cairn/engine/journal"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/engine/offload"
	"github.com/cairn/cairn/engine/pubsub"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
	"github.com/cairn/cairn/engine/tracking"
	"github.com/cairn/cairn/engine/watch"
)

// ErrMemoryOnly is the answer to whatever needs a file, on a server that writes none.
var ErrMemoryOnly = errors.New("this server keeps its data in memory only")

// Options are what an Engine is made from. Only Config and Commands are required.
type Options struct {
	Config   *config.Config
	Commands *Table
	// HashSeed fixes the keys' positions, so it belongs to the data directory.
	HashSeed uint64
	// RandomSeed makes chance repeatable. Zero picks a seed.
	RandomSeed uint64
	Logger     *slog.Logger
	Clock      func() time.Time
	// AfterFunc calls f once Clock has moved on by d. The timeouts of blocking commands use it. It stands in for time.AfterFunc.
	AfterFunc func(d time.Duration, f func()) clock.Timer
	// Fatal is told, once, that the log is lost. Nobody who waits for it is answered.
	Fatal func(error)
	// Reread recovers a second engine from this one's files.
	Reread func(*config.Config) (*Engine, error)
	// Scratch makes a file for data that waits.
	Scratch func() (spool.Scratch, error)
}

// Engine is one server. The lock guards its parts, except where their packages say otherwise.
// The exported ones are for the commands about the server itself, and for replication.
type Engine struct {
	mu        lock
	lifecycle lifecycle
	commands  *Table
	names     *spec.Names[Command] // what clients call the commands, after rename-command
	logger    *slog.Logger
	random    *rand.Rand
	Settings  config.Live
	Clock     clock.Clock

	// The data, and its way to the disk and to other servers.
	space       *keyspace.Space
	libraries   [][]byte
	Journal     journal.Journal
	disk        disk
	cuts        cuts
	replication Replication

	// The clients, and what they wait for or listen to.
	clients  clients
	conns    conn.Set
	PubSub   pubsub.Hub
	Tracking tracking.Table
	Watches  watch.Table
	Blocked  blocking.Lines
	Gate     blocking.Gate
	offloads offload.Values
	dials    offload.Turns

	// The server's care of itself.
	Memory  memory.Account
	evictor eviction.Evictor
	Sweeper expiry.Sweeper
	Stats   stats.Recorder
	health  health.Monitor

	// The commands that are running, and what their families keep between them.
	stack       stack
	attachments []Attached
}

// lifecycle is how far the engine is between its making and its end.
type lifecycle struct {
	// opened is closed at Start, or once loaded, the count of keys and elements taken in, shows that Start is far off.
	opened  chan struct{}
	opening sync.Once
	loaded  int64
	// ticksPaused is for tests.
	ticksPaused atomic.Bool
	shutdown    chan Shutdown
}

// disk is the engine's way to its files, besides the log.
type disk struct {
	snapshots Snapshots
	reread    func(*config.Config) (*Engine, error)
	scratch   func() (spool.Scratch, error)
}

// New returns an empty engine, which answers LOADING until Start.
func New(options Options) *Engine {
	databases := options.Config.Databases
	e := &Engine{
		lifecycle: lifecycle{opened: make(chan struct{}), shutdown: make(chan Shutdown, 1)},
		commands:  options.Commands,
		logger:    cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		random:    rand.New(rand.NewPCG(cmp.Or(options.RandomSeed, rand.Uint64()), 0)),
		Clock:     clock.New(options.Clock, options.AfterFunc),
		space:     keyspace.New(databases, options.HashSeed),
		Journal:   journal.New(options.Fatal),
		disk:      disk{reread: options.Reread, scratch: options.Scratch},
		cuts:      cuts{taken: make(chan struct{}, 1)},
		clients:   clients{byID: map[int64]*Client{}},
		Watches:   make(watch.Table, databases),
		dials:     make(offload.Turns, maxDials),
	}
	e.mu.notBusy.L = &e.mu
	e.Settings.Replace(options.Config)
	e.names, _ = e.commands.renamed(options.Config.Renames) // Setup reports the error

	h := (*host)(e)
	e.Stats = stats.NewRecorder(len(e.commands.all), &e.Settings, &e.Clock)
	e.Memory = memory.New(&e.Settings, e.space)
	e.conns = conn.NewSet(h, &e.Settings, &e.Clock, &e.Memory, &e.Stats, e.logger)
	e.Tracking = tracking.New(&e.Settings, h.trackingClient)
	e.Blocked = blocking.NewLines(databases, e.space, &e.Clock)
	e.Gate = blocking.NewGate(e, &e.Clock)
	e.offloads = offload.NewValues(e.Clock.Uptime, e.Gate.Release)
	e.evictor = eviction.New(h, eviction.NewRecency(&e.Settings, &e.Clock, e.random), e.space, &e.Memory, &e.Stats)
	e.Sweeper = expiry.New(h, e.space, databases, &e.Clock, &e.Stats)
	e.clients.own = e.newClient(0, conn.NoPeer{}, conn.Origin{})
	e.clients.own.NoTouch = true
	e.replication = e.commands.NewReplication(e)
	e.health = health.New(&e.Journal, e.replication, &e.Settings, &e.Clock)
	return e
}

// Setup prepares what only a server with clients needs, such as its users.
func (e *Engine) Setup() error {
	if _, err := e.commands.renamed(e.Config().Renames); err != nil {
		return err
	}
	for _, setup := range e.commands.Setups {
		if err := setup(e); err != nil {
			return err
		}
	}
	return nil
}

// Start ends loading. lastSeq is the last record that the data includes.
func (e *Engine) Start(log journal.Log, snapshots Snapshots, lastSeq uint64) {
	e.Lock()
	defer e.Unlock()
	e.disk.snapshots = snapshots
	if !e.cuts.lastFlush.Time.IsZero() {
		e.cuts.lastFlush.Seq = lastSeq // A replay does not count its records.
	}
	e.Stats.Reset()
	e.Journal.Start(log, lastSeq)
	e.replication.Start()
	e.open()
}

// Stop ends a running script. Nothing is logged from now on, so no later write is acknowledged. It needs no lock.
func (e *Engine) Stop() { e.Journal.Stop() }

// Close stops the engine and frees the keys.
func (e *Engine) Close() {
	e.Stop()
	e.Lock()
	defer e.Unlock()
	e.Journal.HideAll()
	e.Blocked.StopAlarms()
	for db := range e.Config().Databases {
		e.space.Flush(db)
	}
}

// The methods from here on need no lock.

// Config is the settings in force.
func (e *Engine) Config() *config.Config { return e.Settings.Get() }

// Commands is the command table.
func (e *Engine) Commands() *Table { return e.commands }

// Logger is the server's own log.
func (e *Engine) Logger() *slog.Logger { return e.logger }

// Health says whether the node can do its work.
func (e *Engine) Health() health.Report { return e.health.Report() }

// Loading reports whether clients get LOADING: before Start, or while a full sync has the old data's memory.
func (e *Engine) Loading() bool { return !e.Journal.Started() || e.health.Vacated.Load() }

// NewScratch makes a file for data that waits for a replica, or for requests that wait.
func (e *Engine) NewScratch() (spool.Scratch, error) {
	if e.disk.scratch == nil {
		return nil, ErrMemoryOnly
	}
	return e.disk.scratch()
}

// Shutdown is a request to stop the server. The zero Shutdown is a plain one.
type Shutdown struct {
	// Save asks for a save first, and NoSave for none. With neither, there is one only if it is needed.
	Save, NoSave bool
	// Now says not to wait for replicas.
	Now bool
	// Force says to stop even if the save fails.
	Force bool
	// Refused, unless nil, is called without the lock if the server goes on.
	Refused func()
}

// Refuse tells whoever asked that the server goes on.
func (s Shutdown) Refuse() {
	if s.Refused != nil {
		s.Refused()
	}
}

// ShutdownRequested delivers SHUTDOWN commands.
func (e *Engine) ShutdownRequested() <-chan Shutdown { return e.lifecycle.shutdown }

// RequestShutdown asks whoever runs the engine to stop it. It refuses the request if another is waiting already.
func (e *Engine) RequestShutdown(request Shutdown) {
	select {
	case e.lifecycle.shutdown <- request:
	default:
		go request.Refuse()
	}
}
