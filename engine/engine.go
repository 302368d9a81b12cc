// Package engine runs commands against the keyspace, one at a time under one
// lock, and logs what they change. It does no I/O: drivers in package server
// move a Client's bytes, and the disk is behind Log and Snapshots.
package engine

import (
	"cmp"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine/clock"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/glob"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
)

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
	// Reread recovers a second engine from this one's files, for DEBUG RELOAD.
	Reread func(*config.Config) (*Engine, error)
	// Follow serves a replica's link, until its context ends at the latest.
	Follow func(*Link)
	// Scratch makes a file for data that waits for a replica.
	Scratch func() (spool.Scratch, error)
}

// Engine is the state of one server.
type Engine struct {
	// These never change, or are safe without the lock.
	commands    *Table
	names       *nameIndex // what clients call the commands, after rename-command
	logger      *slog.Logger
	clock       func() time.Time
	since       func(time.Time) time.Duration
	afterFunc   func(time.Duration, func()) clock.Timer
	fatal       func(error)
	reread      func(*config.Config) (*Engine, error)
	follow      func(*Link)
	scratch     func() (spool.Scratch, error)
	cutting     turnstile
	opened      chan struct{}
	opening     sync.Once
	born        time.Time
	published   atomic.Pointer[config.Config]
	serving     atomic.Bool // once true, log and snapshots are fixed
	stopping    atomic.Bool
	shutdown    chan Shutdown
	configuring sync.Mutex
	onConfig    []func(*config.Config) error
	faulted     atomic.Bool // as the server's own log last said
	observers   observers
	// For Health: a copy of link, and the uptime at which a long script began, or zero.
	publishedLink atomic.Pointer[Link]
	scriptBegan   atomic.Int64

	mu lendingMutex
	// busy is set while a long script has let go of mu in the middle of its record.
	busy    bool
	notBusy sync.Cond

	settings  *config.Config
	space     *keyspace.Space
	databases []database
	libraries [][]byte
	log       Log
	snapshots Snapshots
	random    *rand.Rand
	now       int64
	holdBegan time.Time

	// batch collects the records of one hold of the lock; appended is the last record before them.
	batch    journal
	appended uint64
	// A read waits only for the last write to its key's stripe, and for the last to a whole database.
	lastWrite        lastWrites
	lastWideWrite    uint64
	lastLibraryWrite uint64
	hasUnsafeWrites  bool
	// changes counts writes since the start; savedChanges, up to the last published cut.
	changes, savedChanges int64
	lastFlush             Flush
	// refusal is why the log admits no writes, as of the start of this hold of the lock.
	refusal error
	// congested says that the disk or a snapshot was too far behind at that time.
	congested bool
	logRoom   logRoom

	clients      map[int64]*Client
	lastClientID int64
	// current is the client whose command is running; internal runs the server's own.
	current, internal *Client
	woken             []*Client
	ready             []readiness
	monitors          []*Client
	guard             Guard
	pause             pause
	held              heldWriters
	drafts            drafts
	channels          [channelKinds]map[string][]*Client
	patterns          glob.Set[[]*Client] // in place of channels[Patterns]
	tracking          tracking

	history  *replication.History
	upstream Upstream
	downstream
	// link is nil on a primary. linkDone is closed once the last link is served no more.
	link     *Link
	linkDone chan struct{}
	marked   markedPosition
	// vacated says that the data has left memory to make room for a full sync. It needs no lock.
	vacated atomic.Bool

	account
	eviction
	sweep sweep
	ticks int
	// loaded counts the keys and elements taken in before Start.
	loaded int64

	// Stacks that calls borrow from, so that running one allocates nothing.
	calls                 []*Call
	keys                  []*Key
	callsInUse, keysInUse int
	argSpace              []byte
	lastInt               int64
	lastDigits            []byte
	keyArgs               []spec.KeyArg

	script       *Script
	scriptSpace  Script
	scriptsDebug bool // scripts may run DEBUG
	attachments  []any
	// unreplayable is why the script that is being replayed must count as failed.
	unreplayable error

	stats       stats.Counters
	slowlog     stats.Slowlog
	spikes      stats.Spikes
	lastReading reading
}

// database is who is interested in the keys of one database.
type database struct {
	watchers map[string]*watchedKey // the first of each key's list
	waiters  map[string]*waitedKey
	lines    map[lineName]*line
	// onAnyChange counts the keys with a waiter that even a deletion wakes.
	onAnyChange int
}

// New returns an empty engine, which answers LOADING until Start.
func New(options Options) *Engine {
	settings := options.Config
	e := &Engine{
		commands:  options.Commands,
		names:     options.Commands.renamed(settings.Renames),
		logger:    cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		clock:     options.Clock,
		reread:    options.Reread,
		follow:    options.Follow,
		scratch:   options.Scratch,
		cutting:   turnstile{taken: make(chan struct{}, 1)},
		opened:    make(chan struct{}),
		born:      time.Now(),
		shutdown:  make(chan Shutdown, 1),
		settings:  settings,
		space:     keyspace.New(settings.Databases, options.HashSeed),
		databases: make([]database, settings.Databases),
		random:    rand.New(rand.NewPCG(cmp.Or(options.RandomSeed, rand.Uint64()), 0)),
		lastWrite: lastWrites{byStripe: new([stripes]uint64)},
		clients:   map[int64]*Client{},
		stats:     stats.New(len(options.Commands.all)),
		spikes:    stats.Spikes{},
		history:   replication.NewHistory(),
	}
	e.since = func(t time.Time) time.Duration { return e.clock().Sub(t) }
	if e.clock == nil {
		e.clock = time.Now
		e.since = time.Since
	}
	e.afterFunc = options.AfterFunc
	if e.afterFunc == nil {
		e.afterFunc = func(d time.Duration, f func()) clock.Timer { return time.AfterFunc(d, f) }
	}
	var once sync.Once
	e.fatal = func(err error) {
		if options.Fatal != nil && !e.stopping.Load() {
			once.Do(func() { options.Fatal(err) })
		}
	}
	e.notBusy.L = &e.mu
	e.published.Store(settings)
	e.history.Keep(settings.Replication.BacklogSize)
	e.internal = &Client{engine: e, peer: noPeer{}, NoTouch: true}
	e.takeRole()
	return e
}

// Setup prepares what only a networked server needs, such as its users.
func (e *Engine) Setup() error {
	if err := e.commands.checkRenames(e.Config().Renames); err != nil {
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
func (e *Engine) Start(log Log, snapshots Snapshots, lastSeq uint64) {
	e.lock()
	defer e.unlock()
	e.log = log
	e.snapshots = snapshots
	e.appended = lastSeq
	if !e.lastFlush.Time.IsZero() {
		e.lastFlush.Seq = lastSeq // A replay does not count its records.
	}
	e.stats = stats.New(len(e.commands.all))
	e.serving.Store(true)
	if e.link != nil {
		e.startLink()
	} else if e.marks.resumed != nil {
		e.startFeed(e.marks.resumed)
	}
	e.open()
}

// Serving reports whether loading has ended. It needs no lock.
func (e *Engine) Serving() bool { return e.serving.Load() }

// Stop ends a running script. Nothing is logged from now on, so no later write is acknowledged.
// It needs no lock.
func (e *Engine) Stop() { e.stopping.Store(true) }

// Close stops the engine and frees the keys.
func (e *Engine) Close() {
	e.Stop()
	e.lock()
	defer e.unlock()
	// A read must not take the emptiness for the data.
	e.appended++
	e.lastWideWrite = e.appended
	for db := range e.databases {
		e.space.Flush(db)
	}
}

// lock takes the engine lock, at a boundary between records.
func (e *Engine) lock() {
	e.mu.Lock()
	for e.busy {
		e.notBusy.Wait()
	}
	e.beginHold()
}

// lockEvenIfBusy is for those who touch no data while a script runs.
func (e *Engine) lockEvenIfBusy() {
	e.mu.Lock()
	if !e.busy {
		e.beginHold()
	}
}

func (e *Engine) beginHold() {
	e.holdBegan = e.clock()
	e.now = e.holdBegan.UnixMilli()
	e.forgetReading()
	if e.log != nil {
		e.refusal, e.hasUnsafeWrites = e.log.Admit(), e.log.Safe() < e.appended
		e.logRoom = logRoom{bytes: e.log.Room()}
		e.congested = e.space.SetAside() > maxSetAside || e.hasUnsafeWrites && e.log.Backlog() > e.backlogLimit()
	}
	if !e.hasUnsafeWrites {
		e.lastWrite.allSafe()
	}
}

func (e *Engine) unlock() {
	e.endHold()
	e.mu.Unlock()
}

// endHold hands this hold's records to the log, and then wakes the clients
// that have been written to, since their output may show those records.
func (e *Engine) endHold() {
	if e.busy {
		return
	}
	if e.tracking.hasBroadcasts {
		e.broadcastInvalidations()
	}
	e.batch.EndRecord()
	if e.batch.feed != nil {
		e.flushFeed()
	}
	e.appendBatch()
	for _, client := range e.woken {
		client.awaited = e.appended
		client.awaitsAll = false
		client.toWake = false
		client.peer.Wake()
	}
	clear(e.woken)
	e.woken = e.woken[:0]
	held := e.since(e.holdBegan) // A hold may end more than once.
	e.stats.LockTime, e.holdBegan = e.stats.LockTime+held, e.holdBegan.Add(held)
}

// appendBatch gives the log the batch's records, if it has any. None may follow them unfinished.
func (e *Engine) appendBatch() {
	if records := e.batch.Records(); records > 0 {
		if e.log != nil && !e.stopping.Load() {
			e.log.Append(e.batch.Bytes(), records)
		}
		e.appended += uint64(records)
		e.batch.Reset()
	}
}

// openSeq is the sequence number of the record being made.
func (e *Engine) openSeq() uint64 { return e.appended + uint64(e.batch.Records()) + 1 }

// Safe is the last record that may be shown to clients. It needs no lock.
func (e *Engine) Safe() uint64 {
	if !e.serving.Load() {
		return 0
	}
	return e.log.Safe()
}

// Commit waits until a record is safe, and reports false if it never will be. Call it without the lock.
func (e *Engine) Commit(seq uint64) bool {
	if !e.serving.Load() {
		return true
	}
	err := e.log.Commit(seq)
	if err != nil {
		e.fatal(err)
	}
	return err == nil
}

func (e *Engine) uptime() time.Duration { return time.Since(e.born) }
