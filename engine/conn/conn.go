// Package conn is a client's connection without its socket: the requests that
// have yet to run, the output that has yet to be sent, and the limits on both.
//
// A Conn has two sides. The engine's side writes replies and messages, under the engine lock. The
// driver's side takes bytes in and gives bytes out, without it. Output passes from the one to the
// other in Collect, together with the record that must be safe before it may be sent.
//
// A driver calls Feed, Resume, EndInput, Output, Sent and Close, one at a time.
package conn

import (
	"crypto/x509"
	"sync/atomic"

	"github.com/cairn/cairn/engine/blocking"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

// Peer is a driver's side of one connection.
type Peer interface {
	// Wake has the driver call Resume soon. It is called on any goroutine,
	// perhaps under the engine lock, and must not wait.
	Wake()
	// Alive reports false if the other end is known to have left. It is called under the engine lock.
	Alive() bool
	// Detach says, from inside Feed or Resume, that the call will last long,
	// so that other connections must be served without this goroutine.
	Detach()
}

// NoPeer is the Peer of a client that has no driver.
type NoPeer struct{}

// Wake implements Peer.
func (NoPeer) Wake() {}

// Alive implements Peer.
func (NoPeer) Alive() bool { return true }

// Detach implements Peer.
func (NoPeer) Detach() {}

// Origin describes a connection.
type Origin struct {
	Address, LocalAddress string
	// Descriptor is the socket's file descriptor, or -1.
	Descriptor int
	// Local is true on loopback and on a Unix socket.
	Local, Unix bool
	// Certificate is the client's verified TLS certificate, or nil.
	Certificate *x509.Certificate
}

// Session is the engine's side of one connection.
type Session interface {
	// Run runs one round of the requests in input. It takes the lock, and ends with Collect.
	Run(parser *resp.Parser, input []byte) Round
	// Attend calls work. It takes the lock, and ends with Collect.
	Attend(work func())

	// The rest need the lock.

	State() State
	// EndWait ends the wait that the client is in.
	EndWait()
	// Leave takes the client out of everything that could give it work or output.
	Leave()
}

// Round is what one call of Run has done.
type Round struct {
	// Requests were parsed from the first Parsed bytes. Of those bytes, Done have been dealt with.
	Requests, Parsed, Done int
	// Full says that the parser stopped for lack of room, and not of input.
	Full bool
}

// State is what a connection's limits depend on.
type State struct {
	Wait            blocking.Kind
	Source          spec.Source
	Unauthenticated bool
	Subscriber      bool
	Monitor         bool
	Tracks          bool
	// Bytes is the memory of the session: its transaction, and the names that it listens to.
	Bytes int64
}

// phase is how far a connection is from its end.
type phase uint8

const (
	open phase = iota
	// quitting runs no more commands, but sends the output that there is.
	quitting
	// killed drops that too.
	killed
)

// Conn is one connection.
type Conn struct {
	ID int64
	Origin

	// The engine lock guards the fields down to the next comment.
	NoEvict    bool
	LastActive int64
	phase      phase
	outbox
	// replica is nil unless the other end has asked for the feed.
	replica *replica
	charge  charge
	// overSince is when the output went above the soft limit.
	overSince         int64
	bytesIn, bytesOut int64

	// The rest belongs to the driver, or never changes.
	driven
	// reads says that output has gone out since the last check for idleness.
	reads atomic.Bool
	// dropped tells the driver at once that the phase is killed. It might otherwise first
	// find a record safe that has only the number of the one that the output waits for.
	dropped atomic.Bool
	set     *Set
	peer    Peer
	session Session
}

// Peer is the connection's driver.
func (c *Conn) Peer() Peer { return c.peer }

// Traffic is the bytes that the client has sent and been sent.
func (c *Conn) Traffic() (in, out int64) { return c.bytesIn, c.bytesOut }

// CountInput adds to Traffic the bytes that did not come through Feed.
func (c *Conn) CountInput(bytes int) {
	c.bytesIn += int64(bytes)
	c.LastActive = c.set.clock.Ms
}

// IsEnding reports whether no more of the client's commands run.
func (c *Conn) IsEnding() bool { return c.phase != open }

// IsKilled reports whether no more of its output is sent either.
func (c *Conn) IsKilled() bool { return c.phase == killed }

// Quit closes the connection once its replies are sent.
func (c *Conn) Quit() { c.phase = max(c.phase, quitting) }

// Kill disconnects the client: at once, or after the reply if one of its commands is running.
func (c *Conn) Kill() {
	if c.running {
		c.Quit()
		return
	}
	c.Drop()
}

// Drop disconnects the client at once, and throws its output away.
func (c *Conn) Drop() {
	c.abort()
	c.Wake()
}

// Leave ends the session, but lets the output go out.
func (c *Conn) Leave() {
	c.Quit()
	c.session.Leave()
	c.chargeSession(0)
	if c.phase == killed {
		delete(c.set.leaving, c)
	} else if !c.replicates(c.session.State()) {
		c.set.leaving[c] = struct{}{}
	}
}

// abort is Drop for the driver, which need not be woken.
func (c *Conn) abort() {
	c.phase = killed
	c.dropped.Store(true)
	c.Leave()
	c.forgetPile()
}

// overrun is abort for a client that has gone over a limit.
func (c *Conn) overrun(counter *int64, limit string) {
	*counter++
	c.set.logger.Warn("closing a client that went over a limit", "limit", limit, "id", c.ID, "address", c.Address)
	c.abort()
}

// OverrunInput closes the client because it has sent more than client-query-buffer-limit.
func (c *Conn) OverrunInput() { c.overrun(&c.set.stats.InputOverruns, "client-query-buffer-limit") }

// Close ends the connection's life.
func (c *Conn) Close() {
	c.session.Attend(c.abort)
	c.dropInput()
	if c.tail != nil {
		c.tail.Close()
	}
}
