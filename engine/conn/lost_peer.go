package conn

import "github.com/cairn/cairn/engine/blocking"

// Requests wait behind a pile, a throttle or a dial by the server's own choice, where Redis would have run them.
// So they still run when their client goes away, and their replies are dropped.

// LosePeer says that nothing can be sent any more. It reports whether the driver must keep
// the client, which then ends at its next Resume.
func (c *Conn) LosePeer() (stays bool) {
	if c.ended || c.waits() && !c.wait.IsOptional() || !c.stopped() || c.waitingInput() == 0 {
		return false
	}
	c.deaf.Store(true)
	c.peer.Wake()
	return true
}

// IsDeaf reports whether the client's replies are dropped. Its requests must then run without a wait,
// because an event loop is told of a broken socket in every pass until it closes that.
func (c *Conn) IsDeaf() bool { return c.deaf.Load() }

// cutsShort reports whether a client whose input has ended does without a wait.
func (c *Conn) cutsShort(wait blocking.Kind) bool {
	return wait.Throttles() || wait.IsOptional() && c.IsDeaf()
}

// timeOut ends a client that has been idle for too long.
func (c *Conn) timeOut() {
	if c.charge.behindSince == 0 || c.charge.waiting.Load() == 0 {
		c.Kill()
		return
	}
	c.deaf.Store(true)
	c.Wake()
}
