package set

import (
	"slices"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/dict"
	"github.com/cairn/cairn/engine/value/keyed"
	"github.com/cairn/cairn/engine/value/pack"
)

// Builder makes a set from all of its members, in the encoding and order that
// adding them one by one would give. It can be reused.
type Builder struct {
	limits  *value.Limits
	ints    []int64 // the members, while entries.Kind is an intset
	packed  []byte
	entries keyed.Builder
	// keepOrder leaves the integers before the first text unsorted, as SINTERSTORE does.
	keepOrder bool
}

// Reset starts a new set of about sizeHint members, or zero if that is unknown.
func (b *Builder) Reset(limits *value.Limits, sizeHint int) {
	b.limits = limits
	b.ints = b.ints[:0]
	b.keepOrder = false
	b.entries.Reset(value.SetIntset, dict.Keys)
	if int64(sizeHint) > max(limits.SetIntEntries, limits.SetEntries) {
		b.AtLeast(value.SetHashtable)
	}
}

// AtLeast rules out the encodings more compact than kind.
func (b *Builder) AtLeast(kind value.Kind) {
	if !kind.Outgrows(b.entries.Kind) {
		return
	}
	b.entries.Kind = kind
	if !b.keepOrder {
		slices.Sort(b.ints)
	}
	var room pack.Buffer
	for _, n := range b.ints {
		b.addEntry(room.Int(n))
	}
	b.ints = b.ints[:0]
}

// Add copies a member. Value reports a repeated one.
func (b *Builder) Add(member pack.Element) {
	if b.entries.Kind == value.SetIntset {
		if n, isInt := member.Int(); isInt {
			b.AddInt(n)
			return
		}
		b.AtLeast(value.SetListpack)
	}
	b.addEntry(member)
}

// AddInt is Add for an integer.
func (b *Builder) AddInt(n int64) {
	if b.entries.Kind != value.SetIntset {
		var room pack.Buffer
		b.addEntry(room.Int(n))
		return
	}
	b.ints = append(b.ints, n)
	if int64(len(b.ints)) > b.limits.SetIntEntries {
		b.AtLeast(value.SetHashtable)
	}
}

func (b *Builder) addEntry(member pack.Element) {
	if int64(b.entries.Len()) >= b.limits.SetEntries || member.LongerThan(b.limits.SetValue) {
		b.entries.Kind = value.SetHashtable
	}
	b.entries.Add(member, nil)
}

// Value returns the set, or false if a member was added twice. If it is
// packed, it is valid until the next Reset.
func (b *Builder) Value() (value.Value, bool) {
	if len(b.ints) == 0 {
		return b.entries.Value()
	}
	slices.Sort(b.ints)
	width := max(pack.IntWidth(b.ints[0]), pack.IntWidth(b.ints[len(b.ints)-1]))
	b.packed = pack.Resize(b.packed, 0, len(b.packed), 1+width*len(b.ints))
	b.packed[0] = byte(width)
	for rank, n := range b.ints {
		if rank > 0 && n == b.ints[rank-1] {
			return value.Value{}, false
		}
		putInt(b.packed[1+rank*width:][:width], n)
	}
	return keyed.FromBytes(value.SetIntset, b.packed), true
}
