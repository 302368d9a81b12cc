package conn

// Requests wait behind a pile by the server's own choice, where Redis would have run them.
// So they still run when their client goes away, and their replies are dropped.

// LosePeer says that nothing can be sent any more. It reports whether the driver must keep
// the client, which then ends at its next Resume.
func (c *Conn) LosePeer() (stays bool) {
	if c.ended || c.waits() || !c.stopped() || c.waitingInput() == 0 {
		return false
	}
	c.deaf.Store(true)
	c.peer.Wake()
	return true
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
