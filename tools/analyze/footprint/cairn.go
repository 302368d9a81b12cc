package footprint

import (
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/stream"
	"github.com/cairn/cairn/rdb"
)

const (
	smallCollection = 16
	// Small collections of one type and length are all built until that many in a row were packed.
	trustAfter = 64
	buildEvery = 16
)

// precedent is how the last small collection that was built compared with its
// listpack. Building them all would take as long as the rest of the analysis.
type precedent struct {
	streak     int
	difference int64
}

// inCairn reads a collection, and returns its packed bytes or else the size of its Object.
func (m *Meter) inCairn() (packed int, heap int64, err error) {
	p := new(precedent)
	if m.of != rdb.List && m.of != rdb.Stream && m.in.Declared > 0 && m.in.Declared <= smallCollection {
		p = &m.precedents[m.of][m.in.Declared]
	}
	p.streak++
	if p.streak > trustAfter && p.streak%buildEvery != 0 {
		for m.in.Next() {
			m.element()
		}
		return int(max(m.redis.packed+p.difference, m.redis.count)), 0, m.in.Err()
	}
	var v value.Value
	if err := m.builder.Build(m.in, &v); err != nil {
		return 0, 0, err
	}
	heap = m.heapBytes(&v)
	if heap > 0 {
		p.streak = 0
	}
	p.difference = int64(len(v.Packed)) - m.redis.packed
	return len(v.Packed), heap, nil
}

// heapBytes is the size of Cairn's Object for the whole value, or 0 if it is
// packed. Elements after the sample get the overhead of those in it.
func (m *Meter) heapBytes(sample *value.Value) int64 {
	built := int64(len(sample.Packed))
	if sample.Object != nil {
		built = sample.Object.Size()
	} else if m.long.count+m.rest.count == 0 {
		return 0
	}
	overhead := built - m.sampled.bytes
	if m.of == rdb.Stream && m.rest.count > 0 { // Its groups are all there already.
		var withoutEntries stream.Builder
		withoutEntries.Reset()
		overhead -= withoutEntries.Value(m.in.Stream()).Object.Size()
	}
	rest := m.rest.bytes + int64(float64(overhead)*float64(m.rest.count)/float64(max(m.sampled.count, 1)))
	const longRounding = 16 // Go's allocator adds about a sixteenth to a long element
	return built + max(rest, m.rest.count) + m.long.bytes + m.long.bytes/longRounding
}
