package engine

// Requests wait behind a pile by the server's own choice, where Redis would have run them.
// So they still run when their client goes away, and their replies are dropped.

// LosePeer says that nothing can be sent any more. It reports whether the driver must keep
// the client, which then ends at its next Resume.
func (client *Client) LosePeer() (stays bool) {
	if client.ended || client.waiting || !client.stopped() || client.waitingInput() == 0 {
		return false
	}
	client.deaf.Store(true)
	client.peer.Wake()
	return true
}

// timeOut ends a client that has been idle for too long.
func (client *Client) timeOut() {
	if client.charge.behindSince == 0 || client.charge.waiting.Load() == 0 {
		client.Kill()
		return
	}
	client.deaf.Store(true)
	client.wake()
}
