package streams

import (
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/blocking"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/stream"
)

func (r *reading) parseGroupPosition(arg []byte, k *engine.Key) (stream.ID, error) {
	switch {
	case stream.Of(&k.Value).Group(r.group) == nil:
		return stream.ID{}, errNoKeyOrGroup(k.Name, r.group, " in XREADGROUP with GROUP option")
	case is(arg, '>'):
		return stream.MaxID, nil
	case is(arg, '$') || is(arg, '+'):
		return stream.ID{}, spec.Errorf("ERR The %s ID is meaningless in the context of XREADGROUP: you want to read the history of this "+
			"consumer by specifying a proper ID, or use the > ID to get new messages. The %[1]s ID would just return an empty result set.", arg)
	}
	return parseID(arg)
}

func xreadgroup(c *engine.Call) error {
	r := reading{asGroup: true}
	if err := r.parse(c); err != nil {
		return err
	}
	sources, err := r.findSources(c, make([]source, 0, 2))
	if err != nil {
		return err
	}
	for i := range sources {
		r.budget.spendOn(&sources[i], func() { r.serve(c, &sources[i]) })
	}
	if r.reply(c, sources) {
		return nil
	}
	for i := range sources {
		if r.claims {
			r.awaitClaim(c, &sources[i])
		}
	}
	demand := onlyNewEntries
	if r.claims {
		demand = blocking.Demand{0, uint64(r.minIdleMs)}
	}
	return c.BlockFor(len(r.keys), r.timeout, func(i int) blocking.Interest {
		return blocking.Interest{Key: r.keys[i], Type: value.None, Topic: string(r.group), Demand: demand}
	})
}

// onlyNewEntries is more than any reader with CLAIM demands, which is its idle time.
var onlyNewEntries = blocking.Demand{1, 0}

// wakeGroup follows a change to a group's position or existence.
func wakeGroup(c *engine.Call, k *engine.Key, group []byte) {
	c.WakeTopic(k, group, blocking.Demand{math.MaxUint64})
}

// wakeClaimers follows a change that may let a pending entry be claimed sooner.
func wakeClaimers(c *engine.Call, k *engine.Key, group []byte) { c.WakeTopic(k, group, onlyNewEntries) }

func (r *reading) serve(c *engine.Call, from *source) {
	d := beginDelivery(c, from.key, r.group, r.consumer)
	from.stream = d.stream
	if from.after != stream.MaxID {
		r.serveAgain(&d, from)
	} else {
		from.withHistory = r.claims
		if r.claims {
			r.serveIdle(&d, from)
		}
		r.serveNew(&d, from)
		from.shown = from.len() > 0
	}
	d.end()
}

func (r *reading) serveNew(d *delivery, from *source) {
	g := d.group
	from.setRange(stream.After(g.LastID, r.budget.most(r.limit-from.len())))
	r.budget.fit(&from.batch)
	if from.span.Limit == 0 {
		return
	}
	firstID := d.stream.FirstID()
	d.stream.Each(from.span, func(e stream.Entry) bool {
		g.Advance(e.ID, firstID)
		if !r.noAck {
			d.give(e.ID, d.c.Now, 1)
		}
		return true
	})
	d.moved = true
}

// serveIdle takes over the pending entries that have waited long enough.
func (r *reading) serveIdle(d *delivery, from *source) {
	now := d.c.Now
	for id, p := range d.group.Queue {
		if from.len() == r.limit || r.budget.isSpent() || !p.IdleFor(r.minIdleMs, now) {
			break
		}
		if idle := (pick{id, max(now-p.DeliveredMs, 0), p.Deliveries}); from.pick(idle) {
			r.budget.payForPick(&from.batch, idle)
		}
	}
	for _, p := range from.picked {
		d.give(p.id, now, oneMore(p.deliveries))
	}
}

// serveAgain delivers the consumer's own pending entries once more.
func (r *reading) serveAgain(d *delivery, from *source) {
	c, changed := d.c, false
	first, _ := from.after.Next()
	d.group.EachPending(d.consumer, first, func(id stream.ID, p stream.Pending) bool {
		if r.budget.isSpent() {
			return false
		}
		again := pick{id: id, deliveries: p.Deliveries}
		from.picked = append(from.picked, again)
		r.budget.payForPick(&from.batch, again)
		return from.len() < r.limit
	})
	for _, p := range from.picked {
		if e, found := d.stream.Find(p.id); found {
			from.size = from.size + e.Size()
			changed = true
			d.group.Assign(p.id, d.consumer, c.Now, oneMore(p.deliveries))
		}
	}
	// An empty list says that there are no more.
	from.shown = from.len() > 0 || !r.budget.isSpent()
	// As XCLAIM it would make the consumer active, which this read does not. Its outcome depends only on the data.
	if changed {
		d.changed = true
		c.CountChanges(-1) // rdb_changes_since_last_save leaves this read out, in Redis too.
		c.LogAs(word(c, "XREADGROUP"), word(c, "GROUP"), r.group, r.consumer, word(c, "COUNT"), c.IntArg(int64(from.len())),
			word(c, "STREAMS"), from.key.Name, idArg(c, from.after))
	}
}

// awaitClaim has the command run again when a pending entry will have waited long enough.
func (r *reading) awaitClaim(c *engine.Call, from *source) {
	for id, p := range from.stream.Group(r.group).Queue {
		if from.stream.Has(id) {
			c.RetryAt(from.key.Name, p.DeliveredMs+min(r.minIdleMs, math.MaxInt64-max(p.DeliveredMs, 0)))
			return
		}
	}
}

func oneMore(deliveries int64) int64 { return min(deliveries, math.MaxInt64-1) + 1 }
