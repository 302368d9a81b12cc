// Package footprint estimates the memory that a key takes once Cairn or Redis
// 8.8 has loaded it with the default thresholds.
//
// For Cairn it builds the value as the server does, or a sample of a large one,
// or a sample of many small ones.
// For Redis it adds up the allocations of a 64-bit build with jemalloc.
package footprint

import (
	"bytes"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/engine/value/str"
	"github.com/cairn/cairn/engine/value/types"
	"github.com/cairn/cairn/rdb"
)

const (
	// Clip is the length of the longest element whose bytes a Meter needs.
	Clip = 16 << 10
	// A sample ends at either of these.
	sampleElements = 16 << 10
	sampleBytes    = 1 << 20

	longestString = 1 << 48
)

// JavaMagic starts what Java's ObjectOutputStream writes.
var JavaMagic = []byte{0xAC, 0xED, 0x00, 0x05}

// Size is what is known of a key whose value has been read.
type Size struct {
	Elements     int64 // or a string's bytes
	Serialized   int64
	Cairn, Redis int64
	// Longest is the length of the longest member, field or value in a collection.
	Longest int64
	// Saving is how much less Redis would need in a compact encoding than in a
	// hash table, whichever it has. For a string, it is as a field of a compact hash.
	Saving   int64
	Table    bool // Redis loads it into a hash table or a skip list
	Integers bool // it is a set of nothing else
	Java     bool // it holds a serialized Java object
}

// Meter measures one key after another.
type Meter struct {
	// Limits are the default thresholds.
	Limits *value.Limits

	builder *codec.Decoder
	scale   keyspace.Scale
	in      *rdb.Decoder
	of      rdb.Type
	java    bool
	redis   redisValue
	// Of a collection's elements, sampled were built, long were over Clip, and the rest came too late.
	sampled, long, rest tally
	room                [8]byte
	head                [20]byte // of a string: enough for any integer
	precedents          [rdb.TypeLimit][smallCollection + 1]precedent
}

type tally struct{ count, bytes int64 }

func (t *tally) add(bytes int64) { t.count, t.bytes = t.count+1, t.bytes+bytes }

// NewMeter returns a Meter for one goroutine.
func NewMeter() *Meter {
	m := &Meter{Limits: &config.Default().Limits}
	m.builder = codec.NewDecoder(m.Limits)
	m.builder.Admit = m.element
	return m
}

// Measure reads a value that has just been opened, with a clip of at least Clip.
func (m *Meter) Measure(k *rdb.Key, in *rdb.Decoder, size *Size) (err error) {
	*size = Size{}
	m.in, m.of = in, in.Type()
	switch {
	case m.of == rdb.String:
		m.measureString(k, size)
	case m.of.IsOpaque():
		err = m.measureOpaque(k, size)
	default:
		err = m.measureCollection(k, size)
	}
	if err == nil {
		err = in.Skip()
	}
	size.Elements, size.Serialized = in.Len(), in.Size()
	return err
}

func (m *Meter) measureString(k *rdb.Key, size *Size) {
	length := int64(min(m.in.Declared, longestString)) // Reading on shows a false claim.
	head := m.head[:0]
	for len(head) < len(m.head) && m.in.Next() {
		head = head[:len(head)+copy(m.head[len(head):], m.in.Member)]
	}
	packed := int(length)
	heap := int64(0)
	isInt := false
	if length > str.MaxPacked {
		heap = length
	} else if int64(len(head)) == length {
		v := str.Make(head, m.room[:])
		packed = len(v.Packed)
		isInt = v.Kind == value.StringInt
	}
	size.Java = bytes.HasPrefix(head, JavaMagic)
	size.Cairn = m.scale.Footprint(k.Name, k.Deadline, packed, heap)
	size.Redis = redisString(k, length, isInt)
	size.Saving = size.Redis - textEntry(int64(len(k.Name))) - textEntry(int64(packed))
}

// measureOpaque goes by the serialized size for Redis, whose layout is unknown.
// For Cairn it builds the whole value, if Cairn serves the type.
func (m *Meter) measureOpaque(k *rdb.Key, size *Size) error {
	if types.StoredIn(m.in) != nil {
		var v value.Value
		if err := m.builder.Build(m.in, &v); err != nil {
			return err
		}
		var heap int64
		if v.Object != nil {
			heap = v.Object.Size()
		}
		size.Cairn = m.scale.Footprint(k.Name, k.Deadline, len(v.Packed), heap)
	}
	err := m.in.Skip()
	size.Redis = redisKey(k, 0) + m.in.Size()
	return err
}

func (m *Meter) measureCollection(k *rdb.Key, size *Size) error {
	m.java = false
	m.redis = redisValue{}
	m.sampled = tally{}
	m.long = tally{}
	m.rest = tally{}
	packed, heap, err := m.inCairn()
	if err != nil {
		return err
	}
	size.Java = m.java
	size.Longest = m.redis.longest
	size.Cairn = m.scale.Footprint(k.Name, k.Deadline, packed, heap)
	size.Integers = m.of == rdb.Set && m.redis.integers == m.redis.count
	switch m.of {
	case rdb.List:
		size.Redis = m.redis.list()
	case rdb.Stream:
		size.Redis = m.redis.stream(m.in.Stream())
	default:
		compact := m.redis.compact(m.of)
		table := m.redis.table(m.of)
		size.Redis = compact
		size.Saving = table - compact
		t := ThresholdsOf(m.Limits, m.of, size.Integers)
		size.Table = m.redis.count > t.Entries || size.Longest > t.Length
		if size.Table {
			size.Redis = table
		}
	}
	size.Redis += redisKey(k, 0)
	return nil
}

// element notes the element that was just read, and reports whether it joins the sample.
func (m *Meter) element() bool {
	e := &m.in.Element
	length := e.MemberLen
	switch m.of {
	case rdb.Hash:
		length += e.ValueLen
		m.java = m.java || bytes.HasPrefix(e.Value, JavaMagic)
		m.redis.addField(e)
	case rdb.Stream:
		length = m.redis.addEntry(e)
		for _, field := range e.Fields {
			m.java = m.java || bytes.HasPrefix(field, JavaMagic)
		}
	default:
		m.redis.addMember(m.of, e)
	}
	m.java = m.java || m.of != rdb.Stream && bytes.HasPrefix(e.Member, JavaMagic)
	switch {
	case length > Clip:
		m.long.add(length)
	case m.sampled.count >= sampleElements || m.sampled.bytes >= sampleBytes:
		m.rest.add(length)
	default:
		m.sampled.add(length)
		return true
	}
	return false
}
