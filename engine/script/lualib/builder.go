package lualib

import "github.com/cairn/cairn/engine/script/lua"

// builder makes a string within the script's memory. A few bytes at a time may be appended directly, between calls of reserve.
type builder struct {
	lua.Call
	bytes []byte
	// taken is the length that the script has been charged for.
	taken int
}

func newBuilder(c lua.Call) builder { return builder{Call: c, bytes: c.Buffer()} }

// reserve charges for what has been appended, and for size bytes more.
func (b *builder) reserve(size int) {
	if len(b.bytes)+size > b.taken {
		b.take(size)
	}
}

func (b *builder) take(size int) {
	const ahead = 256
	more := len(b.bytes) + size + ahead - b.taken
	b.Take(more)
	b.taken += more
}

func (b *builder) write(text string) {
	b.reserve(len(text))
	b.bytes = append(b.bytes, text...)
}

func (b *builder) writeByte(c byte) { b.bytes = append(b.bytes, c) }

// writeValue writes a string or a number.
func (b *builder) writeValue(v lua.Value) {
	if v.Kind() == lua.NumberKind {
		b.bytes = lua.AppendNumber(b.bytes, v.Float())
	}
	b.write(v.Text())
}

// writeUntilPercent writes the start of a template, which is mostly too short to be worth a search and a copy.
func (b *builder) writeUntilPercent(template string) (rest string) {
	for ; template != "" && template[0] != '%'; template = template[1:] {
		b.reserve(1)
		b.writeByte(template[0])
	}
	return template
}

func (b *builder) value() lua.Value {
	b.Afford(len(b.bytes))
	return b.Finish(b.bytes)
}
