package lualib

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/cairn/cairn/engine/script/lua"
)

// sorter is table.sort: a quicksort around the median of the first, the middle and the last item.
//
// Which items it compares and swaps, and in what order, decides where equal ones end up, and what
// a comparison that is no order does. Scripts see both, so every step is the one that Lua takes.
// The table is sorted in place, and is read again after each comparison, which may have changed it.
type sorter struct {
	lua.Call
	table *lua.Table
	// order is the script's function, or nil for the < operator.
	order lua.Value
}

func sortItems(c lua.Call) lua.Value {
	s := sorter{Call: c, table: c.Writable(1)}
	if !c.Arg(2).IsNil() {
		s.order = c.Of(2, lua.FunctionKind)
	}
	length := s.table.Len()
	if items := s.table.Dense(length); s.order.IsNil() && hasOneOrder(items) {
		s.sortPlain(items)
	} else {
		s.sort(1, length)
	}
	return c.Return()
}

// hasOneOrder reports whether any way of sorting the items gives the same result.
func hasOneOrder(items []lua.Value) bool {
	for _, v := range items {
		isPlainNumber := v.Kind() == lua.NumberKind && !math.IsNaN(v.Float()) && v != minusZero
		if v.Kind() != items[0].Kind() || !isPlainNumber && v.Kind() != lua.StringKind {
			return false
		}
	}
	return len(items) > 0
}

var minusZero = lua.Number(math.Copysign(0, -1))

// sortPlain is faster than sort, and no choice of items makes it take quadratic time.
func (s *sorter) sortPlain(items []lua.Value) {
	// So few numbers are sorted too soon for a poll to be missed.
	var few [1024]float64
	if items[0].Kind() == lua.NumberKind && len(items) <= len(few) {
		s.Spend(len(items) * 8 * lua.ValueBytes)
		for i, item := range items {
			few[i] = item.Float()
		}
		slices.Sort(few[:len(items)])
		for i := range items {
			items[i] = lua.Number(few[i])
		}
		return
	}
	slices.SortFunc(items, func(a, b lua.Value) int {
		s.Spend(len(a.Text()))
		if a.Kind() == lua.NumberKind {
			return cmp.Compare(a.Float(), b.Float())
		}
		return strings.Compare(a.Text(), b.Text())
	})
}

func (s *sorter) less(a, b lua.Value) bool {
	if !s.order.IsNil() {
		return s.Apply(s.order, a, b).Truthy()
	}
	return s.Less(a, b)
}

// item is a value, which is held on the stack, and where it was read.
type item struct {
	at    int
	value lua.Value
}

func (s *sorter) hold(at int) item {
	v := s.table.At(at)
	s.Hold(v)
	return item{at, v}
}

func (s *sorter) swap(a, b item) {
	s.StoreAt(s.table, a.at, b.value)
	s.StoreAt(s.table, b.at, a.value)
}

// arrange swaps two items if they are out of order.
func (s *sorter) arrange(low, high int) (swapped bool) {
	mark := s.Mark()
	a := s.hold(low)
	b := s.hold(high)
	swapped = s.less(b.value, a.value)
	if swapped {
		s.swap(a, b)
	}
	s.Release(mark)
	return swapped
}

// sort recurses into the smaller side only, which bounds its depth.
func (s *sorter) sort(low, high int) {
	for low < high {
		s.Spend(0)
		s.arrange(low, high)
		if high-low == 1 {
			return
		}
		middle := (low + high) / 2
		if !s.arrange(low, middle) {
			s.arrange(middle, high)
		}
		if high-low == 2 {
			return
		}
		split := s.partition(low, middle, high)
		if split-low < high-split {
			s.sort(low, split-1)
			low = split + 1
		} else {
			s.sort(split+1, high)
			high = split - 1
		}
	}
}

// partition puts the middle item in its final place, and returns that. The
// items at both ends are on their sides already, and stop the scans.
func (s *sorter) partition(low, middle, high int) (split int) {
	mark := s.Mark()
	pivot := s.hold(middle)
	s.swap(pivot, s.hold(high-1))
	scanned := s.Mark()
	for up, down := low, high-1; ; s.Release(scanned) {
		large := s.scan(up, +1, high, pivot.value)
		small := s.scan(down, -1, low, pivot.value)
		up = large.at
		down = small.at
		if down < up {
			s.swap(s.hold(high-1), s.hold(up))
			s.Release(mark)
			return up
		}
		s.swap(large, small)
	}
}

// scan goes up past the items that are less than the pivot, or down past
// those that are greater, and holds the first other one.
func (s *sorter) scan(from, step, end int, pivot lua.Value) item {
	mark := s.Mark()
	for at := from + step; ; at += step {
		s.Spend(0)
		met := s.hold(at)
		a, b := met.value, pivot
		if step < 0 {
			a, b = b, a
		}
		if !s.less(a, b) {
			return met
		}
		if (at-end)*step > 0 {
			s.Fail("invalid order function for sorting")
		}
		s.Release(mark)
	}
}
