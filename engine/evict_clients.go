package engine

import (
	"cmp"
	"slices"
)

const (
	// minClientsLimit keeps a mistaken maxmemory-clients from locking everyone out, as in Redis.
	minClientsLimit = 128 << 10
	// nameOverhead is about what the tables spend on a watched key, a channel or a prefix, besides its name.
	nameOverhead = 64
)

func sizeOfName(name string) int64 { return int64(len(name)) + nameOverhead }

// Memory is what the server holds for the client: its buffers, its transaction, and the names that it listens to.
func (client *Client) Memory() int64 {
	in, out := client.Buffered()
	size := ClientSize + in + out + int64(client.transaction.bytes)
	size += client.transaction.watchBytes + client.channelBytes + client.Tracking.prefixBytes
	if client.wait != nil {
		size += client.wait.bytes
	}
	return size
}

// clientsLimit is maxmemory-clients in bytes, or 0 for no limit.
func (e *Engine) clientsLimit() int64 {
	limit := e.settings.MaxClientMemory.Of(e.settings.MaxMemory)
	if limit == 0 {
		return 0
	}
	return max(limit, minClientsLimit)
}

func (client *Client) charge(size int64) {
	client.engine.chargedToClients += size - client.charged
	client.charged = size
}

// recharge brings the client's part of the sum up to date. The links of replication have limits of their own.
func (client *Client) recharge() {
	if client.engine.clients[client.ID] != client || client.replica != nil || client.follows {
		client.charge(0)
	} else {
		client.charge(client.Memory())
	}
}

// checkSharedLimit follows whatever may have made the client larger.
func (client *Client) checkSharedLimit() {
	e := client.engine
	client.recharge()
	if e.chargedToClients >= e.clientsLimit() {
		e.evictClients()
	}
}

// evictClients closes the largest clients until all are within maxmemory-clients.
func (e *Engine) evictClients() {
	limit := e.clientsLimit()
	if limit == 0 {
		return
	}
	// Output drains without the lock, so the charges may be too high by now.
	var candidates []*Client
	for _, client := range e.clients {
		client.recharge()
		running := client == e.current || e.script != nil && client == e.script.call.Client
		if client.charged > 0 && !client.NoEvict && !running {
			candidates = append(candidates, client)
		}
	}
	if e.chargedToClients < limit {
		return
	}
	slices.SortFunc(candidates, func(a, b *Client) int { return cmp.Compare(b.charged, a.charged) })
	for _, client := range candidates {
		if e.chargedToClients < limit {
			return
		}
		client.overrun(&e.stats.EvictedClients, "maxmemory-clients")
		// The hold of the lock may have ended already, so the driver is told directly.
		client.peer.Wake()
	}
}
