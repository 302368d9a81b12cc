package engine

import (
	"errors"

	"github.com/cairn/cairn/engine/spec"
)

// User is who a client acts as.
type User interface {
	KeyReader
	Name() string
	// Unrestricted reports, quickly, that the user may do anything.
	Unrestricted() bool
	// ReadsAllKeys reports whether the user may run the command with any key to read, as SORT's patterns need.
	ReadsAllKeys(cmd *Command, args [][]byte) bool
}

// Guard decides who may do what. Its methods run under the engine lock.
type Guard interface {
	// Greet gives a new or reset client its User, and makes it a Stranger if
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
	e.lock()
	defer e.unlock()
	e.guard = guard
}

// Guard is the installed guard, or nil.
func (e *Engine) Guard() Guard { return e.guard }

func (e *Engine) greet(client *Client) error {
	if e.guard == nil {
		return nil
	}
	return e.guard.Greet(client)
}

func (e *Engine) authorize(client *Client, cmd *Command, args [][]byte, context Context) error {
	if client.User == nil || client.User.Unrestricted() {
		return nil
	}
	return e.guard.Authorize(client, cmd, args, context)
}

const errFromReplica spec.Error = "ERR Replica can't interact with the keyspace"

// admit returns the reply to a request that must not run, checking in Redis's order.
func (e *Engine) admit(client *Client, req *request) error {
	cmd := req.cmd
	switch {
	case req.err != nil:
		if cmd == nil && (spec.Is(req.args[0], "POST") || spec.Is(req.args[0], "HOST:")) {
			// A web page is making the browser talk to us; the request's body must not run.
			client.leave()
			client.killed = true
		}
		return req.err
	case client.replica != nil && cmd.Name != "REPLCONF" && cmd.Name != "PING":
		client.replica.Drop("it sent " + cmd.fullName)
		return errFromReplica
	case cmd.Is(spec.Protected) && !e.settings.EnableDebugCommand.Allows(client.Local):
		return spec.Error("ERR DEBUG command not allowed. If the enable-debug-command option is set to \"local\", " +
			"you can run it from a local connection, otherwise you need to set this option in the configuration file, " +
			"and then restart the server.")
	case client.Stranger && !cmd.Is(spec.NoAuth):
		return spec.ErrNoAuth
	case client.transaction.open && cmd.Is(spec.NoMulti):
		return spec.Error("ERR Command not allowed inside a transaction")
	}
	if err := e.authorize(client, cmd, req.args, AtTopLevel); err != nil {
		return err
	}

	flags := client.effectiveFlags(cmd)
	if e.settings.MaxMemory > 0 || e.outOfMemory {
		e.makeRoom()
		// Queued commands take memory themselves.
		if e.outOfMemory && (flags&spec.Grows != 0 || client.transaction.open && !cmd.Is(spec.Immediate)) {
			return spec.ErrOOM
		}
	}
	if cmd.Is(spec.Probes) {
		if err := e.pingRefusal(); err != nil {
			return err
		}
	}
	switch {
	case e.refusal != nil && flags&spec.Write != 0 && (!cmd.Is(spec.Shrinks) || client.transaction.open || e.log.AdmitDeletion() != nil):
		return e.writeRefusal()
	case flags&spec.Write != 0 && e.lacksReplicas():
		return errNoReplicas
	case e.link != nil && flags&spec.Write != 0:
		return ErrReadOnly
	case !client.out.RESP3 && client.IsSubscriber() && !cmd.Is(spec.Subscribed):
		return spec.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET "+
			"are allowed in this context", cmd.fullName)
	case flags&spec.Stale == 0 && e.isStale():
		return ErrMasterDown
	case flags&spec.Loading == 0 && e.Loading():
		return spec.ErrLoading
	case e.busy && !cmd.Is(spec.AllowBusy) && (!cmd.Is(spec.Observes) || client.transaction.open):
		return e.script.BusyError()
	case client.monitors && flags&(spec.Write|spec.ReadOnly|spec.MayWrite) != 0:
		return errFromReplica
	case flags&(spec.Write|spec.MayWrite) != 0 && e.mayOutgrowLog(req.end+client.transaction.bytes):
		return e.admitToLog(client, req, flags)
	}
	return nil
}

// effectiveFlags gives EXEC the flags of the commands that it would run.
func (client *Client) effectiveFlags(cmd *Command) spec.Flag {
	t := &client.transaction
	if !t.open || cmd.Name != "EXEC" {
		return cmd.Flags
	}
	return (cmd.Flags | t.any) &^ (t.notAll & (spec.Loading | spec.Stale))
}

func (e *Engine) writeRefusal() error {
	switch {
	case e.refusal != nil:
		return misconfigured(e.refusal)
	case e.lacksReplicas():
		return errNoReplicas
	}
	return nil
}

// misconfigured is the reply for a fault, which may be a whole reply already.
func misconfigured(fault error) error {
	if reply, ok := errors.AsType[spec.Error](fault); ok {
		return reply
	}
	return spec.Errorf("MISCONF Errors writing to the AOF file: %v", fault)
}

// reject answers a command that was not admitted. That dooms an open transaction.
func (e *Engine) reject(client *Client, cmd *Command, err error) {
	if cmd != nil && cmd.Name == "EXEC" {
		client.endTransaction()
		text := spec.ErrorText(err)
		if len(text) > 4 && text[:4] == "ERR " {
			text = text[4:]
		}
		err = spec.Error("EXECABORT Transaction discarded because of: " + text)
	}
	client.transaction.doomed = client.transaction.open
	e.countRejection(cmd, err)
	client.out.Error(spec.ErrorText(err))
}
