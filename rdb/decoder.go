package rdb

import "io"

// MaxFieldDeadline is the latest deadline that a hash field can have.
const MaxFieldDeadline = 1<<48 - 1

// Element is one step through a value. Only the fields of its type are set.
type Element struct {
	Member     []byte // of a list, set or sorted set; a hash's field; a piece of a string
	Value      []byte // of a hash's field
	MemberLen  int64  // exceeds len(Member) only under Clip
	ValueLen   int64  // exceeds len(Value) only under Clip
	StartsNode bool   // of a list that was serialized in nodes
	Score      float64
	Deadline   int64    // of a hash's field, in Unix milliseconds, or 0
	ID         StreamID // of a stream's entry
	Fields     [][]byte // of a stream's entry: names and values in turn
}

// Decoder reads one value at a time. The zero Decoder is ready, and reusing it
// saves all allocation. An element's bytes are valid until the next call.
type Decoder struct {
	Element

	// Format is the form in which the value was serialized.
	Format Format
	// Declared is what the input claims, perhaps falsely: the bytes of a
	// string, the nodes of a stream or a quicklist, or else the elements.
	Declared uint64
	// Module is the name of a module value's type.
	Module string
	// ModuleID has that name and the version of the value's encoding.
	ModuleID ModuleID

	// Clip, unless 0, lets the decoder drop the bytes of an element after that many. It may also be LeaveLong.
	Clip int
	// Tee, unless nil, gets the serialized bytes of each value as they are read.
	Tee io.Writer

	in    input
	next  func(*Decoder) bool
	start int64  // offset of the value
	size  int64  // of the value, or -1 while it is open
	left  uint64 // elements or nodes to come
	count uint64 // elements so far

	text         text
	long         longText
	node         node
	stream       streamReader
	baseDeadline int64
	templates    map[uint64]*template // of the file
	template     *template
	ownTemplate  template

	memberBuf, valueBuf, nodeBuf []byte
}

// Type is the data type of the value.
func (d *Decoder) Type() Type { return d.Format.Type() }

// TypeName is the name that TYPE replies with, which for a module's value is that of its own type.
func (d *Decoder) TypeName() string {
	if d.Type() == Module {
		return d.Module
	}
	return d.Type().String()
}

// Next reads the next element. After it has returned false, check Err.
func (d *Decoder) Next() bool {
	if d.size >= 0 {
		return false
	}
	if d.next(d) && d.in.err == nil {
		d.count++
		return true
	}
	d.finish()
	return false
}

// finish closes a value that has been read to its end.
func (d *Decoder) finish() {
	d.size = d.in.offset() - d.start
	if d.in.tee != nil {
		d.in.flushTee()
		d.in.tee = nil
	}
}

// Skip reads and checks the rest of the value.
func (d *Decoder) Skip() error {
	if d.size < 0 {
		clip := d.Clip
		d.Clip = 1
		for d.Next() {
			continue
		}
		d.Clip = clip
	}
	return d.in.err
}

// Err is the *Error that stopped the decoder, if any.
func (d *Decoder) Err() error { return d.in.err }

// Reject stops the decoder over a fault that the caller found, such as a
// duplicate, and returns an error that says where.
func (d *Decoder) Reject(what string) error {
	d.in.invalid(what)
	return d.in.err
}

// Size is the number of serialized bytes of a value that was read to its end.
func (d *Decoder) Size() int64 { return d.size }

// Len is the number of elements, or a string's bytes, of a value that was read to its end.
func (d *Decoder) Len() int64 {
	if t := d.Type(); t == String || t == Array || t == PathHash {
		return int64(d.Declared)
	}
	return int64(d.count)
}

// IsEmpty reports whether a value that was read to its end is a collection
// without elements. Old files may have them, and servers pass over them.
func (d *Decoder) IsEmpty() bool { return d.count == 0 && traits[d.Type()].vanishes }

// OpenValue starts on a bare value, such as Tee has got.
func (d *Decoder) OpenValue(f Format, r io.Reader) error {
	d.in.resetReader(r)
	if f.Type() == 0 {
		d.rejectType(newestRedis, f.code())
	} else {
		d.open(f)
	}
	return d.in.err
}

func (d *Decoder) openCode(v Version, code byte) {
	if f, ok := v.format(code); ok {
		d.open(f)
	} else {
		d.rejectType(v, code)
	}
}

func (d *Decoder) rejectType(v Version, code byte) {
	d.size = 0
	d.in.invalid(v.unknown(code))
}

func (d *Decoder) open(f Format) {
	d.Format = f
	d.next = layouts[f].next
	d.long.length = 0
	d.start = d.in.offset()
	d.size = -1
	d.count = 0
	d.Deadline = 0
	d.StartsNode = false
	if d.Tee != nil {
		d.in.tee = d.Tee
		d.in.teed = d.in.pos
	}
	layouts[f].open(d)
}
