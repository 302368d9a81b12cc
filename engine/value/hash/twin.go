package hash

import (
	"github.com/cairn/cairn/engine/intern"
	"github.com/cairn/cairn/engine/value/keyed"
	"github.com/cairn/cairn/engine/value/pack"
)

// twin builds a hash straight in the shared form, on the guess that it has the fields of one that was built
// before. That spares copying the fields, showing that they are distinct, and looking up their list.
type twin struct {
	// recent has the lists of fields that were last seen, by their first.
	recent [32]*intern.Entry[fieldList]
	// guess has matched the count fields so far, and packed is the shared form up to there.
	guess  fieldList
	count  int
	packed []byte
	// listSize is about what the same would take in a list of package keyed.
	listSize int
}

func (t *twin) placeOf(first pack.Element) **intern.Entry[fieldList] {
	return &t.recent[(len(first)+int(first[len(first)-1]))%len(t.recent)]
}

func (t *twin) reset() {
	t.guess = nil
	t.count = 0
	t.listSize = 1 // the count
}

// add reports false, and adds nothing, if the field is not the one that was guessed or the hash would not be packed.
func (t *twin) add(field, val pack.Element) bool {
	if t.count == 0 {
		entry := *t.placeOf(field)
		if entry == nil {
			return false
		}
		t.guess = entry.Parsed
		t.packed = append(append(t.packed[:0], sharedMark), entry.Number...)
	}
	t.listSize += len(field) + len(val)
	if t.count == len(t.guess) || !t.guess[t.count].Equal(field) || t.listSize > keyed.MaxPackedBytes {
		return false
	}
	t.packed = append(t.packed, val...)
	t.count++
	return true
}

func (t *twin) isWhole() bool { return t.count > 0 && t.count == len(t.guess) }

// all yields what has been added.
func (t *twin) all(yield func(field, val pack.Element) bool) {
	if t.count > 0 {
		_, start := (&Hash{Packed: t.packed}).shared()
		t.guess[:t.count].withValues(t.packed[start:], yield)
	}
}

// learn is given the Packed of a shared hash.
func (t *twin) learn(shared []byte) {
	entry := fieldLists.At(shared[1:])
	*t.placeOf(entry.Parsed[0]) = entry
}
