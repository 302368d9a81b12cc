// Package arena allocates pointer-free blocks outside Go's heap, so that the
// collector neither marks them nor keeps headroom for them.
//
// Blocks of one size class share a page. Pages come from one pool for the
// whole process, and go back to it, and then to the system, when they empty.
package arena

import (
	"encoding/binary"
	"slices"
)

// Ref names a block in RefBits bits. The zero Ref names none.
//
//	small block:  0 | page (20) | offset in page / 4 (15)
//	large block:  1 | index in Arena.large (35)
type Ref uint64

const (
	// RefBits is the width of a Ref.
	RefBits = 36
	// MaxSmall is the largest block that shares a page. Larger ones are on Go's heap.
	MaxSmall = 16 << 10
	// Overread is how many bytes can be read from any place in a small block, whatever lies there.
	Overread = 56

	largeFlag Ref = 1 << (RefBits - 1)
	alignment     = 4
	// An arena of fewer bytes is sparse, however few its pages.
	sparseBelow = 256 << 10
)

func (r Ref) page() pageID { return pageID(r / (pageSize / alignment)) }

// Arena is a set of blocks with one owner. The zero Arena is empty and ready.
type Arena struct {
	// open lists, per class, the pages that have room.
	open  [maxClasses][]pageID
	pages []pageID

	large     [][]byte
	freeLarge []int
	borrowed  borrowed

	smallBytes, largeBytes int64
}

// Bytes returns the memory that starts at a block. It may run past the block's end.
func (a *Arena) Bytes(r Ref) []byte {
	if r&largeFlag != 0 {
		return a.large[r&^largeFlag]
	}
	return pool.memory[r/(chunkSize/alignment)%maxChunks][r*alignment%chunkSize:]
}

// Used is the size of all blocks, each rounded up to its class.
func (a *Arena) Used() int64 { return a.smallBytes + a.borrowed.bytes + a.largeBytes }

// OnHeap is the part of Used that is on Go's heap.
func (a *Arena) OnHeap() int64 { return a.largeBytes }

// Alloc returns a block of Fit(size) bytes with any content.
func (a *Arena) Alloc(size int) Ref {
	if size > MaxSmall {
		return a.allocLarge(Fit(size))
	}
	class := classOf(size)
	if len(a.open[class]) == 0 {
		if a.shouldBorrow(class) {
			return a.borrowed.alloc(class)
		}
		a.addPage(class)
	}
	id := a.open[class][len(a.open[class])-1]
	p := id.state()
	blockSize := classSizes[class]
	r := id.first()
	if p.freeHead != noBlock {
		r += Ref(p.freeHead)
		p.freeHead = binary.LittleEndian.Uint16(a.Bytes(r))
	} else {
		// With no holes, the blocks in use are the first ones.
		r += Ref(int(p.used) * blockSize / alignment)
	}
	p.used++
	if p.used == p.capacity {
		a.close(p)
	}
	a.smallBytes += int64(blockSize)
	return r
}

// Free ends a block's life. It overwrites the block's first two bytes.
func (a *Arena) Free(r Ref) {
	if r&largeFlag != 0 {
		index := int(r &^ largeFlag)
		a.largeBytes -= int64(cap(a.large[index]))
		a.large[index], a.freeLarge = nil, append(a.freeLarge, index)
		return
	}
	if r.page().state().common {
		a.borrowed.free(r)
		return
	}
	a.freeSmall(r)
}

func (a *Arena) freeSmall(r Ref) {
	id := r.page()
	p := id.state()
	a.smallBytes -= int64(classSizes[p.class])
	binary.LittleEndian.PutUint16(a.Bytes(r), p.freeHead)
	p.freeHead = uint16(r - id.first())
	if p.used == p.capacity {
		a.reopen(id)
	}
	p.used--
	if p.used == 0 {
		a.removePage(id)
	}
}

// Adopt takes over the blocks of other, which must have no large ones.
func (a *Arena) Adopt(other *Arena) {
	for _, id := range other.pages {
		a.own(id)
	}
	for _, r := range other.borrowed.blocks {
		a.borrowed.add(r)
	}
	a.smallBytes += other.smallBytes
	*other = Arena{}
}

// Drop frees every block at once.
func (a *Arena) Drop() {
	pool.put(a.pages...)
	giveBack(a.borrowed.blocks...)
	*a = Arena{}
}

func (a *Arena) allocLarge(size int) Ref {
	index := len(a.large)
	if n := len(a.freeLarge); n > 0 {
		index = a.freeLarge[n-1]
		a.freeLarge = a.freeLarge[:n-1]
	} else {
		a.large = append(a.large, nil)
	}
	// Grow shows the capacity that the allocator hands out anyway.
	a.large[index] = slices.Grow([]byte(nil), size)[:size]
	a.largeBytes += int64(cap(a.large[index]))
	return largeFlag | Ref(index)
}

// isSparse reports whether the arena leaves most of its pages untouched, as one of many small databases does.
func (a *Arena) isSparse() bool {
	return a.smallBytes < max(sparseBelow, int64(min(len(a.pages), maxClasses))*pageSize/2)
}

func (a *Arena) addPage(class uint8) {
	id := pool.get(a.isSparse())
	*id.state() = page{class: class, capacity: uint16(pageSize / classSizes[class]), freeHead: noBlock, common: a == &common.Arena}
	a.own(id)
}

func (a *Arena) own(id pageID) {
	p := id.state()
	p.pagesAt = int32(len(a.pages))
	a.pages = append(a.pages, id)
	if p.used < p.capacity {
		a.reopen(id)
	}
}

func (a *Arena) removePage(id pageID) {
	p := id.state()
	if !p.leaving {
		a.close(p)
	}
	last := a.pages[len(a.pages)-1]
	a.pages[p.pagesAt], last.state().pagesAt = last, p.pagesAt
	a.pages = a.pages[:len(a.pages)-1]
	pool.put(id)
}

func (a *Arena) reopen(id pageID) {
	p := id.state()
	p.openAt = int32(len(a.open[p.class]))
	a.open[p.class] = append(a.open[p.class], id)
}

func (a *Arena) close(p *page) {
	open := a.open[p.class]
	last := open[len(open)-1]
	open[p.openAt], last.state().openAt = last, p.openAt
	a.open[p.class] = open[:len(open)-1]
}

// Held is the memory that the arena keeps from other uses.
func (a *Arena) Held() int64 { return int64(len(a.pages))*pageSize + a.borrowed.bytes + a.largeBytes }

// PlanCompaction picks the emptiest pages whose blocks fit into the holes of
// the others, if that frees a twentieth of the arena or more. Nothing is
// allocated in them again. The owner must then pass every block to Move.
func (a *Arena) PlanCompaction() (planned bool) {
	worthwhile := max(len(a.pages)/20, 4)
	if a.Held()-a.Used() < int64(worthwhile)*pageSize {
		return false
	}
	var spare [maxClasses]int
	total := 0
	for class, open := range &a.open {
		holes := 0
		for _, id := range open {
			holes += int(id.state().capacity - id.state().used)
		}
		if holes > 0 {
			spare[class] = holes / int(open[0].state().capacity)
			total += spare[class]
		}
	}
	if total < worthwhile {
		return false
	}
	for class, open := range &a.open {
		slices.SortFunc(open, func(x, y pageID) int { return int(y.state().used) - int(x.state().used) })
		staying := len(open) - spare[class]
		for i, id := range open {
			id.state().openAt, id.state().leaving = int32(i), i >= staying
		}
		a.open[class] = open[:staying]
	}
	return true
}

// Move returns r, or where its content now is if its page is being emptied.
func (a *Arena) Move(r Ref) Ref {
	if r&largeFlag != 0 || !r.page().state().leaving {
		return r
	}
	size := classSizes[r.page().state().class]
	moved := a.Alloc(size)
	copy(a.Bytes(moved), a.Bytes(r)[:size])
	a.Free(r)
	return moved
}
