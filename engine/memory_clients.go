package engine

import (
	"sync/atomic"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/resp"
)

const (
	// nameOverhead is about what the tables spend on a watched key, a channel or a prefix, besides its name.
	nameOverhead = 64
	// freeInput is the input of all clients for which no key is evicted.
	freeInput = 4 << 20
	// Past input takes at most one part in mostRecentPart of maxmemory, and fades by one part in fadingPart each tick.
	mostRecentPart = 6
	fadingPart     = 16
	// Buffers that are pooled really stay, so they may take mostPooledPercent.
	mostPooledPercent = 75
)

// clientAccount is the clients' part of the account. Drivers fill and empty
// buffers without the engine lock, so the sums of those are atomic.
type clientAccount struct {
	input, output atomic.Int64
	// pooled is the part of input whose buffers will be kept for another use.
	pooled atomic.Int64
	// aside is the input that waits behind other requests or a pile. No key is evicted for it.
	aside atomic.Int64
	// spilling counts the clients that have such input in scratch files.
	spilling atomic.Int32
	uploads  uploads
	// sessions is the clients themselves, their transactions, and the names that they listen to.
	sessions int64
	// pinned is the old values that streams keep alive, as of the last tick.
	pinned int64
	// countedOutput is the output that keys have to make room for, as of the last tick.
	countedOutput int64
	// recentInput is the highest input of late. Its buffers wait to be used again, so keys must not take their place.
	recentInput int64
	// crowding is what else keys make room for while the input is high, as of the last tick.
	crowding int64
	// behind has the clients that have a pile.
	behind map[*Client]struct{}
	// shedAt is the size of the piles at which to look for one to close, without waiting for the tick.
	shedAt int64
}

// clientCharge is one client's part of the account. The engine lock guards what is not atomic.
type clientCharge struct {
	input, pooled, aside, output share
	// waiting and unsent publish the lengths of the buffers.
	waiting, unsent atomic.Int64
	session, pinned int64
	// behindSince is when the client's pile began, in Unix milliseconds, or 0 if it has none.
	behindSince int64
}

// share is what a client's buffers add to a sum.
type share struct{ atomic.Int64 }

// set leaves small buffers out, so that ordinary requests cost no atomic write.
func (s *share) set(sum *atomic.Int64, size int64) {
	if size < smallChunk {
		size = 0
	}
	if before := s.Load(); size != before {
		s.Store(size)
		sum.Add(size - before)
	}
}

func (client *Client) publishInput() {
	c := &client.charge
	waiting := client.inputInMemory()
	if waiting == 0 && c.waiting.Load() == 0 {
		return
	}
	c.waiting.Store(waiting)
	var buffer int64
	if client.input != nil {
		buffer = int64(cap(client.input.data))
	}
	aside := client.later.memory.bytes
	if client.pile.held {
		aside += buffer
		buffer = 0
	}
	c.input.set(&client.engine.clientAccount.input, buffer)
	if buffer > maxPooledInput {
		buffer = 0
	}
	c.pooled.set(&client.engine.clientAccount.pooled, buffer)
	c.aside.set(&client.engine.clientAccount.aside, aside)
}

func (client *Client) publishOutput() {
	client.charge.unsent.Store(client.queue.bytes)
	client.charge.output.set(&client.engine.clientAccount.output, client.queue.bytes+client.streams.buffers)
}

func sizeOfName(name string) int64 { return int64(len(name)) + nameOverhead }

func (client *Client) sessionMemory() int64 {
	size := ClientSize + int64(client.transaction.bytes)
	size += client.transaction.watchBytes + client.channelBytes + client.Tracking.prefixBytes
	if client.wait != nil {
		size += client.wait.bytes
	}
	return size
}

// chargeSession brings the client's part of the sum up to date.
func (client *Client) chargeSession() {
	var size int64
	if !client.ending {
		size = client.sessionMemory()
	}
	client.engine.clientAccount.sessions += size - client.charge.session
	client.charge.session = size
}

// Buffered is the bytes of requests that wait to run, and of replies that wait to be sent.
func (client *Client) Buffered() (in, out int64) {
	c := &client.charge
	return c.waiting.Load(), c.unsent.Load() + c.pinned + client.sealed.bytes + int64(len(client.out.Buf))
}

// Memory is what the server holds for the client: its buffers, its transaction, and the names that it listens to.
func (client *Client) Memory() int64 {
	c := &client.charge
	in, out := client.Buffered()
	return client.sessionMemory() + max(in, c.input.Load()+c.aside.Load()) + max(out, c.output.Load()+c.pinned)
}

// ClientMemory is the part of UsedMemory that is held for clients.
func (e *Engine) ClientMemory() int64 {
	a := &e.clientAccount
	return a.sessions + a.heldInput() + a.aside.Load() + a.piles()
}

func (a *clientAccount) heldInput() int64 { return max(a.input.Load(), a.recentInput) }

// noteInput remembers the input as it is now, where keys can be evicted for it.
func (e *Engine) noteInput() {
	a := &e.clientAccount
	if input := a.input.Load(); input > a.recentInput && e.settings.MaxMemoryPolicy != config.NoEviction {
		pooled := min(a.pooled.Load(), e.settings.MaxMemory/100*mostPooledPercent)
		a.recentInput = max(a.recentInput, pooled, min(input, e.settings.MaxMemory/mostRecentPart))
	}
}

// makeRoomForInput evicts while a long request comes in. Many can begin before any command runs.
func (e *Engine) makeRoomForInput(client *Client) {
	if e.settings.MaxMemory > 0 && cap(client.input.data) > resp.ChunkSize {
		e.makeRoom()
	}
}

func (a *clientAccount) piles() int64 { return a.output.Load() + a.pinned }

// counted is the part that is held against maxmemory. Most output is not: it soon goes
// out, or else its client waits or is closed.
func (a *clientAccount) counted() int64 {
	return a.sessions + max(a.heldInput()-freeInput, 0) + a.crowding + a.countedOutput
}

// notePile follows whatever may have added to the client's pile. Its driver calls it under the lock.
func (client *Client) notePile() {
	e := client.engine
	a := &client.engine.clientAccount
	client.pile.replicates = client.replica != nil
	if client.pile.replicates || client.killed {
		return
	}
	if client.charge.behindSince == 0 {
		if a.behind == nil {
			a.behind = map[*Client]struct{}{}
		}
		a.behind[client] = struct{}{}
		client.charge.behindSince = e.now
		client.pile.idleTicks.Store(0)
	}
	client.pile.limited = client.mayOutgrowShare()
	client.pile.cramped = a.piles() > e.roomForPiles()/crampedPart
	if a.piles() > a.shedAt {
		e.shedPiles()
	}
}

// forgetPile takes the client off the list of those that are behind.
func (client *Client) forgetPile() {
	if client.charge.behindSince != 0 {
		delete(client.engine.clientAccount.behind, client)
		client.charge.behindSince = 0
		client.charge.pinned = 0
	}
}

// tendClientMemory is the clients' part of a tick. It looks only at those that have a pile.
func (e *Engine) tendClientMemory() {
	a := &e.clientAccount
	a.recentInput = a.recentInput * (fadingPart - 1) / fadingPart
	// Long requests swell the log's buffers, and then the bound has no room left for those or for free input.
	a.crowding = min(max(a.recentInput-freeInput, 0), freeInput+e.Charged(ForLog))
	var kept keyspace.Kept
	for client := range a.behind {
		if client.charge.unsent.Load() <= leastShare && len(client.streams.list) == 0 {
			client.forgetPile()
		} else {
			client.measurePile(&kept)
		}
	}
	a.pinned = kept.Bytes()
	if e.ClientMemory() >= e.clientsLimit() {
		e.evictClients()
	}
	e.shedPiles()

	var lasting int64
	for client := range a.behind {
		if e.now-client.charge.behindSince >= pileGrace {
			lasting += client.countedOutput()
		}
	}
	a.countedOutput = max(lasting-e.pileAllowance(), 0)
}

// measurePile notes whether the client reads, and adds what its streams keep alive to all.
func (client *Client) measurePile(all *keyspace.Kept) {
	var own keyspace.Kept
	stalled := client.pile.idleTicks.Add(1) >= stalledTicks
	for _, s := range client.streams.list {
		for _, pin := range s.pins {
			all.Add(pin)
			if stalled {
				// One that reads is not charged: a short reply may keep a large value for a moment.
				own.Add(pin)
			}
		}
	}
	// The charge lags by a tick, in which a short reply is produced and lets go.
	client.charge.pinned = min(own.Bytes(), client.pile.pinned.Swap(own.Bytes()))
	if stalled {
		// Its driver reads on, produces its streams ahead, and checks its limits.
		client.wake()
	}
}
