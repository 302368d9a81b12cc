package rdb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Key is what a file says of a key besides its value.
type Key struct {
	DB           int
	Name         []byte
	Deadline     int64 // Unix milliseconds, or 0
	IdleSeconds  uint64
	Frequency    uint8 // Redis's logarithmic counter
	HasIdle      bool
	HasFrequency bool
	HasMetadata  bool // modules have attached data to it, which was skipped
}

// RecordKind says which of a Reader's fields are set.
type RecordKind uint8

// The records of a file.
const (
	KeyRecord        RecordKind = iota + 1 // Key and Value
	AuxRecord                              // Name and Text
	FunctionRecord                         // Text, a library's source
	ResizeRecord                           // Key.DB and Count, the keys that it claims to have
	ModuleAuxRecord                        // Name, a module's, and Count, the bytes skipped
	SlotImportRecord                       // Name, of a migration that was under way
	templateRecord                         // Text, the names of the fields; the reader keeps it for the hashes that follow
)

// Reader walks the records of an RDB file. Their bytes are valid until the next call of Next.
//
//	REDIS0011 or VALKEY080 | records... | FF | CRC-64 of all before it, from version 5
type Reader struct {
	Version Version
	// Checksummed is true once the file's end has shown a right checksum. Files may have none.
	Checksummed bool
	// OnResize, unless nil, hears of each ResizeRecord that NextKey passes.
	OnResize func(db int, keys uint64)

	Kind  RecordKind
	Key   Key
	Value Decoder
	Name  string
	Text  []byte
	Count uint64

	lastKey []byte // nil before the first
	inKey   bool
	ended   bool
	// A reader that is salvaging leaves the checksum to its Survey. One that is probing must also remember nothing.
	salvaging, probing bool
}

// HasHeader reports whether data that starts with these bytes claims to be an RDB file.
func HasHeader(start []byte) bool {
	return bytes.HasPrefix(start, []byte("REDIS")) || bytes.HasPrefix(start, []byte("VALKEY"))
}

// NewReader reads the header of a file. It buffers src itself.
func NewReader(src io.Reader) (*Reader, error) {
	r := &Reader{}
	in := &r.Value.in
	in.resetReader(src)
	r.Value.templates = map[uint64]*template{}
	header := string(in.fixed(HeaderSize))
	number, _ := strconv.ParseUint(strings.TrimLeftFunc(header, unicode.IsLetter), 10, 16)
	r.Version = Version(number)
	switch {
	case !HasHeader([]byte(header)):
		in.invalid("not an RDB file")
	case !r.Version.readable() || r.Version.String() != header:
		in.fail(fmt.Errorf("%w %q", ErrVersion, header))
	}
	if in.err != nil {
		return nil, in.err
	}
	return r, nil
}

// Next moves to the next record, checking whatever is unread of the current
// value. After it has returned false, check Err.
func (r *Reader) Next() bool {
	in := &r.Value.in
	if r.inKey {
		if r.Value.Skip() != nil {
			return false
		}
		r.inKey, r.lastKey, r.Key.Name = false, r.Key.Name, r.lastKey
	}
	r.Kind = 0
	r.Key = Key{DB: r.Key.DB, Name: r.Key.Name[:0]}
	for r.Kind == 0 && !r.ended && in.err == nil {
		if op := in.uint8(); op < opTemplate {
			r.readKey(op)
		} else {
			r.readOther(op)
		}
	}
	return !r.ended && in.err == nil
}

func (r *Reader) readKey(code byte) {
	d := &r.Value
	f, ok := r.Version.format(code)
	if !ok {
		r.rejectKey(code)
		return
	}
	name, _ := d.read(&d.memberBuf, 0)
	if r.Key.Name == nil {
		r.Key.Name = []byte{}
	}
	r.Kind = KeyRecord
	r.Key.Name = append(r.Key.Name, name...)
	r.inKey = d.in.err == nil
	d.open(f)
}

// rejectKey names the key of an unknown type, if a short name follows the type byte.
func (r *Reader) rejectKey(code byte) {
	in := &r.Value.in
	if code < lowestOpcode && in.pos < len(in.buf) {
		ahead := input{buf: in.buf[in.pos:]}
		if size := ahead.length(); ahead.err == nil && size <= uint64(len(ahead.buf)-ahead.pos) && isText(ahead.buf[ahead.pos:][:size]) {
			r.Key.Name = append(r.Key.Name, ahead.some(size)...)
			r.inKey = true
		}
	}
	r.Value.rejectType(r.Version, code)
}

func (r *Reader) readOther(op byte) {
	d, in := &r.Value, &r.Value.in
	switch op {
	case opDeadlineMs:
		r.Key.Deadline = deadlineOf(in.millis())
	case opDeadline:
		r.Key.Deadline = deadlineOf(int64(int32(binary.LittleEndian.Uint32(in.fixed(4)))) * 1000)
	case opIdle:
		r.Key.IdleSeconds = in.length()
		r.Key.HasIdle = true
	case opFrequency:
		r.Key.Frequency = in.uint8()
		r.Key.HasFrequency = true
	case opSelect:
		r.readSelect()
	case opResize:
		r.Kind, r.Count = ResizeRecord, in.length()
		in.length()
	case opAux:
		r.Kind, r.Name, r.Text = AuxRecord, string(d.readCopy()), d.readCopy()
	case opFunction:
		r.Kind, r.Text = FunctionRecord, d.readCopy()
	case opFunctionPreGA:
		in.invalid("function library from a release candidate of Redis 7.0")
	case opModuleAux:
		start := in.offset()
		r.Kind = ModuleAuxRecord
		r.Name = ModuleID(in.length()).Name()
		d.skipModule()
		r.Count = uint64(in.offset() - start)
	case opSlotInfo:
		_, _, _ = in.length(), in.length(), in.length() // slot, keys, deadlines
	case opTemplate:
		if r.Version.IsValkey() {
			in.invalid("opcode 242, a write between the keys of a full sync without a fork, which Cairn does not read")
		} else {
			r.readTemplate()
		}
	case opDialect:
		r.readDialect()
	case opEnd:
		r.readEnd()
	}
}

func (r *Reader) readSelect() {
	if db := r.Value.in.length(); db <= math.MaxInt32 {
		r.Key.DB = int(db)
	} else {
		r.Value.in.invalid("database number out of range")
	}
}

func (r *Reader) readDialect() {
	d, in := &r.Value, &r.Value.in
	if r.Version.IsValkey() {
		r.Kind, r.Name = SlotImportRecord, string(d.readCopy())
		for range in.count {
			_, _ = in.length(), in.length() // first and last slot
		}
		return
	}
	r.Key.HasMetadata = true
	for range in.count {
		in.fixed(4) // the class
		d.skipModule()
	}
}

func (r *Reader) readEnd() {
	in := &r.Value.in
	r.ended = true
	if r.Version < 5 || r.salvaging {
		return
	}
	sum := in.sum()
	stored := in.uint64()
	r.Checksummed = stored == sum
	if !r.Checksummed && stored != 0 {
		in.fail(ErrChecksum)
	}
}

// Err is the *Error that stopped the reader or its Value, if any.
func (r *Reader) Err() error {
	var err *Error
	if !errors.As(r.Value.in.err, &err) {
		return nil
	}
	err.LastKey = r.lastKey
	if r.inKey {
		err.Key = r.Key.Name
	}
	return err
}

// Offset is the number of bytes read.
func (r *Reader) Offset() int64 { return r.Value.in.offset() }

// Rest is the input after the end of the file, such as an AOF's commands.
func (r *Reader) Rest() io.Reader {
	in := &r.Value.in
	return io.MultiReader(bytes.NewReader(in.buf[in.pos:]), in.src)
}
