// Package paged is the array behind large hashes, sets and sorted sets. Its
// clones share its pages, and each side copies a page before it first changes it.
//
// There are two levels of sharing, because an item is usually a header that
// points to bytes of its own. Copying a page copies only the headers. So the
// array also remembers which items still point to what a clone can see, and
// Claim tells a writer when it must replace those bytes instead of changing them.
//
// Items refer to each other by index, so copying one disturbs no other.
package paged

import (
	"slices"
	"unsafe"
)

// Short and Long give the number of items in a page. They are types so that it is a
// constant in the compiled code, and finding an item takes only a shift and a mask.
type (
	// Short keeps small what the first write after a Clone copies.
	Short [64]struct{}
	// Long makes a full page of 64-byte items a large object, which the runtime
	// aligns and does not prefix, so that no item straddles cache lines.
	Long [512]struct{}
)

// Array is a dense array of T, indexed by I, in pages of length P. The zero Array is
// empty. A pointer to an item is good for writing until the next Push, Remove or Clone.
type Array[T any, I int | uint32, P Short | Long] struct {
	pages []page[T]
	// Len is the number of items. Only the array changes it.
	Len I
}

type page[T any] struct {
	items []T
	// owned is nil while a clone shares items.
	owned *marks
}

// marks has a bit for each item of a page that points to nothing that a clone shares.
type marks [len(Long{}) / 64]uint64

// allOwned stands for the marks of every page that was never shared. Nothing writes to it.
var allOwned = func() (all marks) {
	for word := range all {
		all[word] = ^uint64(0)
	}
	return all
}()

func (m *marks) has(place uint) bool { return m[place/64]>>(place%64)&1 != 0 }

func (m *marks) flip(place uint) { m[place/64] ^= 1 << (place % 64) }

// At returns an item for reading.
func (a *Array[T, I, P]) At(i I) *T {
	var length P
	return &a.pages[uint(i)/uint(len(length))].items[uint(i)%uint(len(length))]
}

// Edit returns an item whose fields may be set. What they point to may still be shared.
func (a *Array[T, I, P]) Edit(i I) *T {
	var length P
	return &a.pages[uint(i)/uint(len(length))].private().items[uint(i)%uint(len(length))]
}

// Claim is Edit for a caller who will write to what the item points to. If shared
// is true, the caller must first replace that, for the array will not say so again.
func (a *Array[T, I, P]) Claim(i I) (item *T, shared bool) {
	p, place := a.locate(i)
	shared = !p.owned.has(place)
	if shared {
		p.owned.flip(place)
	}
	return &p.items[place], shared
}

// locate returns the page of an index, ready for writing, and the index's place in it.
func (a *Array[T, I, P]) locate(i I) (p *page[T], place uint) {
	var length P
	return a.pages[uint(i)/uint(len(length))].private(), uint(i) % uint(len(length))
}

// private returns p, whose items no clone shares any more.
func (p *page[T]) private() *page[T] {
	if p.owned == nil {
		p.items = slices.Clone(p.items)
		p.owned = new(marks)
	}
	return p
}

func (p *page[T]) mark(place uint, owned bool) {
	if p.owned.has(place) == owned {
		return
	}
	if p.owned == &allOwned {
		own := allOwned
		p.owned = &own
	}
	p.owned.flip(place)
}

func (p *page[T]) reallocate(capacity int) {
	p.items = append(make([]T, 0, capacity), p.items...)
}

// roomFor is the capacity that suits a last page of count items. It doubles, but
// never by more than a quarter of the whole array, so that small arrays stay tight.
func (a *Array[T, I, P]) roomFor(count int) int {
	var length P
	spare := min(count, int(a.Len)/4)
	return min(count+max(spare, 1), len(length))
}

// Push adds an item that shares nothing, and returns its index.
func (a *Array[T, I, P]) Push(item T) I {
	var length P
	i := a.Len
	if uint(i)%uint(len(length)) == 0 {
		a.pages = append(a.pages, page[T]{owned: &allOwned})
	}
	p, place := a.locate(i)
	if len(p.items) == cap(p.items) {
		p.reallocate(a.roomFor(len(p.items)))
	}
	p.items = append(p.items, item)
	p.mark(place, true)
	a.Len++
	return i
}

// Remove drops an item. The last one, whose index was the new Len, takes its place.
func (a *Array[T, I, P]) Remove(i I) {
	a.Len--
	last, end := a.locate(a.Len)
	p, place := a.locate(i)
	p.items[place] = last.items[end]
	p.mark(place, last.owned.has(end))

	clear(last.items[end:])
	last.items = last.items[:end]
	if end == 0 {
		a.dropLastPage()
	} else if room := a.roomFor(int(end)); room < cap(last.items)/2 {
		last.reallocate(room)
	}
}

func (a *Array[T, I, P]) dropLastPage() {
	a.pages = slices.Delete(a.pages, len(a.pages)-1, len(a.pages))
	if len(a.pages) < cap(a.pages)/2 {
		a.pages = slices.Clone(a.pages)
	}
}

// Clone returns an independent array. It takes one step for each page.
func (a *Array[T, I, P]) Clone() Array[T, I, P] {
	for i := range a.pages {
		// A frozen array may have other readers, so it is never written, even to clone it.
		if a.pages[i].owned != nil {
			a.pages[i].owned = nil
		}
	}
	return Array[T, I, P]{pages: slices.Clone(a.pages), Len: a.Len}
}

// Size is the bytes of the items themselves, without what they point to.
func (a *Array[T, I, P]) Size() int64 {
	var item T
	return int64(a.Len) * int64(unsafe.Sizeof(item))
}
