// Package value defines what a key holds. Each type's encodings live in a
// sub-package, with one Description, and package types has the table of those.
// The keyspace stores values without knowing any of them.
package value

// Value is the content of one key, in one of two forms: packed bytes, which
// the keyspace keeps inside the key's record, or an Object on the heap.
//
// The zero Value is a missing key. Every collection treats it as empty, and
// returns to it when its last element goes.
type Value struct {
	Kind   Kind
	Packed []byte
	Object Object
}

// Object is the form of a value that is too large to pack.
type Object interface {
	// Clone returns an independent copy in far less than linear time, by
	// sharing nodes that both sides then copy on write. Another goroutine may
	// read the copy while the original changes.
	Clone() Object
	// Size is the heap that the object holds, in bytes. It takes constant time.
	Size() int64
}

// Expiring is an Object whose elements can have deadlines of their own.
type Expiring interface {
	Object
	// NextDeadline is a Unix time in milliseconds before which no element is
	// due, or NoDeadline. It takes constant time.
	NextDeadline() int64
}

// Warmable is an Object of which most commands use the same few bytes.
type Warmable interface {
	Object
	// Warm loads those bytes into the processor's cache. Its result only keeps
	// the compiler from dropping the loads.
	Warm() byte
}

// NoDeadline is the deadline of a key or an element that never expires.
const NoDeadline int64 = 0

// Exists reports whether v is anything but a missing key.
func (v *Value) Exists() bool { return v.Kind != Missing }

// Clone returns a copy that later changes to v do not reach.
func (v *Value) Clone() Value {
	if v.Object != nil {
		return Value{Kind: v.Kind, Object: v.Object.Clone()}
	}
	return Value{Kind: v.Kind, Packed: append([]byte(nil), v.Packed...)}
}

// Clear makes v a missing key, and keeps its buffer for reuse.
func (v *Value) Clear() { *v = Value{Packed: v.Packed[:0]} }

// Limits are the thresholds past which Redis leaves a compact encoding.
type Limits struct {
	HashEntries   int64 // hash-max-listpack-entries
	HashValue     int64 // hash-max-listpack-value
	SetIntEntries int64 // set-max-intset-entries
	SetEntries    int64 // set-max-listpack-entries
	SetValue      int64 // set-max-listpack-value
	ZSetEntries   int64 // zset-max-listpack-entries
	ZSetValue     int64 // zset-max-listpack-value
	ListSize      int64 // list-max-listpack-size: entries, or -1 to -5 for 4 to 64 KiB
	StreamEntries int64 // stream-node-max-entries
	StreamBytes   int64 // stream-node-max-bytes
}

// Touch loads a byte from each place. The loop is so short that the waits for
// memory overlap. It is not inlined, or the compiler would drop the loads.
//
//go:noinline
func Touch(places []*byte) (sum byte) {
	for _, place := range places {
		sum += *place
	}
	return sum
}
