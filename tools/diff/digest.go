package diff

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/source"
)

// digester sums up a value by its content, whatever its encoding and, where order means nothing, its order.
type digester struct {
	ordered   *xxh3.Hasher
	unordered xxh3.Uint128
	buf       []byte
	deadlines bool // whether those of fields count
}

// digest returns the sum of a value, and the bytes of its elements. A value that Cairn cannot read counts as its serialized bytes.
func (d *digester) digest(k *source.Key) (sum xxh3.Uint128, size int64, err error) {
	v := k.Value
	d.ordered.Reset()
	d.unordered = xxh3.Uint128{}
	if v.Type().IsOpaque() {
		serialized, err := k.Serialized()
		if err == nil {
			size, err = io.Copy(d.ordered, serialized)
		}
		return d.ordered.Sum128(), size, err
	}
	for v.Next() {
		d.buf = d.buf[:0]
		size += d.element(v)
	}
	switch v.Type() {
	case rdb.Set, rdb.ZSet, rdb.Hash:
		return d.unordered, size, v.Err()
	case rdb.Stream:
		if v.Err() == nil {
			d.streamState(v.Stream())
		}
	}
	return d.ordered.Sum128(), size, v.Err()
}

func (d *digester) element(v *rdb.Decoder) (size int64) {
	size = v.MemberLen
	switch v.Type() {
	case rdb.String:
		d.add(v.Member)
		return size
	case rdb.Stream:
		size = 0
		d.numbers(v.ID.Ms, v.ID.Seq, uint64(len(v.Fields)))
		for _, field := range v.Fields {
			d.text(field)
			size += int64(len(field))
		}
		d.add(d.buf)
		return size
	case rdb.List:
		d.numbers(uint64(size))
		d.add(d.buf)
		d.add(v.Member)
		return size
	case rdb.ZSet:
		// A listpack cannot tell -0 from 0.
		d.numbers(math.Float64bits(v.Score + 0))
		size += 8
	case rdb.Hash:
		value := xxh3.Hash128(v.Value)
		d.numbers(value.Hi, value.Lo)
		if d.deadlines {
			d.numbers(uint64(v.Deadline))
		}
		size += v.ValueLen
	}
	sum := xxh3.Hash128Seed(v.Member, xxh3.Hash(d.buf))
	d.unordered.Hi += sum.Hi
	d.unordered.Lo += sum.Lo
	return size
}

// streamState takes in what every version keeps, but for times.
func (d *digester) streamState(s *rdb.StreamState) {
	d.buf = d.buf[:0]
	d.numbers(s.LastID.Ms, s.LastID.Seq)
	for _, g := range slices.SortedFunc(slices.Values(s.Groups), func(a, b rdb.Group) int { return bytes.Compare(a.Name, b.Name) }) {
		d.text(g.Name)
		d.numbers(g.LastID.Ms, g.LastID.Seq, uint64(len(g.Pending)))
		for _, p := range g.Pending {
			d.numbers(p.ID.Ms, p.ID.Seq, p.Deliveries)
			if p.Consumer != rdb.NoConsumer {
				d.text(g.Consumers[p.Consumer].Name)
			}
		}
		var consumers uint64
		for _, c := range g.Consumers {
			consumers += xxh3.Hash(c.Name)
		}
		d.numbers(consumers)
	}
	d.add(d.buf)
}

func (d *digester) add(b []byte) { _, _ = d.ordered.Write(b) } // It never fails.

func (d *digester) text(b []byte) {
	d.numbers(uint64(len(b)))
	d.buf = append(d.buf, b...)
}

func (d *digester) numbers(numbers ...uint64) {
	for _, n := range numbers {
		d.buf = binary.LittleEndian.AppendUint64(d.buf, n)
	}
}
