package offload

import (
	"bytes"
	"context"
	"slices"

	"github.com/cairn/cairn/engine/value"
)

// maxValues bounds the memory of values that no key has yet.
const maxValues = 4

// Values are the jobs that make a long write's value. The engine lock guards them.
type Values struct{ open []*Value }

// Value is the job of making one value from clones of others.
type Value struct {
	all     *Values
	derive  func() (value.Value, bool)
	sources []source
	objects map[value.Object]bool // of the sources
	limits  value.Limits
	// spoiled says that a source's Object has been edited.
	spoiled bool

	// These belong to Run until it has returned.
	result value.Value
	made   bool
}

// source is a key as the job saw it. Its Object is only compared.
type source struct {
	name []byte
	value.Value
}

// HasRoom reports whether another job may be added.
func (all *Values) HasRoom() bool { return len(all.open) < maxValues }

// Any is the quick test before Spoil.
func (all *Values) Any() bool { return len(all.open) > 0 }

// Add returns a job that calls derive, which reports false if it cannot make the value.
func (all *Values) Add(limits *value.Limits, derive func() (value.Value, bool)) *Value {
	job := &Value{all: all, derive: derive, objects: map[value.Object]bool{}, limits: *limits}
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
	job.sources = append(job.sources, source{bytes.Clone(name), seen})
}

// Run implements Job.
func (job *Value) Run(context.Context) { job.result, job.made = job.derive() }

// Discard implements Job.
func (job *Value) Discard() {
	job.all.open = slices.DeleteFunc(job.all.open, func(other *Value) bool { return other == job })
}

// Take returns the value, if the handler would make the same one from the keys and the limits as they are now.
func (job *Value) Take(limits *value.Limits, find func(name []byte) value.Value) (value.Value, bool) {
	wasReplaced := func(s source) bool {
		now := find(s.name)
		return now.Kind != s.Kind || now.Object != s.Object || !bytes.Equal(now.Packed, s.Packed)
	}
	if !job.made || job.spoiled || job.limits != *limits || slices.ContainsFunc(job.sources, wasReplaced) {
		return value.Value{}, false
	}
	return job.result, true
}
