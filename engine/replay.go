package engine

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/health"
	"github.com/cairn/cairn/engine/invariants"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

// Commands that another run or another server has judged already are replayed: the ordinary handlers run them,
// with expiry, ACLs and limits off. Redis's AOF and a primary's feed are somebody else's account of how the data
// changed, so following one must do nothing else: reach no other server, and not reconfigure or stop this one.

// Role is what a node is to other nodes.
type Role uint8

// The roles. A Replica takes writes only from its primary, and neither expires nor evicts keys itself.
const (
	Primary Role = iota
	Replica
)

// Role is what the setting replicaof says, which only the engine's Replication changes. It needs no lock.
func (e *Engine) Role() Role {
	if e.Config().IsReplica() {
		return Replica
	}
	return Primary
}

// Replication is a node's dealings with its primary and its replicas. Its methods run under the lock, except Condition and Access.
type Replication interface {
	health.Link
	// Start follows Engine.Start, and Tick is part of Engine.Tick.
	Start()
	Tick()
	// FlushFeed ends each section while the journal has a feed, before the records are appended.
	FlushFeed()
	// LacksReplicas reports whether min-replicas-to-write forbids writes.
	LacksReplicas() bool
	// IsStale reports whether a replica must serve no data, because its link is down.
	IsStale() bool
	// Access is asked at the start of each section, and only of a group's member.
	Access() Access
	// HandsOver reports whether a failover has yet to succeed or be given up.
	HandsOver() bool
	// Drop disconnects a client that is a replica, and logs why.
	Drop(client *Client, why string)
	// Forget is told of every client that leaves.
	Forget(client *Client)
}

// Replication is the one that the command table has made. It needs no lock.
func (e *Engine) Replication() Replication { return e.replication }

// mayBeForeign reports whether a command has a place in Redis's AOF or a primary's feed.
func (cmd *Command) mayBeForeign() bool {
	touchesOnlyData := cmd.Is(spec.Write|spec.MayWrite|spec.ReadOnly) && !cmd.Is(spec.Admin|spec.ActsOutside)
	return touchesOnlyData || cmd.Is(spec.InFeed) || cmd.Group == spec.ScriptingGroup
}

// replay runs one command, whose reply goes nowhere.
func (e *Engine) replay(client *Client, req *request, nowMs int64) error {
	client.Out().Buf = client.Out().Buf[:0]
	c := e.pushCall(client, req.cmd, req.args)
	c.Now = nowMs
	c.hints = req.hints
	err := e.run(c)
	if e.stack.unreplayable != nil {
		err = e.stack.unreplayable
		e.stack.unreplayable = nil
	}
	return err
}

// Replay runs the commands of Cairn's log or of Redis's AOF, before Start. It takes the lock.
func (e *Engine) Replay(source spec.Source, commands []aof.Command) error {
	r := getRound()
	defer r.release()
	for len(commands) > 0 {
		if commands[0].Cause == aof.Mark {
			e.replayMark(&commands[0])
			commands = commands[1:]
			continue
		}
		r.reset()
		for _, logged := range commands[:min(len(commands), maxRound)] {
			if logged.DB != commands[0].DB || logged.Cause == aof.Mark {
				break
			}
			cmd, err := e.commands.Resolve(logged.Args)
			if err = errors.Join(err, e.space.CheckDB(logged.DB)); err != nil {
				return replayError(logged, err)
			}
			if source.IsForeign() && !cmd.mayBeForeign() {
				return replayError(logged, errors.New("it has no place in an AOF"))
			}
			r.requests = append(r.requests, request{cmd: cmd, hints: r.hint(e.space, cmd, logged.Args), args: logged.Args})
		}
		if err := e.replayRound(source, r, commands); err != nil {
			return err
		}
		commands = commands[len(r.requests):]
	}
	return nil
}

func (e *Engine) replayMark(logged *aof.Command) {
	if at, ok := logged.Position(); ok {
		e.LoadPosition(at, logged.Seq)
	} else if mark, ok := logged.FeedMark(); ok {
		e.LoadPosition(mark.Position, logged.Seq)
	}
}

// LoadPosition notes, before Start, that the records up to seq lead to a position in a feed. It takes the lock.
func (e *Engine) LoadPosition(at aof.Position, seq uint64) {
	e.Interject(func() { e.Journal.NoteMark(at, seq) })
}

func (e *Engine) replayRound(source spec.Source, r *round, commands []aof.Command) error {
	e.Lock()
	defer e.Unlock()
	client := e.clients.own
	client.source = source
	defer func() { client.source = spec.FromClient }()
	r.warm(e.space.Table(commands[0].DB))
	for i := range r.requests {
		req := &r.requests[i]
		e.countLoaded(int64(len(req.args) / 2))
		client.DB = commands[i].DB
		r.warmObject(e.space.Table(client.DB), i)
		if err := e.replay(client, req, commands[i].Clock); err != nil {
			return replayError(commands[i], err)
		}
	}
	return nil
}

// replayElsewhere is an invariants.Replay.
func (e *Engine) replayElsewhere(settings *config.Config, keys []invariants.Key, commands []aof.Command, inspect func(*keyspace.Space)) error {
	other := New(Options{Config: settings, Commands: e.commands, HashSeed: rand.Uint64()})
	defer other.Close()
	for _, k := range keys {
		if err := other.Import(k.DB, k.Name, k.Deadline, &k.Value); err != nil {
			return err
		}
	}
	if err := other.Replay(spec.FromOwnLog, commands); err != nil {
		return err
	}
	inspect(other.space)
	return nil
}

func replayError(logged aof.Command, err error) error {
	return fmt.Errorf("record %d, command %q: %w", logged.Seq, spec.Quote(logged.Args[0]), err)
}

// FeedRunner replays a primary's feed, as one connection brings it. Unlike those of a log, its commands are logged and announced.
type FeedRunner struct {
	Client *Client
	// DB is the database that is selected after the last whole unit: a command, or a transaction.
	DB int
	// Asked counts the primary's requests for an acknowledgement.
	Asked int
	// Spoiled says that memory has changes of a unit that failed. The log has none of them.
	Spoiled bool

	parser resp.Parser
	round  *round
	// queued is the size of the start of a transaction, which the client has.
	queued int
}

// NewFeedRunner adds the client that stands for a primary, whose feed has a database selected.
func (e *Engine) NewFeedRunner(peer conn.Peer, origin conn.Origin, db int) *FeedRunner {
	client := e.AddClient(peer, origin)
	client.source = spec.FromPrimary
	client.DB = db
	return &FeedRunner{Client: client, DB: db, parser: resp.Parser{MaxBulk: math.MaxUint32}, round: getRound()}
}

// Parse reads a round of commands from the first unit that has not run, without the lock. It returns the size of
// all that Run would then go through, or zero if more must come first. full says that the feed may have more rounds.
func (f *FeedRunner) Parse(feed []byte) (size int, full bool) {
	e := f.Client.engine
	r := f.round
	if cap(r.args) > maxPooledArgs {
		r.args = nil
	}
	r.parse(e.space, &e.commands.byName, &f.parser, feed[f.queued:])
	if r.end == 0 && r.failure == nil {
		return 0, false
	}
	return max(f.queued+r.end, 1), r.full
}

// MustWait reports whether the disk or a pause takes no writes for now. A snapshot
// that is behind only slows the feed: isSlowed asks for one wait before each round.
// usesReserve lets it take the space that is kept for deletions.
func (f *FeedRunner) MustWait(usesReserve bool) (must, isSlowed bool) {
	e := f.Client.engine
	isFull := e.Journal.Refusal() != nil && (!usesReserve || e.Journal.RefusesDeletions())
	return isFull || e.Gate.PausesWrites() || e.mu.congested && e.logIsBehind(), e.mu.congested
}

// Postpone takes the place of Run. The next Parse reads the same round again.
func (f *FeedRunner) Postpone() { f.parser.Restart() }

// Run runs the round that has been parsed, and returns the size of its whole units.
func (f *FeedRunner) Run() (size int, err error) {
	client := f.Client
	r := f.round
	space := client.engine.space
	r.warm(space.Table(client.DB))
	for i := range r.requests {
		req := &r.requests[i]
		r.warmObject(space.Table(client.DB), i)
		if err := f.serve(req); err != nil {
			return size, err
		}
		if !client.transaction.open {
			size = f.queued + req.end
			f.DB = client.DB
		}
	}
	if !client.transaction.open {
		size = f.queued + r.end
	}
	f.queued += r.end - size
	if cap(client.Out().Buf) > maxKeptReply {
		client.Out().Buf = nil
	}
	return size, r.failure
}

func (f *FeedRunner) serve(req *request) error {
	if req.cmd == nil {
		// Cairn sends a command's true name, and Redis the one that rename-command has given it.
		req.cmd, req.err = f.Client.engine.Resolve(req.args)
	}
	switch cmd := req.cmd; {
	case cmd == nil:
		return feedError(req.args, "Cairn has no such command")
	case req.err != nil:
		return feedError(req.args, req.err.Error())
	case cmd.mayBeForeign():
	case cmd.Is(spec.FromReplica):
		// This is REPLCONF, which concerns only the link.
		if len(req.args) > 1 && spec.Is(req.args[1], "GETACK") {
			f.Asked++
		}
		return nil
	default:
		return feedError(req.args, "it has no place in a primary's feed")
	}
	f.Client.LastCommand = req.cmd
	if t := &f.Client.transaction; t.queues(req.cmd) {
		t.queue(req.cmd, req.args)
		return nil
	}
	return f.runUnit(req)
}

// runUnit runs a command or, for EXEC, a transaction.
func (f *FeedRunner) runUnit(req *request) (err error) {
	e := f.Client.engine
	before := e.Journal.Checkpoint()
	if t := &f.Client.transaction; t.open && req.cmd.Is(spec.RunsQueue) {
		for i := 0; i < len(t.queued) && err == nil; i++ {
			err = f.run(&request{cmd: t.queued[i].cmd, args: t.queued[i].args})
		}
		t.queued = t.queued[:0] // EXEC itself would go on after a failure
	}
	if err == nil {
		err = f.run(req)
	}
	if err != nil {
		f.Spoiled = e.Journal.IsOpen()
		e.Journal.Rewind(before)
		return err
	}
	e.endUnit(f.Client)
	return nil
}

func (f *FeedRunner) run(req *request) error {
	e := f.Client.engine
	if err := e.replay(f.Client, req, e.Clock.Ms); err != nil {
		return feedError(req.args, err.Error())
	}
	// A script's failure may show only in its reply.
	if reply := f.Client.Out().Buf; len(reply) > 0 && reply[0] == '-' {
		return feedError(req.args, string(bytes.TrimSpace(reply[1:])))
	}
	return nil
}

func feedError(args [][]byte, reason string) error {
	return fmt.Errorf("cannot apply %.64q: %.200q", args[:min(len(args), 2)], reason)
}
