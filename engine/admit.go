package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/blocking"
	"github.com/cairn/cairn/engine/journal"
	"github.com/cairn/cairn/engine/spec"
)

// User is who a client acts as.
type User interface {
	Name() string
	// Unrestricted reports, quickly, that the user may do anything.
	Unrestricted() bool
	// MayRead reports whether one of the user's patterns lets it read a key.
	MayRead(key string) bool
	// ReadsAllKeys reports whether the user may run the command with any key to read, as SORT's patterns need.
	ReadsAllKeys(cmd *Command, args [][]byte, db int) bool
}

// Guard decides who may do what. Its methods run under the engine lock.
type Guard interface {
	// Greet gives a new or reset client its User, and marks it Unauthenticated if
	// it must authenticate. An error turns a new client away.
	Greet(client *Client) error
	// Authenticate makes the client the user named, if the password is right.
	Authenticate(client *Client, user, password []byte) error
	// HasUser reports whether there is a user of that name.
	HasUser(name string) bool
	// UserLines describes each user as a line of redis.conf, for CONFIG REWRITE.
	UserLines() []string
	// Authorize returns the reply to a command that the client's user may not run, or nil.
	Authorize(client *Client, cmd *Command, args [][]byte, context Context) error
}

// Context is where a command comes from, which a denial's wording and the ACL log show.
type Context uint8

// The contexts. AsQuestion only asks, so its denials are not logged.
const (
	AtTopLevel Context = iota
	InTransaction
	InScript
	AsQuestion
)

// SetGuard installs the guard. It is for a Table's Setups.
func (e *Engine) SetGuard(guard Guard) {
	e.Lock()
	defer e.Unlock()
	e.clients.guard = guard
}

// Guard is the installed guard, or nil.
func (e *Engine) Guard() Guard { return e.clients.guard }

func (e *Engine) greet(client *Client) error {
	if e.clients.guard == nil {
		return nil
	}
	return e.clients.guard.Greet(client)
}

func (e *Engine) authorize(client *Client, cmd *Command, args [][]byte, context Context) error {
	if client.User == nil || client.User.Unrestricted() {
		return nil
	}
	return e.clients.guard.Authorize(client, cmd, args, context)
}

// Access is what a group lets the clients of one of its members do. The zero Access, a lone server's, is everything.
//
// It is enough to ask before commands run, although their replies leave later. The requests had come by
// then, so each can count as having happened at that instant. One that shows a later write waits for its commit.
type Access struct {
	// Waits postpones commands on the data, because the group is about to say who serves them.
	Waits bool
	// Reads and Writes, unless nil, are the replies to such commands.
	Reads, Writes error
	// Additions, unless nil, is the reply to writes other than deletions, which the members' reserves of space still take.
	Additions error
}

// needsData reports whether Access concerns a command, which has these flags with those of its transaction.
func needsData(cmd *Command, flags spec.Flag) bool {
	return flags&spec.Loading == 0 && !cmd.Is(spec.NoData)
}

const errFromReplica spec.Error = "ERR Replica can't interact with the keyspace"

// admit returns the reply to a request that must not run, checking in Redis's order.
func (e *Engine) admit(client *Client, req *request) error {
	cmd := req.cmd
	settings := e.Config()
	switch {
	case req.err != nil:
		if cmd == nil && (spec.Is(req.args[0], "POST") || spec.Is(req.args[0], "HOST:")) {
			// A web page is making the browser talk to us; the request's body must not run.
			client.Drop()
		}
		return req.err
	case client.IsReplica() && !cmd.Is(spec.FromReplica):
		e.replication.Drop(client, "it sent "+cmd.fullName)
		return errFromReplica
	case cmd.Is(spec.Protected) && !settings.EnableDebugCommand.Allows(client.Local):
		return spec.Error("ERR DEBUG command not allowed. If the enable-debug-command option is set to \"local\", " +
			"you can run it from a local connection, otherwise you need to set this option in the configuration file, " +
			"and then restart the server.")
	case client.Unauthenticated && !cmd.Is(spec.NoAuth):
		return spec.ErrNoAuth
	case client.transaction.open && cmd.Is(spec.NoMulti):
		return spec.Error("ERR Command not allowed inside a transaction")
	}
	if err := e.authorize(client, cmd, req.args, AtTopLevel); err != nil {
		return err
	}
	flags := client.transaction.flagsOf(cmd)
	if settings.MaxMemory > 0 || e.evictor.OutOfMemory {
		e.makeRoom()
		// Queued commands take memory themselves.
		if e.evictor.OutOfMemory && (flags&spec.Grows != 0 || client.transaction.queues(cmd)) {
			return spec.ErrOOM
		}
	}
	if cmd.Is(spec.Probes) {
		// By this reply Sentinel knows a node that cannot write to be down.
		if fault := e.health.Fault(); fault != nil {
			return spec.Misconfigured(fault)
		}
	}
	role := e.Role()
	writes := flags&spec.Write != 0
	switch {
	case writes && e.Journal.Refusal() != nil && (!cmd.Is(spec.Shrinks) || client.transaction.open || e.Journal.RefusesDeletions()):
		return spec.Misconfigured(e.Journal.Refusal())
	case writes && settings.Replication.MinReplicas > 0 && e.replication.LacksReplicas():
		return spec.ErrNoReplicas
	case writes && e.mu.access.Writes != nil:
		return e.mu.access.Writes
	case writes && e.mu.access.Additions != nil && (!cmd.Is(spec.Shrinks) || client.transaction.open):
		return e.mu.access.Additions
	case writes && role == Replica:
		return spec.ErrReadOnly
	case e.mu.access.Reads != nil && needsData(cmd, flags):
		return e.mu.access.Reads
	case client.IsSubscriber() && !client.RESP3() && !cmd.Is(spec.Subscribed):
		return spec.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET "+
			"are allowed in this context", cmd.fullName)
	case role == Replica && flags&spec.Stale == 0 && e.replication.IsStale():
		return spec.ErrMasterDown
	case flags&spec.Loading == 0 && e.Loading():
		return spec.ErrLoading
	case e.mu.busy && !cmd.Is(spec.AllowBusy) && (!cmd.Is(spec.Observes) || client.transaction.open):
		return e.stack.script.BusyError()
	case client.Subscriber.Monitors() && flags&(spec.Write|spec.ReadOnly|spec.MayWrite) != 0:
		return errFromReplica
	case flags&(spec.Write|spec.MayWrite) != 0 && e.Journal.MayOutgrowRoom(req.end+client.transaction.bytes):
		return e.admitToLog(client, req, writes)
	}
	return nil
}

// admitToLog refuses a write that cannot be logged, or has it postponed.
func (e *Engine) admitToLog(client *Client, req *request, writes bool) error {
	size := journal.SizeOf(req.args)
	switch t := &client.transaction; {
	case t.queues(req.cmd), req.cmd.Is(spec.PubSub), req.cmd.Is(spec.Shrinks) && size <= journal.SmallWrite:
		return nil
	case t.open:
		size += t.bytes
	}
	err := e.Journal.Reserve(size, !client.InputEnded())
	switch {
	case errors.Is(err, aof.ErrNotYet):
		req.awaitsRoom = true
	case err != nil && writes: // A script is refused only when it does write.
		return spec.Misconfigured(err)
	}
	return nil
}

// reject answers a command that was not admitted. That dooms an open transaction.
func (e *Engine) reject(client *Client, cmd *Command, err error) {
	if cmd != nil && cmd.Is(spec.RunsQueue) {
		client.endTransaction()
		err = spec.Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(spec.ErrorText(err), "ERR "))
	}
	client.transaction.doomed = client.transaction.open
	e.countRejection(cmd, err)
	client.Out().Error(spec.ErrorText(err))
}

func (e *Engine) countRejection(cmd *Command, err error) {
	if cmd != nil {
		e.Stats.Commands[cmd.id].Rejected++
	}
	e.Stats.CountError(spec.ErrorText(err))
}

// awaitsGroup reports whether a request must wait until the node knows its role, and then be admitted again.
func (e *Engine) awaitsGroup(client *Client, req *request, refusal error) bool {
	isOpen := refusal == nil || errors.Is(refusal, spec.ErrReadOnly)
	return isOpen && !client.IsReplica() && needsData(req.cmd, client.transaction.flagsOf(req.cmd))
}

// mayPostpone is the quick test before postpone.
func (e *Engine) mayPostpone(req *request) bool {
	return e.Gate.PausesWrites() || e.mu.congested || req.awaitsRoom
}

// postpone parks a client whose admitted request cannot run yet, and reports whether it did.
func (e *Engine) postpone(client *Client, req *request, wasReleased bool) bool {
	kind := blocking.ForDisk
	switch {
	case client.IsReplica():
		return false
	case e.Gate.PausesAll():
		kind = blocking.ForPause
	case !e.mayWrite(client, req.cmd, req.args):
		return false
	case e.Gate.PausesWrites():
		kind = blocking.ForPause
	case client.InputEnded():
		// What is left of its input is in memory already.
		return false
	case e.logIsBehind(), req.awaitsRoom:
	case !e.mu.congested || wasReleased:
		// A snapshot only slows writers, by one wait for each round: it may be stuck for reasons that the log does not have.
		return false
	}
	e.Gate.Postpone(client.beginWait(kind))
	if e.logIsBehind() {
		seq := e.Journal.Appended()
		e.Gate.ReleaseAfter(func() { e.Journal.Commit(seq) })
	}
	return true
}

// logIsBehind reports whether so much of the log is not yet safe that writers must wait.
func (e *Engine) logIsBehind() bool { return e.Journal.IsBehind(e.Memory.UnsafeLogLimit()) }

func (e *Engine) mayWrite(client *Client, cmd *Command, args [][]byte) bool {
	switch {
	case cmd.Is(spec.RunsQueue):
		return slices.ContainsFunc(client.transaction.queued, func(q queuedCommand) bool { return e.mayWrite(client, q.cmd, q.args) })
	case cmd.OnlyReads == nil:
		return cmd.Is(spec.Write | spec.MayWrite)
	}
	c := e.pushCall(client, cmd, args)
	defer e.popCall(c)
	return !cmd.OnlyReads(c)
}

// WriteRefusal is the reply to a write while the server takes none, or nil. It is for writes that admission has not seen.
func (c *ServerCall) WriteRefusal() error {
	switch e := c.engine; {
	case e.Role() == Replica && c.Source != spec.FromPrimary:
		return spec.ErrReadOnly
	case e.Journal.Refusal() != nil:
		return spec.Misconfigured(e.Journal.Refusal())
	case e.mu.access.Writes != nil || e.mu.access.Additions != nil:
		return cmp.Or(e.mu.access.Writes, e.mu.access.Additions)
	case e.replication.LacksReplicas():
		return spec.ErrNoReplicas
	}
	return nil
}

// IsStale reports whether the client must be served no data, because the link to the primary is down.
func (c *ServerCall) IsStale() bool {
	return c.engine.Role() == Replica && c.Source != spec.FromPrimary && c.engine.replication.IsStale()
}

// OutOfMemory reports whether commands that grow the data are being refused.
func (c *ServerCall) OutOfMemory() bool {
	return c.engine.evictor.OutOfMemory && c.Source == spec.FromClient
}
