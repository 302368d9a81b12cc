package conn

import (
	"bytes"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
)

const (
	// maxUnauthenticatedBytes bounds the input, and the output, held for a client that has yet to authenticate.
	maxUnauthenticatedBytes = 17 << 10
	// A buffer grows to the length that an argument announces, once a part in maxLeap of it has come.
	maxLeap = 16
	// tailRoom is for the short arguments that follow a long one.
	tailRoom = 256
)

// unrun is the bytes of the buffer that have not run yet.
func (c *Conn) unrun() []byte {
	if c.input == nil {
		return nil
	}
	return c.input.data[c.consumed:]
}

// Keep returns an argument of the running request as bytes that never change. It is for the client's own commands.
func (c *Conn) Keep(arg []byte) []byte {
	if c.input == nil {
		return bytes.Clone(arg)
	}
	// The request lies in the buffer, which is only added to until it is used again.
	c.input.pool = nil
	return arg
}

// waitingInput is the size of all input that has not run yet.
func (c *Conn) waitingInput() int64 { return c.inputInMemory() + c.later.spilled }

// inputInMemory is the part of that which is in no file.
func (c *Conn) inputInMemory() int64 {
	return int64(len(c.unrun())) + c.later.memory.bytes
}

// keepInput adds data to the buffer.
func (c *Conn) keepInput(data []byte) {
	if len(data) == 0 || c.ended {
		return
	}
	if piece := c.input; piece == nil || len(data) > cap(piece.data)-len(piece.data) {
		c.moveInput(len(data))
	}
	c.input.fill(data)
}

// moveInput moves what has not run to a new buffer, with room for more bytes at least.
func (c *Conn) moveInput(more int) {
	rest := c.unrun()
	size := len(rest) + more
	// Doubling keeps a request of very many arguments from being copied over and over.
	wanted := max(size, 2*len(rest))
	if needed := c.parser.Needed(); needed >= size {
		wanted = max(min(needed+tailRoom, size*maxLeap), len(rest)+len(rest)/2)
		if wanted > longBuffer && !c.mayBeginUpload() {
			wanted = size
		}
	}
	if wanted > maxPooledInput {
		// Other connections must not wait while so much memory is cleared.
		c.peer.Detach()
	}
	moved := newInputChunk(wanted)
	moved.data = aof.AppendLong(moved.data, rest)
	c.dropBuffer()
	c.input = moved
	c.set.uploads.count(moved, 1)
}

// completing is how much of data should go into the buffer before it is parsed again. If
// there is room for the end of a long argument, what follows that must not make the buffer grow.
func (c *Conn) completing(data []byte) int {
	room := cap(c.input.data) - len(c.input.data)
	missing := c.parser.Needed() - len(c.unrun())
	if 0 < missing && missing <= room && cap(c.input.data) > resp.ChunkSize {
		return min(room, len(data))
	}
	return len(data)
}

// trimInput follows a run of the buffer's requests.
func (c *Conn) trimInput() {
	switch rest := c.unrun(); {
	case c.ended:
		c.dropInput()
	case len(rest) == 0:
		c.dropBuffer()
	case c.consumed > len(rest):
		c.moveInput(0)
	}
}

func (c *Conn) dropBuffer() {
	if c.input != nil {
		c.set.uploads.count(c.input, -1)
		c.input.release()
		c.input = nil
		c.consumed = 0
	}
}

func (c *Conn) dropInput() {
	c.dropBuffer()
	c.dropAside()
	c.publishInput()
}

func (c *Conn) checkInputLimit() {
	size := c.waitingInput()
	if size == 0 {
		return
	}
	settings := c.set.settings.Get()
	switch {
	case size > settings.QueryBufferLimit || c.parser.Unauthenticated && size > maxUnauthenticatedBytes:
		c.session.Attend(c.OverrunInput)
	case settings.MaxClientMemory != (config.Share{}):
		c.session.Attend(c.set.checkClientsLimit)
	}
	if c.ended {
		c.dropInput()
	}
}
