package protocol

import "time"

// term is the state of a node that acts as the primary of an epoch.
type term struct {
	epoch uint64
	// leads says that the gathering is over. start is where the log ended then.
	leads bool
	start int64
	// stuckSince is since when writes have waited for what only this node lacks, be it etcd or its own data, or zero.
	stuckSince Instant
	replicas   map[ID]*replica
}

// replica is another member, as the primary sees it within one epoch.
type replica struct {
	// fenced says that it has reported so. offset is the longest that its log has been since.
	fenced bool
	offset int64
	// confirmed is when the latest heartbeat that it has confirmed was sent.
	confirmed Instant

	// acked is -1 until it has been fed. It has owed the log up to owed since owedSince, and took lag to pay the debt before.
	acked, owed int64
	owedSince   Instant
	lag         time.Duration

	// joins says that it is not in the set, and is waited for all the same. proposed says that a swap may yet put it there.
	joins, proposed bool
}

func (t *term) replicaOf(id ID) *replica {
	if t.replicas[id] == nil {
		t.replicas[id] = &replica{acked: -1}
	}
	return t.replicas[id]
}

// hear takes a report of the term's own epoch.
func (t *term) hear(report *Report) {
	c := t.replicaOf(report.From.ID)
	c.confirmed = max(c.confirmed, report.Confirms)
	if report.Fenced {
		c.fenced = true
		c.offset = max(c.offset, report.Offset)
	}
}

// noteVersion says that no earlier proposal can land any more.
func (t *term) noteVersion() {
	for _, c := range t.replicas {
		c.proposed = false
	}
}

// isLonger reports whether the member may have more than a log that ends at end. One that has been fed has the start of that log.
func (c *replica) isLonger(end int64) bool { return c.acked < 0 && c.offset > end }

// track follows how far behind the end of the log the member is.
func (c *replica) track(acked, end int64, now Instant) {
	c.acked = acked
	if c.owedSince == 0 || acked >= c.owed {
		c.lag = now - c.owedSince
		c.owed = end
		c.owedSince = now
	}
	if acked >= end {
		c.lag = 0
	}
}
