package offload

import (
	"container/list"
	"slices"
	"time"
)

// A value is of no use once a source has changed, so a job holds its sources: their writers wait, and
// all other clients go on. The requests that wait stand in one line, and two rules keep any from starving:
//
//  1. A write waits while a job holds a key that it writes.
//  2. A job starts only if there is room for it, and no request stands ahead of its own.
//
// So once a request is first in line, the jobs can only become fewer. Nor can they wait for each other in
// a circle: a job has begun under the first rule, and so does not write the sources of an earlier one.

const (
	// maxValues bounds the memory of values that no key has yet.
	maxValues = 4
	// patience is how long a client may take to come back for its turn, or for its value. One
	// that does not read its replies may never come, and loses its place, or its hold and in need its value.
	patience = 200 * time.Millisecond
)

// Place is where a request stands in the line. The zero Place is outside it.
type Place struct {
	inLine *list.Element
	seenAt time.Duration
}

// Wait puts a request at the end of the line, unless it has a place. It must come again within patience.
func (all *Values) Wait(p *Place) {
	p.seenAt = all.uptime()
	if p.inLine == nil {
		p.inLine = all.line.PushBack(p)
	}
}

// Leave takes a request out of the line, if it is in it.
func (all *Values) Leave(p *Place) {
	if p.inLine == nil {
		return
	}
	wasFirst := all.line.Front() == p.inLine
	all.line.Remove(p.inLine)
	p.inLine = nil
	if wasFirst {
		all.wake()
	}
}

// MayStart applies the second rule.
func (all *Values) MayStart(p *Place) bool {
	for first := all.line.Front(); first != p.inLine; first = all.line.Front() {
		ahead := first.Value.(*Place) //nolint:forcetypeassert // the line holds nothing else
		if !all.isOverdue(ahead.seenAt) {
			return false
		}
		all.Leave(ahead)
	}
	if len(all.open) == maxValues {
		all.open = slices.DeleteFunc(all.open, (*Value).giveUpIfOverdue)
	}
	return len(all.open) < maxValues
}

func (job *Value) giveUpIfOverdue() bool {
	if job.holds() {
		return false
	}
	job.spoiled = true
	job.draft = Draft{}
	job.derive = nil
	return true
}

// Holds applies the first rule. own, which may be nil, is the job of the request that asks.
func (all *Values) Holds(own Job, db int, name []byte) bool {
	for _, job := range all.open {
		if _, isSource := job.sources[string(name)]; isSource && job.db == db && job != own && job.holds() {
			return true
		}
	}
	return false
}

// HoldsUnnamed reports whether a request must wait that may write keys without naming them. Few
// do write a source, so they are held only by a job that has had to be done again.
func (all *Values) HoldsUnnamed() bool {
	for _, job := range all.open {
		if job.IsRepeated && len(job.sources) > 0 && job.holds() {
			return true
		}
	}
	return false
}

func (job *Value) holds() bool {
	endedAt := job.endedAt.Load()
	return endedAt == 0 || !job.all.isOverdue(time.Duration(endedAt))
}

func (all *Values) isOverdue(since time.Duration) bool { return all.uptime()-since > patience }
