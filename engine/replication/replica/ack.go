package replica

import (
	"strconv"
	"sync"

	"github.com/cairn/cairn/aof/bell"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
)

// acknowledger commits what has been applied, and tells the primary how much that is.
// The two have a goroutine each, so that a stalled disk does not cost the link.
//
// A primary counts any replica that has acknowledged lately as good, whatever the
// offset. So a replica that cannot log acknowledges nothing, and only sends signOfLife.
type acknowledger struct {
	engine        *engine.Engine
	toCommit, due bell.Bell
	// member is nil unless the primary is that of a group, whose writes wait for each acknowledgement.
	member *connection

	mu sync.Mutex
	// withheld says that the last heartbeat had no acknowledgement. The next commit then makes
	// up for it, so that a disk which is slow but moves is heard from after every write.
	withheld      bool
	applied, safe applied
	// syncing is an earlier value of safe, which becomes synced when the log has got there.
	syncing applied
	synced  int64
}

// signOfLife is an empty request. It keeps a Cairn primary from dropping the link. Redis and
// Valkey ignore it, whereas they would take an empty line for an acknowledgement.
const signOfLife = "*0\r\n"

// acknowledge starts with an acknowledgement, which a primary that marked the end of its file waits for.
func (c *connection) acknowledge(start applied) *acknowledger {
	a := &acknowledger{engine: c.link.engine, toCommit: bell.New(), due: bell.New(), applied: start}
	a.safe.asked = -1
	if c.link.route != nil {
		a.member = c
	}
	a.toCommit.Ring()
	c.beat(c.ctx, a.due, a.message)
	// A stalled disk must not keep the link from being reported down, so close does not wait for this one.
	go func() {
		for {
			select {
			case <-a.toCommit:
				a.commit()
			case <-c.ctx.Done():
				return
			}
		}
	}()
	return a
}

func (a *acknowledger) note(now applied) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now != a.applied {
		a.applied = now
		a.toCommit.Ring()
	}
}

func (a *acknowledger) commit() {
	a.mu.Lock()
	applied := a.applied
	a.mu.Unlock()
	if a.member != nil {
		a.syncAndSend(applied)
		return
	}
	if !a.engine.Journal.Commit(applied.data) {
		return
	}
	a.mu.Lock()
	if applied.asked != a.safe.asked || a.withheld {
		a.due.Ring()
	}
	a.safe = applied
	a.mu.Unlock()
	a.engine.Journal.Commit(applied.seq)
}

// syncAndSend cannot wait for a commit, which needs this very acknowledgement.
func (a *acknowledger) syncAndSend(applied applied) {
	if !a.engine.Journal.Sync(applied.data) {
		return
	}
	a.mu.Lock()
	a.safe = applied
	a.mu.Unlock()
	_ = a.member.send(resp.AppendRequest(nil, "REPLCONF", "ACK", strconv.FormatInt(applied.offset, 10))) // the reader finds a failure
}

func (a *acknowledger) message() []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	health := a.engine.Health()
	a.withheld = !health.KeepsUp()
	if a.withheld {
		return []byte(signOfLife)
	}
	switch synced := a.engine.Journal.Log().Synced(); {
	case a.safe.data <= synced:
		a.synced = a.safe.offset
		a.syncing = a.safe
	case a.syncing.data <= synced:
		a.synced = a.syncing.offset
		a.syncing = a.safe
	}
	request := []string{"REPLCONF", "ACK", strconv.FormatInt(a.safe.offset, 10)}
	if a.engine.Config().AppendOnly {
		request = append(request, "FACK", strconv.FormatInt(a.synced, 10))
	}
	return resp.AppendRequest(nil, request...)
}
