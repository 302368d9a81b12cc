package str

import "github.com/cairn/cairn/engine/value"

// Builder makes a string from text that arrives in parts. The zero Builder is
// ready. For text that is at hand whole, Make is faster.
type Builder struct {
	pending []byte  // the text that is not in pieces yet
	long    *pieces // nil while the text may still be packed
	room    [8]byte
}

// Reset starts a new string.
func (b *Builder) Reset() { b.pending, b.long = b.pending[:0], nil }

// Write adds p to the end of the string. It never fails.
func (b *Builder) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(b.pending) == MaxPacked {
			b.flush()
		}
		n := min(len(rest), MaxPacked-len(b.pending))
		b.pending = append(b.pending, rest[:n]...)
		rest = rest[n:]
	}
	return len(p), nil
}

// WriteZeros adds so many zeros to the end of the string, and takes no memory for a long run.
func (b *Builder) WriteZeros(count int) {
	if count <= MaxPacked-len(b.pending) {
		b.pending = append(b.pending, make([]byte, count)...)
		return
	}
	b.flush()
	b.long.grow(b.long.length + count)
}

// flush moves whole pieces at a time, so that each is allocated once.
func (b *Builder) flush() {
	if b.long == nil {
		b.long = new(pieces)
	}
	end := b.long.length
	b.long.grow(end + len(b.pending))
	b.long.write(b.pending, end)
	b.pending = b.pending[:0]
}

// Value returns the string. Its Packed is valid until the next Reset.
func (b *Builder) Value() value.Value {
	if b.long == nil {
		return Make(b.pending, b.room[:])
	}
	b.flush()
	return value.Value{Kind: value.StringRaw, Object: b.long}
}
