package engine

import (
	"cmp"
	"maps"
	"slices"
	"unsafe"

	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/offload"
	"github.com/cairn/cairn/engine/pubsub"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/tracking"
	"github.com/cairn/cairn/engine/watch"
)

// Client is one connection and its session. The engine lock guards all but what package conn gives to the driver.
type Client struct {
	conn.Conn

	DB                        int
	Name, LibName, LibVersion string
	// User is nil where there are no ACLs.
	User User
	// Unauthenticated is true until a client that must authenticate has done so.
	Unauthenticated bool
	NoTouch         bool

	Created     int64
	LastCommand *Command
	Commands    int64
	// LastWrite is the last record that the client's commands made, and FeedOffset is where that ends in the feed.
	LastWrite  uint64
	FeedOffset int64

	Subscriber pubsub.Subscriber
	Tracker    tracking.Tracker
	Watcher    watch.Watcher

	engine      *Engine
	source      spec.Source
	transaction transaction
	// wait is nil while the client's commands can run. task is what was offloaded for its next request, if anything.
	wait     *Wait
	task     *offload.Task
	drafting drafting
	// wasReleased says that the client has waited at the gate since its last round.
	wasReleased bool
	// walks serve lazy replies that have not finished.
	walks []*keyspace.NameWalk
}

// clientSize is the memory of a client without buffers.
const clientSize = int64(unsafe.Sizeof(Client{}))

// clients are those of one engine.
type clients struct {
	byID   map[int64]*Client
	lastID int64
	// own runs the server's own commands, and those of a log.
	own   *Client
	guard Guard
}

func (e *Engine) newClient(id int64, peer conn.Peer, origin conn.Origin) *Client {
	client := &Client{engine: e, Created: e.Clock.Ms}
	e.conns.Init(&client.Conn, id, origin, peer, (*session)(client))
	client.Subscriber = pubsub.NewSubscriber(&client.Conn)
	return client
}

func (e *Engine) nextClient(peer conn.Peer, origin conn.Origin) *Client {
	e.clients.lastID++
	return e.newClient(e.clients.lastID, peer, origin)
}

// Connect adds a client. If it may not connect, it is done already, with the reason as its output. It takes the lock.
func (e *Engine) Connect(peer conn.Peer, origin conn.Origin) (client *Client) {
	e.Interject(func() {
		client = e.nextClient(peer, origin)
		err := error(spec.ErrMaxClients)
		if e.ClientCount() < e.Config().MaxClients {
			err = e.greet(client)
		}
		if err == nil {
			e.Stats.Connections++
			e.clients.byID[client.ID] = client
		} else {
			e.Stats.RejectedConnections++
			client.Writer().Error(err.Error())
			client.Quit()
		}
		client.Collect(e.Journal.Appended())
	})
	return client
}

// AddClient adds one that stands for another server. No user and no maxclients binds it.
func (e *Engine) AddClient(peer conn.Peer, origin conn.Origin) *Client {
	client := e.nextClient(peer, origin)
	e.clients.byID[client.ID] = client
	return client
}

// Local connects a client for tests and tools, which needs no driver. ACLs and limits do not bind it, and no list shows it.
func (e *Engine) Local() *conn.Local {
	return conn.NewLocal(&e.Journal, func(peer conn.Peer) (c *conn.Conn) {
		e.Interject(func() { c = &e.nextClient(peer, conn.Origin{Address: "local", Descriptor: -1, Local: true}).Conn })
		return c
	})
}

// Client returns the client with an ID, or nil.
func (e *Engine) Client(id int64) *Client { return e.clients.byID[id] }

// ClientCount is the number of connected clients.
func (e *Engine) ClientCount() int { return len(e.clients.byID) }

// Clients lists the connected clients, oldest first.
func (e *Engine) Clients() []*Client {
	return slices.SortedFunc(maps.Values(e.clients.byID), func(a, b *Client) int { return cmp.Compare(a.ID, b.ID) })
}

// Retract drops the clients whose output waits for a record that is not safe, because that may be taken back.
func (e *Engine) Retract() { e.conns.Retract(e.Journal.Safe()) }

// Source is where the client's commands come from.
func (client *Client) Source() spec.Source { return client.source }

// IsSubscriber reports whether the client has any subscription.
func (client *Client) IsSubscriber() bool { return client.Subscriber.Any() }

// Readable returns those of the keys that the client's user may read now.
func (client *Client) Readable(names []string) []string {
	user := client.User
	if user == nil || user.Unrestricted() {
		return names
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !user.MayRead(name) })
}

// ForgetSession ends the client's transaction, watches, tracking, monitoring and subscriptions.
func (client *Client) ForgetSession() {
	client.endTransaction()
	client.engine.Tracking.Stop(&client.Tracker)
	client.engine.PubSub.Forget(&client.Subscriber)
}

// Reset serves RESET.
func (client *Client) Reset() {
	client.ForgetSession()
	client.DB = 0
	client.Name = ""
	client.Out().RESP3 = false
	client.NoTouch = false
	client.NoEvict = false
	client.Replies = conn.RepliesOn
	_ = client.engine.greet(client) // protected mode concerns only new connections
}

// session is a Client as its connection sees it.
type session Client

func (s *session) Run(parser *resp.Parser, input []byte) conn.Round {
	return (*Client)(s).runInput(parser, input)
}

func (s *session) Attend(work func()) { (*Client)(s).attend(work) }

func (s *session) EndWait() { s.wait.end() }

func (s *session) State() conn.State {
	state := conn.State{
		Source: s.source, Unauthenticated: s.Unauthenticated,
		Subscriber: s.Subscriber.Any(), Monitor: s.Subscriber.Monitors(), Tracks: s.Tracker.On,
		Bytes: clientSize + int64(s.transaction.bytes) + s.Watcher.Bytes() + s.Subscriber.Bytes() + s.Tracker.Bytes(),
	}
	if s.wait != nil {
		state.Wait = s.wait.kind
		state.Bytes += s.wait.bytes
	}
	return state
}

func (s *session) Leave() {
	client := (*Client)(s)
	if client.wait != nil {
		client.wait.end()
	}
	for client.IsKilled() && len(client.walks) > 0 {
		client.closeWalk(client.walks[0])
	}
	client.endRequest()
	client.ForgetSession()
	client.engine.replication.Forget(client)
	delete(client.engine.clients.byID, client.ID)
}
