package memory

import (
	"sync/atomic"

	"github.com/cairn/cairn/engine/config"
)

const (
	// nameOverhead is about what the tables spend on a watched key, a channel or a prefix, besides its name.
	nameOverhead = 64
	// FreeInput is the input of all clients for which no key is evicted.
	FreeInput = 4 << 20
	// Past input takes at most one part in mostRecentPart of maxmemory, and fades by one part in fadingPart each tick.
	mostRecentPart = 6
	fadingPart     = 16
	// Buffers that are pooled really stay, so they may take mostPooledPercent.
	mostPooledPercent = 75
)

// SizeOfName is what a client is charged for a key that it watches, or a channel or a prefix that it listens to.
func SizeOfName(name string) int64 { return int64(len(name)) + nameOverhead }

// Clients is the clients' part of the account. Drivers fill and empty
// buffers without the engine lock, so the sums of those are atomic.
type Clients struct {
	Input, Output atomic.Int64
	// Pooled is the part of Input whose buffers will be kept for another use.
	Pooled atomic.Int64
	// Aside is the input that waits behind other requests or a pile. No key is evicted for it.
	Aside atomic.Int64
	// Sessions is the clients themselves, their transactions, and the names that they listen to.
	Sessions int64
	// Pinned is the old values that lazy replies keep alive, as of the last tick.
	Pinned int64
	// CountedOutput is the output that keys have to make room for, as of the last tick.
	CountedOutput int64

	// recentInput is the highest input of late. Its buffers wait to be used again, so keys must not take their place.
	recentInput int64
	// crowding is what else keys make room for while the input is high, as of the last tick.
	crowding int64
}

// Total is the part of Account.Used that is held for clients.
func (c *Clients) Total() int64 { return c.Sessions + c.heldInput() + c.Aside.Load() + c.Piles() }

// Piles is the output that has not been read, with what it keeps alive.
func (c *Clients) Piles() int64 { return c.Output.Load() + c.Pinned }

func (c *Clients) heldInput() int64 { return max(c.Input.Load(), c.recentInput) }

// counted is the part that is held against maxmemory. Most output is not: it soon goes
// out, or else its client waits or is closed.
func (c *Clients) counted() int64 {
	return c.Sessions + max(c.heldInput()-FreeInput, 0) + c.crowding + c.CountedOutput
}

// NoteInput remembers the input as it is now, where keys can be evicted for it.
func (a *Account) NoteInput() {
	c := &a.Clients
	settings := a.settings.Get()
	if input := c.Input.Load(); input > c.recentInput && settings.MaxMemoryPolicy != config.NoEviction {
		pooled := min(c.Pooled.Load(), settings.MaxMemory/100*mostPooledPercent)
		c.recentInput = max(c.recentInput, pooled, min(input, settings.MaxMemory/mostRecentPart))
	}
}

// FadeInput forgets a little of past input. It is part of a tick.
func (a *Account) FadeInput() {
	c := &a.Clients
	c.recentInput = c.recentInput * (fadingPart - 1) / fadingPart
	// Long requests swell the log's buffers, and then the bound has no room left for those or for free input.
	c.crowding = min(max(c.recentInput-FreeInput, 0), FreeInput+a.Charged(ForLog))
}
