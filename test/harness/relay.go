package harness

import (
	"io"
	"math"
	"net"
	"sync"
	"testing"

	"github.com/cairn/cairn/tools/process"
)

// A Relay stands for the network in front of a server: it passes connections
// on, and lets a test cut or stall them.
type Relay struct {
	listener net.Listener
	target   string

	mu        sync.Mutex
	changed   sync.Cond
	conns     []net.Conn
	cuts      int
	down      bool
	allowance int64 // how many more of the server's bytes may pass
}

// NewRelay listens on a free loopback port until the test ends. The server may restart meanwhile.
func (n *Node) NewRelay() *Relay { return newRelay(n.t, n.Addr()) }

func newRelay(t testing.TB, target string) *Relay {
	t.Helper()
	listener, err := process.Listen()
	Check(t, err)
	r := &Relay{listener: listener, target: target, allowance: math.MaxInt64}
	r.changed.L = &r.mu
	t.Cleanup(func() {
		listener.Close()
		r.Down()
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.serve(client)
		}
	}()
	return r
}

// Addr returns the relay's host and port.
func (r *Relay) Addr() string { return r.listener.Addr().String() }

// Cut closes the open connections, and drops the bytes on their way. New ones are accepted.
func (r *Relay) Cut() { r.change(r.closeAll) }

// Down is Cut, but also closes new connections until Mend.
func (r *Relay) Down() {
	r.change(func() {
		r.down = true
		r.closeAll()
	})
}

// StallAfter lets so many more of the server's bytes pass, and holds back the rest until Mend.
func (r *Relay) StallAfter(bytes int64) { r.change(func() { r.allowance = bytes }) }

// Stalled reports whether the bytes that StallAfter allowed have passed.
func (r *Relay) Stalled() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.allowance == 0
}

// Mend undoes Down and StallAfter.
func (r *Relay) Mend() { r.change(func() { r.down, r.allowance = false, math.MaxInt64 }) }

func (r *Relay) change(apply func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	apply()
	r.changed.Broadcast()
}

func (r *Relay) closeAll() {
	for _, conn := range r.conns {
		conn.Close()
	}
	r.conns = nil
	r.cuts++
}

func (r *Relay) serve(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", r.target)
	if err != nil {
		return
	}
	defer server.Close()
	r.mu.Lock()
	r.conns = append(r.conns, client, server)
	down := r.down
	gate := gate{relay: r, to: client, cuts: r.cuts}
	r.mu.Unlock()
	if down {
		return
	}
	go func() {
		_, _ = io.Copy(server, client) // any end is the end of the link
		server.Close()
	}()
	_, _ = io.Copy(gate, server)
}

// A gate writes to a client as far as the relay's allowance goes.
type gate struct {
	relay *Relay
	to    net.Conn
	cuts  int // the relay's count when the link was made
}

func (g gate) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		n := g.admit(len(p) - written)
		if n == 0 {
			return written, net.ErrClosed
		}
		n, err = g.to.Write(p[written : written+n])
		written += n
	}
	return written, err
}

// admit waits until some of the bytes may pass, and returns how many. It returns 0 if the link is cut.
func (g gate) admit(bytes int) int {
	r := g.relay
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.cuts == g.cuts {
		if n := min(int64(bytes), r.allowance); n > 0 {
			r.allowance -= n
			return int(n)
		}
		r.changed.Wait()
	}
	return 0
}
