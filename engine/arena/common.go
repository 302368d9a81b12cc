package arena

import (
	"slices"
	"sync"
)

// A page of one size class takes at least one page of the system, and a small database has
// a few blocks of each of many classes. So where there are many pages already, an
// arena borrows its first blocks of a class from one that the whole process shares.
const (
	borrowAbove = 256 * pageSize
	// maxBorrowed is the bytes of one class from which a page of its own pays.
	maxBorrowed = 8 << 10
)

// common is never compacted. What it lends is bounded, and any arena can fill its holes.
var common struct {
	sync.Mutex
	Arena
}

// borrowed is the blocks that an arena has from common.
type borrowed struct {
	// blocks are sorted.
	blocks  []Ref
	byClass [maxClasses]uint16
	bytes   int64
}

func (a *Arena) shouldBorrow(class uint8) bool {
	return a != &common.Arena && a.isSparse() && InUse() > borrowAbove &&
		int(a.borrowed.byClass[class])*classSizes[class] < maxBorrowed
}

func (b *borrowed) alloc(class uint8) Ref {
	common.Lock()
	r := common.Alloc(classSizes[class])
	common.Unlock()
	b.add(r)
	return r
}

func (b *borrowed) add(r Ref) {
	class := r.page().state().class
	at, _ := slices.BinarySearch(b.blocks, r)
	b.blocks = slices.Insert(b.blocks, at, r)
	b.byClass[class]++
	b.bytes += int64(classSizes[class])
}

func (b *borrowed) free(r Ref) {
	class := r.page().state().class
	at, _ := slices.BinarySearch(b.blocks, r)
	b.blocks = slices.Delete(b.blocks, at, at+1)
	b.byClass[class]--
	b.bytes -= int64(classSizes[class])
	giveBack(r)
}

func giveBack(blocks ...Ref) {
	common.Lock()
	defer common.Unlock()
	for _, r := range blocks {
		common.freeSmall(r)
	}
}
