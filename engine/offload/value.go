package offload

import (
	"bytes"
	"container/list"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/engine/journal"
	"github.com/cairn/cairn/engine/value"
)

// Values are the jobs that make a long write's value, and the line of requests that wait for them. The engine lock guards them.
type Values struct {
	open   []*Value
	line   list.List // of *Place
	uptime func() time.Duration
	wake   func()
}

// NewValues returns no jobs. wake must have the requests in the line run again.
func NewValues(uptime func() time.Duration, wake func()) Values {
	return Values{uptime: uptime, wake: wake}
}

// Draft is what a long write makes outside the lock. The handler takes from it what it has put in.
type Draft struct {
	Value value.Value
	// Number is what else the handler needs, such as a deadline or an index.
	Number int64
	// Err is the reply, if there is no value.
	Err error
	journal.Effect
}

// Value is the job of making one value from clones of others.
type Value struct {
	// IsRepeated says that an earlier job of the request was in vain.
	IsRepeated bool

	all    *Values
	derive func(*Draft) bool
	db     int
	// sources are the keys as the job saw them. Their Objects are only compared.
	sources map[string]value.Value
	objects map[value.Object]bool // of the sources
	limits  value.Limits
	// spoiled says that a source's Object has been edited.
	spoiled bool
	// endedAt is the uptime at which Run returned, or 0.
	endedAt atomic.Int64

	// These belong to Run until it has returned.
	draft Draft
	made  bool
}

// Any is the quick test before Spoil and Holds.
func (all *Values) Any() bool { return len(all.open) > 0 }

// Add returns a job that calls derive, which reports false if it cannot make the value.
func (all *Values) Add(db int, limits *value.Limits, effect journal.Effect, derive func(*Draft) bool) *Value {
	job := &Value{
		all: all, derive: derive, db: db, limits: *limits, draft: Draft{Effect: effect},
		sources: map[string]value.Value{}, objects: map[value.Object]bool{},
	}
	all.open = append(all.open, job)
	return job
}

// Spoil notes that an object is about to change.
func (all *Values) Spoil(object value.Object) {
	for _, job := range all.open {
		job.spoiled = job.spoiled || job.objects[object]
	}
}

// DependOn notes a key whose value derive has a clone of.
func (job *Value) DependOn(name []byte, seen value.Value) {
	seen.Packed = bytes.Clone(seen.Packed)
	job.objects[seen.Object] = seen.Object != nil
	job.sources[string(name)] = seen
}

// Run implements Job.
func (job *Value) Run(context.Context) {
	job.made = job.derive(&job.draft)
	job.endedAt.Store(int64(job.all.uptime()))
}

// Discard implements Job.
func (job *Value) Discard() {
	all := job.all
	all.open = slices.DeleteFunc(all.open, func(other *Value) bool { return other == job })
	if all.line.Len() > 0 {
		all.wake()
	}
}

// IsStale reports whether the handler might make something else, from the keys and the limits as they are now.
func (job *Value) IsStale(limits *value.Limits, j *journal.Journal, find func(name []byte) value.Value) bool {
	for name, seen := range job.sources {
		if now := find([]byte(name)); now.Kind != seen.Kind || now.Object != seen.Object || !bytes.Equal(now.Packed, seen.Packed) {
			return true
		}
	}
	return job.spoiled || job.limits != *limits || !j.Accepts(&job.draft.Effect)
}

// Draft is nil if derive has left the work to the handler.
func (job *Value) Draft() *Draft {
	if !job.made {
		return nil
	}
	return &job.draft
}
