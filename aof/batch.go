package aof

import (
	"encoding/binary"
	"slices"
)

// A record is one or more commands. All numbers are varints.
//
//	command:  argc<<2 | hasSetting<<1 | startsRecord
//	          database, clock (signed), cause           only with hasSetting
//	          length, bytes                             argc times
//
// A command without a setting has that of the command before it. The first
// command of a batch always has one, so batches can be joined in any way.
const (
	startsRecord = 1 << iota
	hasSetting
	argcShift = iota
)

// keptBuffer is the most that an emptied buffer keeps, so that one huge record does not pin its memory.
const keptBuffer = 8 << 20

// Cause says why a command ran.
type Cause uint8

const (
	// ByClient marks a client's command, or its effect.
	ByClient Cause = iota
	// Expired marks the deletion of something past its deadline.
	Expired
	// Evicted marks a deletion that made room under maxmemory.
	Evicted
	// Mark is no write, but a replica's bookkeeping.
	Mark
)

// String returns the cause as one word.
func (c Cause) String() string { return [...]string{"client", "expired", "evicted", "sync"}[c] }

// Command is one logged write. The commands of a record share its Seq.
type Command struct {
	Seq   uint64
	DB    int
	Clock int64 // the engine's clock, in Unix milliseconds
	Cause Cause
	Args  [][]byte
}

// setting is what neighbouring commands usually have in common.
type setting struct {
	db    int
	clock int64
	cause Cause
}

// Batch encodes records for Writer.Append. The zero value is ready for use.
type Batch struct {
	// parts, which have partsSize bytes, come before buf.
	parts     Parts
	partsSize int
	buf       []byte
	setting   setting
	records   int
	open      bool
}

// Add copies a command to the open record, and opens one if there is none.
func (b *Batch) Add(db int, clockMs int64, cause Cause, args [][]byte) {
	size := (4 + len(args)) * binary.MaxVarintLen64
	for _, arg := range args {
		size += len(arg)
	}
	buf := slices.Grow(b.buf, size)

	head := uint64(len(args)) << argcShift
	if !b.open {
		head |= startsRecord
		b.open = true
	}
	if now := (setting{db, clockMs, cause}); len(buf) > 0 && now == b.setting {
		buf = binary.AppendUvarint(buf, head)
	} else {
		b.setting = now
		buf = binary.AppendUvarint(buf, head|hasSetting)
		buf = binary.AppendUvarint(buf, uint64(db))
		buf = binary.AppendVarint(buf, clockMs)
		buf = append(buf, byte(cause))
	}
	at := len(buf)
	room := buf[:cap(buf)]
	for _, arg := range args {
		at += binary.PutUvarint(room[at:], uint64(len(arg)))
		at += copy(room[at:], arg)
	}
	b.buf = room[:at]
}

// EndRecord closes the open record, if there is one.
func (b *Batch) EndRecord() {
	if b.open {
		b.open = false
		b.records++
	}
}

// Open reports whether a command has been added since the last EndRecord.
func (b *Batch) Open() bool { return b.open }

// Parts returns all up to the end of the last AddPrepared, if there was one.
func (b *Batch) Parts() Parts { return b.parts }

// Bytes returns what has been encoded after Parts. It is valid until the next Add or Reset.
func (b *Batch) Bytes() []byte { return b.buf }

// Size is the number of bytes in Parts and Bytes.
func (b *Batch) Size() int { return b.partsSize + len(b.buf) }

// Records counts the closed records.
func (b *Batch) Records() int { return b.records }

// Reset empties the batch.
func (b *Batch) Reset() {
	if cap(b.buf) > keptBuffer {
		b.buf = nil
	}
	*b = Batch{buf: b.buf[:0]}
}
