package cluster

import (
	"context"
	"time"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/tools/process"
)

const (
	watchInterval = 50 * time.Millisecond
	// ledgerTail is where the newest entries begin, which are those that a failover might take back.
	ledgerTail = "-32"
)

// stayAt keeps a connection to an address until ctx ends, and makes a new one whenever use returns.
func stayAt(ctx context.Context, addr string, timeout time.Duration, use func(*conn)) {
	for ; ctx.Err() == nil; sleep(ctx, watchInterval) {
		if server, err := dial(ctx, addr, timeout); err == nil {
			use(server)
			server.close()
		}
	}
}

// followGuide keeps up with whom a machine names as the primary.
func (c *crowd) followGuide(ctx context.Context, m *machine, guide string, timeout time.Duration) {
	stayAt(ctx, guide, timeout, func(server *conn) {
		for ; ctx.Err() == nil; sleep(ctx, watchInterval) {
			primary, err := server.namedPrimary(c.machines)
			c.named[m.index].Store(primary)
			if err != nil {
				return
			}
		}
	})
}

// readLedger notes what a machine shows to readers, whatever its role.
func (c *crowd) readLedger(ctx context.Context, m *machine) {
	stayAt(ctx, m.private.addr(), process.Patience, func(server *conn) {
		for ; ctx.Err() == nil; sleep(ctx, watchInterval) {
			reply, err := server.Must("LRANGE", ledgerKey, ledgerTail, "-1")
			if err != nil {
				return
			}
			c.ledger.saw("a read at "+m.name, texts(reply)...)
			c.sightings.Add(1)
		}
	})
}

// subscribe notes what a machine shows to subscribers.
func (c *crowd) subscribe(ctx context.Context, m *machine) {
	stayAt(ctx, m.private.addr(), process.Patience, func(server *conn) {
		for reply, err := server.Must("SUBSCRIBE", ledgerKey); err == nil; reply, err = server.Receive() {
			if parts := texts(reply); len(parts) == 3 && parts[0] == "message" {
				c.ledger.saw("a subscriber at "+m.name, parts[2])
				c.sightings.Add(1)
			}
		}
	})
}

func texts(reply resp.Reply) []string {
	items := make([]string, len(reply.Items))
	for i, item := range reply.Items {
		items[i] = string(item.Text)
	}
	return items
}
