package value

import (
	"math"

	"github.com/cairn/cairn/rdb"
)

// Description is all that the code outside a type's package and commands knows of the type.
// Snapshots, restarts, DUMP, RESTORE, full syncs, imports, DEBUG DIGEST and the tools go by it.
//
// It has no function for a value's size, which the value itself tells: the length of Packed, or Object.Size.
type Description struct {
	Type Type

	// Stored is the type that payloads and RDB files give the value.
	Stored rdb.Type
	// Module is set only if that is rdb.Module. Its version is the one that Encode
	// writes. A Decoder gets values of every version, and rejects those it does not know.
	Module rdb.ModuleID

	// Shape is what an encoder must be told before Encode. It repeats Stored and Module.
	Shape func(v *Value) rdb.Shape
	// Encode writes the elements. It stops once the encoder has failed. It runs
	// outside the lock, on a clone, and must not write to the value.
	Encode func(e *rdb.Encoder, v *Value)
	// NewDecoder returns a Decoder for one goroutine.
	NewDecoder func() Decoder

	// DigestNumber is Redis's number for the type, with which its digest starts.
	DigestNumber uint32
	// Digest takes in the content, as Redis does, whatever the encoding.
	Digest func(d Digester, v *Value)

	// Parts is nil unless elements can have deadlines of their own.
	Parts *Parts
}

// Decoder builds values of one type, and keeps its buffers from one to the next.
type Decoder interface {
	// Decode reads a value that has just been opened, and checks what package rdb cannot, such
	// as duplicates. Any fault stays in the input, as by Reject, and the result is then of no use.
	// A result's Packed lasts until the next call, and may point into the input.
	Decode(in *rdb.Decoder, how *Decoding) Value
}

// Decoding is how values are to be built.
type Decoding struct {
	// Limits decide their kinds.
	Limits *Limits
	// KeepsSigns gives back a score of -0, which Redis would load as 0.
	KeepsSigns bool
	// Admit, unless nil, is asked about each element of a collection
	// that has just been read, and those that it refuses are left out.
	Admit func() bool
}

// Refuses reports whether the element that has just been read is to be left out.
func (d *Decoding) Refuses() bool { return d.Admit != nil && !d.Admit() }

// SizeHint is the number of elements that an input claims to have, perhaps falsely.
func SizeHint(in *rdb.Decoder) int { return int(min(in.Declared, math.MaxInt32)) }

// RejectDuplicate stops an input in which a member or a field came twice.
func RejectDuplicate(in *rdb.Decoder) {
	_ = in.Reject("duplicate in a " + in.TypeName()) // The error stays in the input.
}

// Digester is a running digest.
type Digester interface {
	// Mix takes in bytes whose order matters.
	Mix(data []byte)
	// Add takes in bytes whose order among others does not matter.
	Add(data []byte)
	// AddPair is Add for a member and what belongs to it.
	AddPair(first, second []byte, hasDeadline bool)
}

// Parts describes elements that have deadlines of their own. The keyspace
// learns of those from Value.NextDeadline, and sweeps the key when one is due.
type Parts struct {
	// MaxDeadline is the latest that an element can have.
	MaxDeadline int64
	// RemoveDue removes up to limit elements whose deadlines are before now,
	// earliest first, and returns their names. At least one must be due.
	RemoveDue func(v *Value, now int64, limit int) [][]byte
	// Moved returns a copy in which each deadline is what move makes of it, which may be NoDeadline.
	Moved func(v *Value, move func(deadline int64) int64) Value
}
