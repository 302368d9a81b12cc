package engine

import (
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
)

const (
	// maxStrangerBytes bounds the input, and the output, held for a client that has yet to authenticate.
	maxStrangerBytes = 17 << 10
	// A buffer grows to the length that an argument announces, once a part in maxLeap of it has come.
	maxLeap = 16
	// tailRoom is for the short arguments that follow a long one.
	tailRoom = 256
)

// unrun is the bytes of the buffer that have not run yet.
func (client *Client) unrun() []byte {
	if client.input == nil {
		return nil
	}
	return client.input.data[client.consumed:]
}

// waitingInput is the size of all input that has not run yet.
func (client *Client) waitingInput() int64 { return client.inputInMemory() + client.later.spilled }

// inputInMemory is the part of that which is in no file.
func (client *Client) inputInMemory() int64 {
	return int64(len(client.unrun())) + client.later.memory.bytes
}

// keepInput adds data to the buffer.
func (client *Client) keepInput(data []byte) {
	if len(data) == 0 || client.ended {
		return
	}
	if c := client.input; c == nil || len(data) > cap(c.data)-len(c.data) {
		client.moveInput(len(data))
	}
	client.input.fill(data)
}

// moveInput moves what has not run to a new buffer, with room for more bytes at least.
func (client *Client) moveInput(more int) {
	rest := client.unrun()
	size := len(rest) + more
	// Doubling keeps a request of very many arguments from being copied over and over.
	wanted := max(size, 2*len(rest))
	if needed := client.parser.Needed(); needed >= size {
		wanted = max(min(needed+tailRoom, size*maxLeap), len(rest)+len(rest)/2)
		if wanted > longBuffer && !client.mayBeginUpload() {
			wanted = size
		}
	}
	moved := newInputChunk(wanted)
	moved.fill(rest)
	client.dropBuffer()
	client.input = moved
	client.engine.clientAccount.uploads.count(moved, 1)
}

// completing is how much of data should go into the buffer before it is parsed again. If
// there is room for the end of a long argument, what follows that must not make the buffer grow.
func (client *Client) completing(data []byte) int {
	room := cap(client.input.data) - len(client.input.data)
	missing := client.parser.Needed() - len(client.unrun())
	if 0 < missing && missing <= room && cap(client.input.data) > resp.ChunkSize {
		return min(room, len(data))
	}
	return len(data)
}

// trimInput follows a run of the buffer's requests.
func (client *Client) trimInput() {
	switch rest := client.unrun(); {
	case client.ended:
		client.dropInput()
	case len(rest) == 0:
		client.dropBuffer()
	case client.consumed > len(rest):
		client.moveInput(0)
	}
}

func (client *Client) dropBuffer() {
	if client.input != nil {
		client.engine.clientAccount.uploads.count(client.input, -1)
		client.input.release()
		client.input = nil
		client.consumed = 0
	}
}

func (client *Client) dropInput() {
	client.dropBuffer()
	client.dropAside()
	client.publishInput()
}

func (client *Client) checkInputLimit() {
	size := client.waitingInput()
	if size == 0 {
		return
	}
	e := client.engine
	settings := e.Config()
	over := size > settings.QueryBufferLimit || client.parser.Stranger && size > maxStrangerBytes
	if !over && settings.MaxClientMemory == (config.Share{}) {
		return
	}
	e.lockEvenIfBusy()
	if over {
		client.overrun(&e.stats.InputOverruns, "client-query-buffer-limit")
	} else {
		e.checkClientsLimit()
	}
	killed := client.killed
	if killed {
		client.collect()
	}
	e.unlock()
	if killed {
		client.dropInput()
	}
}
