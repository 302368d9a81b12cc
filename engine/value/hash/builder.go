package hash

import (
	"slices"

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
	// timedFields are the fields that have deadlines, as they came.
	timedFields []byte
	deadlines   value.Deadlines
	// inOrder says that they came first and earliest first, as a "listpackex" keeps them.
	inOrder bool
	// room is where a packed result is shared.
	room []byte
	// While guesses is set, the fields so far are in twin and not in entries.
	twin    twin
	guesses bool
}

// Reset starts a new hash of about sizeHint fields, or zero if that is unknown.
func (b *Builder) Reset(limits *value.Limits, sizeHint int) {
	b.limits = limits
	b.timedFields = b.timedFields[:0]
	b.deadlines = b.deadlines[:0]
	b.inOrder = true
	b.guesses = true
	b.twin.reset()
	b.entries.Reset(value.HashListpack, dict.Pairs)
	if int64(sizeHint) > limits.HashEntries {
		b.AtLeast(value.HashHashtable)
	}
}

// AtLeast rules out the encodings more compact than kind.
func (b *Builder) AtLeast(kind value.Kind) {
	if kind.Outgrows(b.entries.Kind) {
		b.entries.Kind = kind
	}
}

// Add copies a field, whose deadline is value.NoDeadline or from 1 to
// MaxDeadline. Value reports a repeated field.
func (b *Builder) Add(field, val pack.Element, deadline int64) {
	if b.guesses {
		mayBeLong := field.MayBeLongerThan(b.limits.HashValue) || val.MayBeLongerThan(b.limits.HashValue)
		if !mayBeLong && deadline == value.NoDeadline && b.twin.add(field, val) {
			return
		}
		b.stopGuessing()
	}
	if int64(b.entries.Len()) >= b.limits.HashEntries || tooLong(field, val, b.limits) {
		b.AtLeast(value.HashHashtable)
	}
	if deadline != value.NoDeadline {
		n := b.deadlines.Len()
		b.inOrder = b.inOrder && n == b.entries.Len() && (n == 0 || b.deadlines.At(n-1) <= deadline)
		b.timedFields, b.deadlines = append(b.timedFields, field...), b.deadlines.Append(deadline)
		b.AtLeast(value.HashListpackEx)
	}
	b.entries.Add(field, val)
}

func (b *Builder) stopGuessing() {
	b.guesses = false
	for field, val := range b.twin.all {
		b.Add(field, val, value.NoDeadline)
	}
}

// Value returns the hash, or false if a field was added twice. If it is
// packed, it is valid until the next Reset.
func (b *Builder) Value() (value.Value, bool) {
	if b.guesses {
		if b.twin.isWhole() && b.entries.Kind == value.HashListpack && int64(b.twin.count) <= b.limits.HashEntries {
			return value.Value{Kind: value.HashListpack, Packed: b.twin.packed}, true
		}
		b.stopGuessing()
	}
	v, ok := b.entries.Value()
	switch h := Of(&v); {
	case !ok:
	case h.listsDeadlines() && b.inOrder:
		h.startList(b.deadlines)
	case h.listsDeadlines():
		h.startList(nil)
		b.eachDeadline(h.SetDeadline)
	case len(b.deadlines) > 0:
		b.buildIndex(h.wrap())
	case h.Object == nil:
		b.room = append(slices.Grow(b.room[:0], len(h.Packed)+spareRoom), h.Packed...)
		h.Packed = b.room
		h.Share()
		if h.isShared() {
			b.twin.learn(h.Packed)
		}
	}
	return v, ok
}

func (b *Builder) eachDeadline(visit func(field pack.Element, deadline int64)) {
	rest := b.timedFields
	for rank := range b.deadlines.Len() {
		var field pack.Element
		field, rest = pack.Next(rest)
		visit(field, b.deadlines.At(rank))
	}
}

func (b *Builder) buildIndex(t *timed) {
	b.index.Reset(&indexLimits, 0)
	b.eachDeadline(func(field pack.Element, deadline int64) { b.index.Add(field, float64(deadline)) })
	t.index, _ = b.index.Value() // The fields are known to be distinct.
	if t.index.Object == nil {
		t.index = t.index.Clone()
	}
	t.findNext()
	b.timedFields = nil
	b.deadlines = nil
}
