package sorting

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/list"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/set"
	"github.com/cairn/cairn/engine/value/zset"
)

// item is an element and what it sorts by: its weight, then its text, then its
// position in the source.
type item struct {
	element  []byte
	weight   float64
	text     []byte
	position int
}

func length(source *value.Value) int {
	switch source.Kind.Type() {
	case value.Set:
		return set.Of(source).Len()
	case value.ZSet:
		return zset.Of(source).Len()
	}
	return list.Of(source).Len()
}

// walk visits count elements of the source after skipping some. Each lasts
// until the next. A set has no direction.
func walk(source *value.Value, skip, count int, backward bool, visit func([]byte)) {
	var room pack.Buffer
	from, end := skip, list.Front
	if backward {
		from = length(source) - skip - count
		end = list.Back
	}
	switch source.Kind.Type() {
	case value.Set:
		set.Of(source).All(func(e pack.Element) bool {
			skip--
			if skip < 0 && -skip <= count {
				visit(e.Text(&room))
			}
			return -skip < count
		})
	case value.ZSet:
		zset.Of(source).Walk(from, from+count, backward, func(member []byte, _ float64) bool {
			visit(member)
			return true
		})
	case value.List:
		list.Of(source).Walk(from, count, end, func(e pack.Element) bool {
			visit(e.Text(&room))
			return true
		})
	default:
	}
}

// window applies LIMIT to n elements.
func (r *request) window(n int) (skip, count int) {
	skip = int(min(max(r.offset, 0), int64(n)))
	if r.count < 0 {
		return skip, n - skip
	}
	return skip, int(min(r.count, int64(n-skip)))
}

// workspace holds the items of one request.
type workspace struct {
	items  []item
	copies pack.Copies
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func newWorkspace() *workspace { return workspaces.Get().(*workspace) }

// release ends the life of the items.
func (s *workspace) release() {
	if cap(s.items) <= engine.LongReply {
		clear(s.items)
		s.copies.Reset()
		workspaces.Put(s)
	}
}

// order returns the items that the request selects, in their order.
func (r *request) order(source *value.Value, keys *reader, space *workspace) ([]item, error) {
	n := length(source)
	skip, count := r.window(n)
	collect := func(skip, count int, backward bool) []item {
		items := slices.Grow(space.items[:0], count)
		walk(source, skip, count, backward, func(element []byte) {
			items = append(items, item{element: space.copies.Keep(element), position: len(items)})
		})
		space.items = items
		return items
	}
	if r.unsorted {
		return collect(skip, count, r.descending), nil
	}
	items := collect(0, n, false)
	if err := r.weighAll(items, keys, &space.copies); err != nil {
		return nil, err
	}
	direction := 1
	if r.descending {
		direction = -1
	}
	items = elements.SortFirst(items, skip+count, func(a, b item) int {
		if a.weight != b.weight {
			return direction * cmp.Compare(a.weight, b.weight)
		}
		return cmp.Or(direction*bytes.Compare(a.text, b.text), a.position-b.position)
	})
	return items[skip:], nil
}

// longText is the length of a weight from which equal elements share one copy of it.
const longText = 256

// weighAll takes memory for each key that BY names, not for each time that a list names it.
func (r *request) weighAll(items []item, keys *reader, copies *pack.Copies) error {
	long := map[string]*item{}
	for i := range items {
		it := &items[i]
		if same := long[string(it.element)]; same != nil {
			it.weight = same.weight
			it.text = same.text
			continue
		}
		if err := r.weigh(it, keys, copies); err != nil {
			return err
		}
		if r.by != nil && r.alpha && len(it.text) >= longText {
			long[string(it.element)] = it
		}
	}
	return nil
}

func (r *request) weigh(it *item, keys *reader, copies *pack.Copies) error {
	by, found := it.element, true
	if r.by != nil {
		by, found = keys.read(r.by, it.element)
	}
	switch {
	case !r.alpha:
		var ok bool
		it.weight, ok = number.ParseFloat(by)
		if found && !ok {
			return spec.Error("ERR One or more scores can't be converted into double")
		}
		it.text = it.element
		return nil
	case !found:
		it.weight = -1 // before any text, even an empty one
	case !r.stores:
		// For a reply, Redis collates in its locale. This is the C locale, which stops at a NUL.
		by = resp.CutAtNUL(by, len(by))
	}
	it.text = by
	if r.by != nil {
		it.text = copies.Keep(by)
	}
	return nil
}
