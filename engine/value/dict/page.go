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
	owned  bool // no clone shares data; true only counts on an owned shelf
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

// editPage returns a header that may be changed. Its data may still be shared.
func (d *Dict) editPage(index int) *page {
	copied := d.pages.own(index)
	for i := range copied {
		copied[i].owned = false
	}
	return d.pages.at(index)
}

// resize makes the slot's entry writable and size bytes long. It keeps the bytes that fit.
func (d *Dict) resize(index int, place slot, size int) *page {
	p := d.editPage(index)
	growth := size - (place.to - place.from)
	if total := len(p.data) + growth; p.owned && total <= cap(p.data) && total >= cap(p.data)/2 {
		p.data = pack.Resize(p.data, place.from, place.to, size)
	} else {
		data := d.allocate(total)
		copy(data, p.data[:place.to])
		copy(data[place.from+size:], p.data[place.to:])
		d.setData(p, data)
	}
	if growth != 0 {
		for b := p.bucket(place.position) + 1; b <= buckets; b++ {
			p.starts[b] += uint16(growth)
		}
	}
	return p
}

func (d *Dict) allocate(size int) []byte {
	data := d.spares.take(size)
	d.held += int64(cap(data))
	return data
}

// setData gives an editable page new data, which came from allocate.
func (d *Dict) setData(p *page, data []byte) {
	d.held -= int64(cap(p.data))
	if p.owned {
		d.spares.keep(p.data, d.pages.len)
	}
	p.data = data
	p.owned = true
}

// split replaces a page by one for each half of its span.
func (d *Dict) split(index int) {
	p := d.editPage(index)
	lower := d.half(p, 0)
	upper := d.half(p, 1)
	d.setData(p, nil)
	*p = lower
	d.editPage(d.pages.len - 1)
	d.pages.push(upper)
	d.directory.split(upper.span, d.pages.len-1)
}

// half builds the page for one half of p, each of whose buckets becomes two.
func (d *Dict) half(p *page, side int) page {
	first := side * buckets / 2
	base := int(p.starts[first])
	source := p.data[base:p.starts[first+buckets/2]]
	h := page{data: d.allocate(len(source)), span: 2*p.span + span(side), owned: true}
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
	p := d.pages.at(index)
	if p.span == 1 || exceedsPage(2*int(p.count), 2*len(p.data)) {
		return false
	}
	other := d.directory.find((p.span ^ 1).first())
	q := d.pages.at(other)
	if q.span != p.span^1 || exceedsPage(2*(int(p.count)+int(q.count)), 2*(len(p.data)+len(q.data))) {
		return false
	}
	if p.span > q.span {
		index, other = other, index
	}
	lower := d.editPage(index)
	upper := d.editPage(other)
	d.directory.join(upper.span, index)
	d.absorb(lower, upper)
	d.dropPage(other)
	d.directory.trim()
	return true
}

func (d *Dict) absorb(lower, upper *page) {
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
	d.setData(lower, data)
	d.setData(upper, nil)
}

// dropPage fills an unused header with the last one. Random needs them dense.
func (d *Dict) dropPage(index int) {
	last := d.pages.len - 1
	if moved := *d.editPage(last); index != last {
		*d.editPage(index) = moved
		d.directory.assign(moved.span, index)
	}
	d.pages.pop()
}

// layOut gives a table n empty pages. The spans n to 2n-1 cover every position
// once, and position's skew makes their loads fall evenly from two to one.
func (d *Dict) layOut(n int) {
	d.directory = newDirectory(span(2*n - 1).depth())
	for index := range n {
		s := span(n + index)
		d.pages.push(page{span: s, owned: true})
		d.directory.assign(s, index)
		if s.depth() == d.directory.depth {
			d.directory.deepest++
		}
	}
}
