package network

import (
	"context"
	"net"
	"slices"
	"sync"
	"time"
)

// serve carries one connection to a machine, until both ends have finished or its link is cut.
func (n *Network) serve(caller *net.TCPConn, machine int, private string) {
	defer caller.Close()
	source := caller.RemoteAddr().(*net.TCPAddr).IP
	link := Link{From: slices.Index(n.hosts, source.String()), To: machine}
	if link.From < 0 {
		n.noteStray(caller)
		return
	}
	ctx, cancel := context.WithCancel(n.ctx)
	defer cancel()
	n.running.Go(func() {
		n.awaitCut(ctx, link)
		cancel()
	})
	if !n.cross(ctx, link) {
		return
	}
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: source}}
	callee, err := dialer.DialContext(ctx, "tcp", private)
	if err != nil {
		n.cross(ctx, link.Reverse()) // the refusal has to travel too
		return
	}
	context.AfterFunc(ctx, func() {
		caller.Close()
		callee.Close()
	})
	var back sync.WaitGroup
	back.Go(func() { n.pump(ctx, link.Reverse(), callee.(*net.TCPConn), caller) })
	n.pump(ctx, link, caller, callee.(*net.TCPConn))
	back.Wait()
}

func (n *Network) awaitCut(ctx context.Context, link Link) {
	for condition, changed := n.watch(link); !condition.Cut; condition, changed = n.watch(link) {
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// pump carries one direction. It leaves the other open, whose bytes may still be held back.
func (n *Network) pump(ctx context.Context, link Link, from, to *net.TCPConn) {
	buffer := make([]byte, 64<<10)
	for {
		size, err := from.Read(buffer)
		if !n.cross(ctx, link) {
			return
		}
		if err != nil {
			_ = to.CloseWrite() // it may be closed already
			return
		}
		if _, err := to.Write(buffer[:size]); err != nil {
			return
		}
	}
}

// cross waits for as long as the link holds back what is sent now, and reports whether that arrives.
func (n *Network) cross(ctx context.Context, link Link) bool {
	sent := time.Now()
	for {
		condition, changed := n.watch(link)
		var due <-chan time.Time
		switch left := condition.Delay - time.Since(sent); {
		case condition.Cut:
			return false
		case condition.Blocked:
		case left > 0:
			due = time.After(left)
		default:
			return true
		}
		select {
		case <-due:
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}
