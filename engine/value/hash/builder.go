package hash

import (
	"math"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/dict"
	"github.com/cairn/cairn/engine/value/keyed"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/zset"
)

// Builder makes a hash from all of its fields. It can be reused.
type Builder struct {
	limits  *value.Limits
	entries keyed.Builder
	index   zset.Builder
	timed   bool
	last    int64 // the last field's deadline, where none counts as the latest
	inOrder bool
}

// Reset starts a new hash of about sizeHint fields, or zero if that is unknown.
func (b *Builder) Reset(limits *value.Limits, sizeHint int) {
	b.limits, b.timed, b.last, b.inOrder = limits, false, 0, true
	b.entries.Reset(value.HashListpack, dict.Pairs)
	if int64(sizeHint) > limits.HashEntries {
		b.AtLeast(value.HashHashtable)
	}
}

// AtLeast rules out the encodings more compact than kind.
func (b *Builder) AtLeast(kind value.Kind) { b.entries.Kind = max(b.entries.Kind, kind) }

// Add copies a field, whose deadline is value.NoDeadline or from 1 to
// MaxDeadline. Value reports a repeated field.
func (b *Builder) Add(field, val pack.Element, deadline int64) {
	if int64(b.entries.Len()) >= b.limits.HashEntries || tooLong(field, val, b.limits) {
		b.AtLeast(value.HashHashtable)
	}
	b.entries.Add(field, val)
	if deadline == value.NoDeadline {
		b.last = math.MaxInt64
		return
	}
	if !b.timed {
		b.timed = true
		b.AtLeast(value.HashListpackEx)
		b.index.Reset(&indexLimits, 0)
	}
	b.index.Add(field, float64(deadline))
	b.inOrder, b.last = b.inOrder && b.last <= deadline, deadline
}

// Value returns the hash, or false if a field was added twice. If it is
// packed, it is valid until the next Reset.
func (b *Builder) Value() (value.Value, bool) {
	v, ok := b.entries.Value()
	if !ok || !b.timed {
		return v, ok
	}
	h := Of(&v)
	t := h.wrap()
	t.index, _ = b.index.Value() // The fields are known to be distinct.
	if t.index.Object == nil {
		t.index = t.index.Clone()
	}
	t.findNext()
	if h.Kind == value.HashListpackEx && !b.inOrder {
		for field := range t.deadlines().Backward {
			h.entries().Move(field, 0)
		}
	}
	return value.Value{Kind: v.Kind, Object: t}, true
}
