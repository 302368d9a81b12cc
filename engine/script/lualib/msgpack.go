package lualib

import (
	"math"
	"slices"

	"github.com/cairn/cairn/engine/script/lua"
)

// MessagePack's type bytes. Each width that follows the first takes the next byte.
const (
	packedFixMap   = 0x80
	packedFixArray = 0x90
	packedFixText  = 0xa0
	packedNil      = 0xc0
	packedFalse    = 0xc2
	packedTrue     = 0xc3
	packedFloat32  = 0xca
	packedFloat64  = 0xcb
	packedUint8    = 0xcc
	packedInt8     = 0xd0
	packedText8    = 0xd9
	packedArray16  = 0xdc
	packedMap16    = 0xde
	packedNegative = 0xe0
)

// maxPackedDepth is the depth at which cmsgpack writes nil for a table, which ends cycles.
const maxPackedDepth = 16

// maxDecodedDepth keeps the decoders' recursion far from Go's limit.
const maxDecodedDepth = lua.MaxResults

func openMessagePack() *lua.Table {
	t := Functions{
		"pack":         packMessages,
		"unpack":       func(c lua.Call) lua.Value { return unpackMessages(c, 0, 0) },
		"unpack_one":   func(c lua.Call) lua.Value { return unpackMessages(c, 1, c.IntOr(2, 0)) },
		"unpack_limit": func(c lua.Call) lua.Value { return unpackMessages(c, c.Int(2), c.IntOr(3, 0)) },
	}.Table()
	t.SetField("_NAME", lua.String("cmsgpack"))
	t.SetField("_VERSION", lua.String("lua-cmsgpack 0.4.0"))
	return t
}

type packer struct{ builder }

func packMessages(c lua.Call) lua.Value {
	c.Check(len(c.Args) > 0, 0, "MessagePack pack needs input.")
	p := packer{newBuilder(c)}
	for _, v := range c.Args {
		p.pack(v, 0)
	}
	return p.value()
}

func (p *packer) put(kind byte, size int, bits uint64) {
	p.reserve(1 + size)
	p.writeByte(kind)
	if size > 0 {
		p.bytes = member{size: size, bigEndian: true}.appendBits(p.bytes, bits)
	}
}

// putNarrowest uses the first width, from size up, that holds magnitude.
func (p *packer) putNarrowest(kind byte, size int, magnitude, bits uint64) {
	for size < 8 && magnitude >= 1<<(8*size) {
		kind, size = kind+1, 2*size
	}
	p.put(kind, size, bits)
}

func (p *packer) putLength(n int, fixed byte, fixedLimit int, sized byte, size int) {
	if n < fixedLimit {
		p.put(fixed|byte(n), 0, 0)
	} else {
		p.putNarrowest(sized, size, uint64(n), uint64(n))
	}
}

func (p *packer) pack(v lua.Value, depth int) {
	switch kind := v.Kind(); {
	case kind == lua.StringKind:
		p.putLength(len(v.Text()), packedFixText, 32, packedText8, 1)
		p.write(v.Text())
	case kind == lua.NumberKind:
		p.packNumber(v.Float())
	case kind == lua.BoolKind && v.Truthy():
		p.put(packedTrue, 0, 0)
	case kind == lua.BoolKind:
		p.put(packedFalse, 0, 0)
	case kind == lua.TableKind && depth < maxPackedDepth:
		p.packTable(v.Table(), depth+1)
	default:
		p.put(packedNil, 0, 0)
	}
}

func (p *packer) packNumber(f float64) {
	switch n := lua.Truncate(f); {
	case float64(n) != f && float64(float32(f)) == f:
		p.put(packedFloat32, 4, uint64(math.Float32bits(float32(f))))
	case float64(n) != f:
		p.put(packedFloat64, 8, math.Float64bits(f))
	case -32 <= n && n < 128:
		p.put(byte(n), 0, 0)
	case n > 0:
		p.putNarrowest(packedUint8, 1, uint64(n), uint64(n))
	default:
		p.putNarrowest(packedInt8, 1, uint64(^n)<<1, uint64(n))
	}
}

func (p *packer) packTable(t *lua.Table, depth int) {
	count, largest, isArray := shape(t)
	if isArray && count == largest {
		p.putLength(count, packedFixArray, 16, packedArray16, 2)
		for i := range count {
			p.pack(t.At(i+1), depth)
		}
		return
	}
	p.putLength(count, packedFixMap, 16, packedMap16, 2)
	for key, v := range t.All {
		p.pack(key, depth)
		p.pack(v, depth)
	}
}

// shape counts a table's keys, and gives the largest if all are whole numbers from 1 up.
func shape(t *lua.Table) (count, largest int, isArray bool) {
	isArray = true
	for key := range t.All {
		count++
		if f := key.Float(); key.Kind() == lua.NumberKind && f >= 1 && f <= math.MaxInt32 && f == math.Floor(f) {
			largest = max(largest, int(f))
		} else {
			isArray = false
		}
	}
	return count, largest, isArray
}

type unpacker struct {
	lua.Call
	whole, rest string
}

// unpackMessages reads up to limit values. Unless it is to read them all, its
// first result is the offset of the next one, or -1.
func unpackMessages(c lua.Call, limit, offset int) lua.Value {
	data := c.Text(1)
	all := limit == 0 && offset == 0
	if offset < 0 || limit < 0 {
		c.Fail("Invalid request to unpack with offset of %d and limit of %d.", offset, len(data))
	} else if offset > len(data) {
		c.Fail("Start offset %d greater than input length %d.", offset, len(data))
	}
	u := unpacker{c, data, data[offset:]}
	mark := c.Mark()
	for count := 1; u.rest != "" && (all || count <= limit); count++ {
		c.Push(u.unpack(0))
		if count >= lua.MaxResults {
			c.Fail("stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)")
		}
	}
	if all {
		return lua.Pushed
	}
	next := len(data) - len(u.rest)
	if u.rest == "" {
		next = -1
	}
	results := slices.Clone(c.Release(mark))
	c.Push(lua.Int(next))
	return c.Return(results...)
}

func (u *unpacker) take(size int) (taken string) {
	if size > len(u.rest) {
		u.Fail("Missing bytes in input.")
	}
	taken = u.rest[:size]
	u.rest = u.rest[size:]
	return taken
}

// number reads a big-endian number of the kind that a struct option names.
func (u *unpacker) number(option byte, size int) lua.Value {
	return member{option: option, size: size, bigEndian: true}.number(u.take(size))
}

func (u *unpacker) length(size int) int { return int(u.number('I', size).Float()) }

func (u *unpacker) unpack(depth int) lua.Value {
	u.Spend(0)
	if depth > maxDecodedDepth {
		u.Fail("stack overflow (too many nested values)")
	}
	switch kind := u.take(1)[0]; {
	case kind < packedFixMap || kind >= packedNegative:
		return lua.Int(int(int8(kind)))
	case kind < packedFixArray:
		return u.unpackMap(int(kind-packedFixMap), depth)
	case kind < packedFixText:
		return u.unpackArray(int(kind-packedFixArray), depth)
	case kind < packedNil:
		return u.Part(u.whole, u.take(int(kind-packedFixText)))
	case kind == packedNil:
		return lua.Nil
	case kind == packedFalse || kind == packedTrue:
		return lua.Bool(kind == packedTrue)
	case kind == packedFloat32:
		return u.number('f', 4)
	case kind == packedFloat64:
		return u.number('d', 8)
	case kind-packedUint8 < 4:
		return u.number('I', 1<<(kind-packedUint8))
	case kind-packedInt8 < 4:
		return u.number('i', 1<<(kind-packedInt8))
	case kind-packedText8 < 3:
		return u.Part(u.whole, u.take(u.length(1<<(kind-packedText8))))
	case kind-packedArray16 < 2:
		return u.unpackArray(u.length(2<<(kind-packedArray16)), depth)
	case kind-packedMap16 < 2:
		return u.unpackMap(u.length(2<<(kind-packedMap16)), depth)
	}
	u.Fail("Bad data format in input.")
	return lua.Nil
}

func (u *unpacker) unpackArray(length, depth int) lua.Value {
	mark := u.Mark()
	for range length {
		u.Push(u.unpack(depth + 1))
	}
	return u.ReleaseAsArray(mark).Value()
}

func (u *unpacker) unpackMap(length, depth int) lua.Value {
	mark := u.Mark()
	for range length {
		key := u.unpack(depth + 1)
		u.Push(key)
		u.Push(u.unpack(depth + 1))
		u.CheckKey(key)
	}
	return u.ReleaseAsFields(mark).Value()
}
