package engine

import (
	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine/resp"
)

const (
	// mostAsideInMemory is how much input is put aside before it moves to a scratch file.
	mostAsideInMemory = 2 << 20
	// mostSpilling bounds the clients that have scratch files, whose descriptors come out of the log's reserve.
	mostSpilling = 16
)

// aside is the input that came while requests could not run. Unlike the buffer, it grows without being copied.
type aside struct {
	// spool has the older part, of spilled bytes, and is nil if there is none.
	spool   *spool.Spool
	spilled int64
	memory  chunks
	// refused says that no file took the input. None is tried again until all of it has run.
	refused bool
}

func (a *aside) isEmpty() bool { return a.memory.first == nil && a.spool == nil }

// putAside keeps input that cannot run now.
func (client *Client) putAside(data []byte) {
	if client.later.isEmpty() && len(client.unrun())+len(data) <= resp.ChunkSize {
		client.keepInput(data)
		return
	}
	memory := &client.later.memory
	memory.bytes += int64(len(data))
	if memory.last != nil {
		data = memory.last.fill(data)
	}
	for len(data) > 0 {
		memory.push(newInputChunk(resp.ChunkSize))
		data = memory.last.fill(data)
	}
	if memory.bytes >= mostAsideInMemory && !client.later.refused && !client.follows {
		client.later.refused = !client.spill()
	}
}

// spill moves what is put aside in memory to a file, and reports whether that took it all.
func (client *Client) spill() bool {
	e := client.engine
	a := &client.later
	if a.spool == nil {
		a.spool = spool.New(e.NewScratch)
		if e.clientAccount.spilling.Add(1) > mostSpilling {
			client.closeSpool()
			return false
		}
	}
	// Other connections must not wait for the disk.
	client.peer.Detach()
	for a.memory.first != nil && a.spool.Spill(a.memory.first.data) == nil {
		a.spilled += int64(len(a.memory.first.data))
		a.memory.pop().release()
	}
	if a.spilled == 0 {
		client.closeSpool()
	}
	return a.memory.first == nil
}

func (client *Client) closeSpool() {
	spool := client.later.spool
	spilling := &client.engine.clientAccount.spilling
	client.later.spool = nil
	client.later.spilled = 0
	// Freeing a large file takes a while.
	go func() {
		spool.Close()
		spilling.Add(-1)
	}()
}

// refill moves the oldest chunk that was put aside to the buffer.
func (client *Client) refill() error {
	a := &client.later
	var next *chunk
	if a.spool == nil {
		next = a.memory.pop()
	} else {
		client.peer.Detach()
		next = newInputChunk(resp.ChunkSize)
		var err error
		next.data, err = a.spool.Next(next.data)
		if err != nil {
			return err
		}
		a.spilled -= int64(len(next.data))
		if a.spilled == 0 {
			client.closeSpool()
		}
	}
	client.keepInput(next.data)
	next.release()
	a.refused = a.refused && !a.isEmpty()
	return nil
}

// loseInput closes a client whose requests cannot be read back. None of them has run or been answered.
func (client *Client) loseInput(err error) {
	e := client.engine
	e.logger.Warn("closing a client whose waiting requests cannot be read", "id", client.ID, "address", client.Address, "error", err)
	e.lockEvenIfBusy()
	client.leave()
	client.killed = true
	client.collect()
	e.unlock()
	client.dropInput()
}

func (client *Client) dropAside() {
	client.later.memory.releaseAll()
	if client.later.spool != nil {
		client.closeSpool()
	}
}
