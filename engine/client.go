package engine

import (
	"sync/atomic"
	"unsafe"

	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/replication"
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

type noPeer struct{}

func (noPeer) Wake()       {}
func (noPeer) Alive() bool { return true }
func (noPeer) Detach()     {}

// Origin describes a connection.
type Origin struct {
	Address, LocalAddress string
	// Descriptor is the socket's file descriptor, or -1.
	Descriptor int
	// Local is true on loopback and on a Unix socket.
	Local, Unix bool
	// CertifiedName is the common name of the client's verified TLS certificate.
	CertifiedName string
}

// ReplyMode is set by CLIENT REPLY.
type ReplyMode uint8

// The reply modes. SkipNext turns into Skip, and that into RepliesOn, as commands end.
const (
	RepliesOn ReplyMode = iota
	RepliesOff
	SkipNext
	skip
)

// Client is one connection's state: bytes in, bytes out. Its driver calls
// Feed, Resume, Output, Sent and Close, one at a time.
type Client struct {
	// The engine lock guards the fields down to the next comment.
	ID int64
	Origin
	DB                        int
	Name, LibName, LibVersion string
	// User is nil where there are no ACLs.
	User User
	// Stranger is true until a client that must authenticate has done so.
	Stranger            bool
	NoTouch, NoEvict    bool
	Replies             ReplyMode
	Created, LastActive int64
	LastCommand         *Command
	Commands            int64
	Tracking            Tracking
	// LastWrite is the last record that the client's commands made.
	LastWrite uint64

	engine      *Engine
	peer        Peer
	replays     bool
	replaysAOF  bool // the log that it replays is Redis's
	follows     bool // it replays a primary's stream, which is logged here
	transaction transaction
	wait        *Wait
	draft       *draft
	// walks serve streams that have not finished.
	walks         []*keyspace.NameWalk
	monitors      bool
	channels      [channelKinds]map[string]struct{}
	subscriptions int
	channelBytes  int64
	charge        clientCharge
	// out collects replies in filling's buffer; sealed has those before a stream.
	out     resp.Writer
	filling *chunk
	sealed  chunks
	// sealedWeight is what those weigh in a round, with their streams.
	sealedWeight int64
	// messages are pushes to the client from its own command, which follow the reply.
	messages []byte
	// mustReply overrides the reply mode for one command.
	mustReply bool
	// The output may not be sent before record awaited is safe, or all so far if awaitsAll.
	awaited   uint64
	awaitsAll bool
	toWake    bool
	// ending says that no more commands run; killed, that unsent output is dropped too.
	ending, killed bool
	// overSince is when the output went above the soft limit.
	overSince         int64
	bytesIn, bytesOut int64
	// waived lets a writer that was held back run once, whatever the backlog.
	waived  bool
	offer   *replication.Offer
	replica *Replica
	// streamOffset is where the client's last write ends in the stream.
	streamOffset int64

	// The rest belongs to the driver.
	driven
	// reads says that output has gone out since the last check for idleness.
	reads atomic.Bool
}

// Connect adds a client. If it may not connect, it is done already, with the reason as its output.
func (e *Engine) Connect(peer Peer, origin Origin) *Client {
	e.lockEvenIfBusy()
	defer e.unlock()
	e.lastClientID++
	client := &Client{ID: e.lastClientID, Origin: origin, engine: e, peer: peer, Created: e.now, LastActive: e.now}
	err := error(spec.ErrMaxClients)
	if len(e.clients) < e.settings.MaxClients {
		err = e.greet(client)
	}
	if err != nil {
		e.stats.RejectedConnections++
		client.writer().Error(err.Error())
		client.ending = true
	} else {
		e.stats.Connections++
		e.clients[client.ID] = client
	}
	client.collect()
	return client
}

// Close ends the client's life.
func (client *Client) Close() {
	e := client.engine
	e.lockEvenIfBusy()
	client.leave()
	client.killed = true
	for len(client.walks) > 0 {
		client.closeWalk(client.walks[0])
	}
	client.collect()
	e.unlock()
	client.dropInput()
	if client.tail != nil {
		client.tail.Close()
	}
}

// leave takes the client out of everything that could give it work or output.
func (client *Client) leave() {
	client.ending = true
	if client.wait != nil {
		client.wait.end()
	}
	if client.replica != nil {
		client.replica.leave()
	}
	client.dropDraft()
	client.forgetSession()
	client.chargeSession()
	delete(client.engine.clients, client.ID)
}

func (client *Client) forgetSession() {
	client.endTransaction()
	client.StopTracking()
	client.StopMonitoring()
	for kind := range channelKinds {
		for channel := range client.channels[kind] {
			client.Unsubscribe(kind, channel)
		}
	}
}

// Kill disconnects the client: at once, or after the reply if it is the one that is running.
func (client *Client) Kill() {
	if e := client.engine; client == e.current || e.script != nil && client == e.script.call.Client {
		client.Quit()
		return
	}
	client.leave()
	client.killed = true
	client.wake()
}

// Quit closes the connection once its replies are sent.
func (client *Client) Quit() { client.ending = true }

// Reset serves RESET.
func (client *Client) Reset() {
	client.forgetSession()
	client.DB = 0
	client.Name = ""
	client.out.RESP3 = false
	client.NoTouch = false
	client.NoEvict = false
	client.Replies = RepliesOn
	_ = client.engine.greet(client) // protected mode concerns only new connections
}

// RESP3 reports whether the client has chosen that protocol.
func (client *Client) RESP3() bool { return client.out.RESP3 }

// Traffic is the bytes that the client has sent and been sent.
func (client *Client) Traffic() (in, out int64) { return client.bytesIn, client.bytesOut }

// wake has the driver come for new output, once the lock is released.
func (client *Client) wake() {
	if e := client.engine; !client.toWake {
		client.toWake = true
		e.woken = append(e.woken, client)
	}
}

func (client *Client) silent() bool { return client.Replies != RepliesOn }

// endReply applies the reply mode to what was written since start, and adds the messages that waited for it.
func (client *Client) endReply(start resp.Mark) {
	if client.Replies != RepliesOn {
		if !client.mustReply {
			client.out.Rewind(min(start, client.out.Mark()))
		}
		switch {
		case client.Replies == SkipNext:
			client.Replies = skip
		case client.Replies == skip && client.wait == nil:
			client.Replies = RepliesOn
		}
	}
	client.mustReply = false
	if len(client.messages) > 0 {
		client.out.Buf = append(client.out.Buf, client.messages...)
		client.messages = nil
	}
}

// MustReply exempts this command's output from CLIENT REPLY, as it consists of messages.
func (c *Call) MustReply() { c.Client.mustReply = true }

// Send writes a message that is no reply. One to the running client follows its reply.
func (client *Client) Send(write func(w *resp.Writer)) {
	if client == client.engine.current {
		w := resp.Writer{Buf: client.messages, RESP3: client.out.RESP3}
		write(&w)
		client.messages = w.Buf
		client.awaitsAll = true
		return
	}
	write(client.writer())
	client.wake()
}

// ClientSize is the memory of a client without buffers.
const ClientSize = int64(unsafe.Sizeof(Client{}))
