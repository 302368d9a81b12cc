package conn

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
func (c *Conn) putAside(data []byte) {
	if c.later.isEmpty() && len(c.unrun())+len(data) <= resp.ChunkSize {
		c.keepInput(data)
		return
	}
	memory := &c.later.memory
	memory.bytes += int64(len(data))
	if memory.last != nil {
		data = memory.last.fill(data)
	}
	for len(data) > 0 {
		memory.push(newInputChunk(resp.ChunkSize))
		data = memory.last.fill(data)
	}
	if memory.bytes >= mostAsideInMemory && !c.later.refused {
		c.later.refused = !c.spill()
	}
}

// spill moves what is put aside in memory to a file, and reports whether that took it all.
func (c *Conn) spill() bool {
	set := c.set
	a := &c.later
	if a.spool == nil {
		a.spool = spool.New(set.host.NewScratch)
		if set.spilling.Add(1) > mostSpilling {
			c.closeSpool()
			return false
		}
	}
	// Other connections must not wait for the disk.
	c.peer.Detach()
	for a.memory.first != nil && a.spool.Spill(a.memory.first.data) == nil {
		a.spilled += int64(len(a.memory.first.data))
		a.memory.pop().release()
	}
	if a.spilled == 0 {
		c.closeSpool()
	}
	return a.memory.first == nil
}

func (c *Conn) closeSpool() {
	spool := c.later.spool
	spilling := &c.set.spilling
	c.later.spool = nil
	c.later.spilled = 0
	// Freeing a large file takes a while.
	go func() {
		spool.Close()
		spilling.Add(-1)
	}()
}

// refill moves the oldest chunk that was put aside to the buffer.
func (c *Conn) refill() error {
	a := &c.later
	var next *chunk
	if a.spool == nil {
		next = a.memory.pop()
	} else {
		c.peer.Detach()
		next = newInputChunk(resp.ChunkSize)
		var err error
		next.data, err = a.spool.Next(next.data)
		if err != nil {
			return err
		}
		a.spilled -= int64(len(next.data))
		if a.spilled == 0 {
			c.closeSpool()
		}
	}
	c.keepInput(next.data)
	next.release()
	a.refused = a.refused && !a.isEmpty()
	return nil
}

// loseInput closes a client whose requests cannot be read back. None of them has run or been answered.
func (c *Conn) loseInput(err error) {
	c.set.logger.Warn("closing a client whose waiting requests cannot be read", "id", c.ID, "address", c.Address, "error", err)
	c.session.Attend(c.abort)
	c.dropInput()
}

func (c *Conn) dropAside() {
	c.later.memory.releaseAll()
	if c.later.spool != nil {
		c.closeSpool()
	}
}
