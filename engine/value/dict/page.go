package dict

import (
	"math/bits"

	"github.com/cairn/cairn/engine/value/pack"
)

const (
	bucketBits = 4
	buckets    = 1 << bucketBits

	// A page splits past maxPageEntries, which bounds a lookup's scan, or past
	// maxPageBytes, which bounds an insertion's move. It may always hold
	// minPageEntries, or its header would weigh too much.
	maxPageEntries = 64
	maxPageBytes   = 2048
	minPageEntries = 16
)

// span is the range of positions that start with the bits after its leading
// one. So 1 is every position, and the halves of s are 2s and 2s+1.
type span uint32

func (s span) depth() int { return bits.Len32(uint32(s)) - 1 }

// first is the lowest position in the span.
func (s span) first() uint64 {
	return uint64(s) << (positionBits - s.depth()) & (1<<positionBits - 1)
}

// page holds the entries of one span, ordered by bucket. It fills a cache line.
type page struct {
	data   []byte
	span   span
	starts [buckets + 1]uint16
	count  uint8
}

// bucketShift is the number of a position's bits below those of its bucket.
func (p *page) bucketShift() uint { return uint(positionBits-bucketBits-p.span.depth()) & 63 }

func (p *page) bucket(position uint64) int { return int(position >> p.bucketShift() % buckets) }

func (p *page) bounds(bucket int) (start, end int) {
	return int(p.starts[bucket]), int(p.starts[bucket+1])
}

func (p *page) overfull() bool { return exceedsPage(int(p.count), len(p.data)) }

func exceedsPage(entries, bytes int) bool {
	return entries > maxPageEntries || bytes > maxPageBytes && entries > minPageEntries
}

// resize makes the slot's entry writable and size bytes long. It keeps the bytes that fit.
func (d *Dict) resize(index int, place slot, size int) *page {
	p, shared := d.pages.Claim(index)
	growth := size - (place.to - place.from)
	if total := len(p.data) + growth; !shared && total <= cap(p.data) && total >= cap(p.data)/2 {
		p.data = pack.Resize(p.data, place.from, place.to, size)
	} else {
		data := d.allocate(total)
		copy(data, p.data[:place.to])
		copy(data[place.from+size:], p.data[place.to:])
		d.release(p.data, shared)
		p.data = data
	}
	if growth != 0 {
		for b := p.bucket(place.position) + 1; b <= buckets; b++ {
			p.starts[b] += uint16(growth)
		}
	}
	return p
}

func (d *Dict) allocate(size int) []byte {
	data := d.spares.Take(size)
	d.allocated += int64(cap(data))
	return data
}

// release undoes allocate. Data that a clone shares cannot be reused.
func (d *Dict) release(data []byte, shared bool) {
	d.allocated -= int64(cap(data))
	if !shared {
		d.spares.Keep(data, d.pages.Len)
	}
}

// split replaces a page by one for each half of its span.
func (d *Dict) split(index int) {
	p, shared := d.pages.Claim(index)
	lower := d.half(p, 0)
	upper := d.half(p, 1)
	d.release(p.data, shared)
	*p = lower
	upperIndex := d.pages.Push(upper)
	d.directory.split(upper.span, upperIndex)
}

// half builds the page for one half of p, each of whose buckets becomes two.
func (d *Dict) half(p *page, side int) page {
	first := side * buckets / 2
	base := int(p.starts[first])
	source := p.data[base:p.starts[first+buckets/2]]
	h := page{data: d.allocate(len(source)), span: 2*p.span + span(side)}
	for b := 0; b < buckets; b += 2 {
		start, end := p.bounds(first + b/2)
		low, high := start-base, end-base
		for at, stop := low, high; at < stop; h.count++ {
			entry := source[at:pack.Skip(source, at, int(d.shape))]
			at += len(entry)
			if h.bucket(d.positionOf(entry)) == b {
				low += copy(h.data[low:], entry)
			} else {
				high -= len(entry)
				copy(h.data[high:], entry)
			}
		}
		h.starts[b+1], h.starts[b+2] = uint16(low), uint16(end-base)
	}
	return h
}

// merge joins a page with the other half of its parent span if together they
// would be at most half full, and reports whether it did.
func (d *Dict) merge(index int) bool {
	p := d.pages.At(index)
	if p.span == 1 || exceedsPage(2*int(p.count), 2*len(p.data)) {
		return false
	}
	other := d.directory.find((p.span ^ 1).first())
	q := d.pages.At(other)
	if q.span != p.span^1 || exceedsPage(2*(int(p.count)+int(q.count)), 2*(len(p.data)+len(q.data))) {
		return false
	}
	if p.span > q.span {
		index, other = other, index
	}
	d.directory.join(d.pages.At(other).span, index)
	d.absorb(index, other)
	d.dropPage(other)
	d.directory.trim()
	return true
}

func (d *Dict) absorb(lowerIndex, upperIndex int) {
	lower, lowerShared := d.pages.Claim(lowerIndex)
	upper, upperShared := d.pages.Claim(upperIndex)
	data := d.allocate(len(lower.data) + len(upper.data))
	middle := copy(data, lower.data)
	copy(data[middle:], upper.data)
	for b := range buckets / 2 {
		lower.starts[b] = lower.starts[2*b]
	}
	for b := range buckets/2 + 1 {
		lower.starts[buckets/2+b] = uint16(middle) + upper.starts[2*b]
	}
	lower.span /= 2
	lower.count += upper.count
	d.fullest = max(d.fullest, int(lower.count))
	d.release(lower.data, lowerShared)
	d.release(upper.data, upperShared)
	lower.data = data
}

// dropPage fills an unused header with the last one. Random needs them dense.
func (d *Dict) dropPage(index int) {
	d.pages.Remove(index)
	if index < d.pages.Len {
		d.directory.assign(d.pages.At(index).span, index)
	}
}

// layOut gives a table n empty pages. The spans n to 2n-1 cover every position
// once, and position's skew makes their loads fall evenly from two to one.
func (d *Dict) layOut(n int) {
	d.directory = newDirectory(span(2*n - 1).depth())
	for index := range n {
		s := span(n + index)
		d.pages.Push(page{span: s})
		d.directory.assign(s, index)
		if s.depth() == d.directory.depth {
			d.directory.deepest++
		}
	}
}
