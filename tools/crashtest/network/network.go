// Package network stands for the links between machines that are really one.
//
// Each machine has an address of 127.0.0.0/8, from which it connects. The others
// know it only by its proxies. A proxy tells from a connection's source which
// link it is on, and treats its bytes as that link's Condition says.
package network

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"
)

// Link is one direction between two machines, whichever of them made the connection.
type Link struct{ From, To int }

// Reverse is the other direction.
func (l Link) Reverse() Link { return Link{l.To, l.From} }

// Condition is how a link treats bytes. The zero value passes them at once.
type Condition struct {
	// Delay holds bytes back for that long, or up to twice that if others are ahead of them.
	Delay time.Duration
	// Blocked holds them back until it ends, as TCP does when packets are dropped. The end of a connection waits too.
	Blocked bool
	// Cut closes connections, new ones too, and drops what is on its way.
	Cut bool
}

// Network is the links among some machines.
type Network struct {
	hosts   []string
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu         sync.Mutex
	conditions map[Link]Condition
	changed    chan struct{} // is closed and replaced at each change
	stray      error
}

// New makes a network of the machines that connect from these hosts.
func New(hosts []string) *Network {
	ctx, cancel := context.WithCancel(context.Background())
	return &Network{hosts: hosts, ctx: ctx, cancel: cancel, conditions: map[Link]Condition{}, changed: make(chan struct{})}
}

// Proxy listens on one address, and passes connections on to another, which is the machine's.
func (n *Network) Proxy(machine int, public, private string) error {
	listener, err := net.Listen("tcp", public)
	if err != nil {
		return err
	}
	context.AfterFunc(n.ctx, func() { listener.Close() })
	n.running.Go(func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			n.running.Go(func() { n.serve(caller.(*net.TCPConn), machine, private) })
		}
	})
	return nil
}

// Set changes the condition of links.
func (n *Network) Set(condition Condition, links ...Link) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, link := range links {
		n.conditions[link] = condition
	}
	n.announce()
}

// Mend makes all links sound.
func (n *Network) Mend() {
	n.mu.Lock()
	defer n.mu.Unlock()
	clear(n.conditions)
	n.announce()
}

func (n *Network) announce() {
	close(n.changed)
	n.changed = make(chan struct{})
}

// Err reports a connection that came from no machine's host. It was closed, since no fault could have reached it.
func (n *Network) Err() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.stray
}

func (n *Network) noteStray(caller net.Conn) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stray = fmt.Errorf("a connection to %s came from %s, which is no node's source address", caller.LocalAddr(), caller.RemoteAddr())
}

// Close ends all proxies and connections.
func (n *Network) Close() {
	n.cancel()
	n.running.Wait()
}

// watch returns a link's condition, and a channel that is closed when it may have changed.
func (n *Network) watch(link Link) (Condition, <-chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	condition := n.conditions[link]
	condition.Cut = condition.Cut || n.conditions[link.Reverse()].Cut
	return condition, n.changed
}
