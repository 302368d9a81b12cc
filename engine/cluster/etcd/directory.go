package etcd

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/cairn/cairn/aof/bell"
	"github.com/cairn/cairn/engine/cluster/mesh"
)

// directory knows which node is at which address, by calling each address once a beat. etcd itself knows
// its members only by node id, so a node that keeps its disk may change its address, even without a quorum.
type directory struct {
	mesh   *mesh.Mesh
	timing timing
	// own returns this node's card, and cardFor its answer to a caller.
	own     func() *card
	cardFor func(caller *card) *card
	// onNews is called when an answer differs from the last.
	onNews func()

	running sync.WaitGroup

	mu       sync.Mutex
	contacts map[string]*contact
	// callers has the addresses of nodes that have called, with the time of the last call.
	callers map[string]time.Time
}

// contact is an address that is being called.
type contact struct {
	callNow bell.Bell
	end     context.CancelFunc

	// The directory's lock guards these. link ends when the node stops answering, and takes
	// every connection to it along, which might otherwise hang long after the network has healed.
	latest answer
	link   context.Context
	cut    context.CancelFunc
}

// follow makes the contacts the addresses, and those of recent callers.
func (d *directory) follow(ctx context.Context, addresses []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.callers, func(_ string, last time.Time) bool { return time.Since(last) > d.timing.absence })
	addresses = slices.AppendSeq(addresses, maps.Keys(d.callers))
	for address, old := range d.contacts {
		if !slices.Contains(addresses, address) {
			old.end()
			delete(d.contacts, address)
		}
	}
	for _, address := range addresses {
		if d.contacts[address] != nil || address == d.own().Address {
			continue
		}
		life, end := context.WithCancel(ctx)
		added := &contact{callNow: bell.New(), end: end}
		d.contacts[address] = added
		d.running.Go(func() { d.keepCalling(life, address, added) })
	}
}

func (d *directory) record(life context.Context, from *contact, latest answer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	before := from.latest.card
	from.latest = latest
	switch {
	case before == nil && latest.card != nil:
		from.link, from.cut = context.WithCancel(life)
	case before != nil && latest.card == nil:
		from.cut()
	}
	if latest.card != nil && (!latest.card.isLike(before) || latest.card.Removed != before.Removed) {
		d.onNews()
	}
}

// noteCaller calls back at once if the caller has news. Only an answer proves that a node is at an address.
func (d *directory) noteCaller(caller *card) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.callers[caller.Address] = time.Now()
	known := d.contacts[caller.Address]
	if known == nil {
		d.onNews()
	} else if !caller.isLike(known.latest.card) {
		known.callNow.Ring()
	}
}

// announce shows everybody this node's card without waiting for the next beat.
func (d *directory) announce() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, known := range d.contacts {
		known.callNow.Ring()
	}
}

func (d *directory) survey() survey {
	d.mu.Lock()
	defer d.mu.Unlock()
	own := d.own()
	heard := survey{own.Address: {card: own}}
	for address, known := range d.contacts {
		heard[address] = known.latest
	}
	return heard
}

var errNoAnswer = errors.New("the node does not answer")

// dial connects to a node, wherever it is now.
func (d *directory) dial(ctx context.Context, node string, ch mesh.Channel) (net.Conn, error) {
	address, link := d.find(node)
	if link == nil {
		return nil, errNoAnswer
	}
	ctx, cancel := context.WithTimeout(ctx, d.timing.answer)
	defer cancel()
	conn, err := d.mesh.Dial(ctx, address, ch)
	if err != nil {
		return nil, err
	}
	return tie(link, conn), nil
}

func (d *directory) find(node string) (address string, link context.Context) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for address, known := range d.contacts {
		if known.latest.card != nil && known.latest.card.Node == node {
			return address, known.link
		}
	}
	return "", nil
}

// tiedConn is a connection that is closed when a context ends, if not before.
type tiedConn struct {
	net.Conn
	untie func() bool
}

func tie(ctx context.Context, conn net.Conn) net.Conn {
	return tiedConn{conn, context.AfterFunc(ctx, func() { conn.Close() })}
}

func (c tiedConn) Close() error {
	c.untie()
	return c.Conn.Close()
}
