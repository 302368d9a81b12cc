package value

import "encoding/binary"

// DeadlineSize is the size of a field's deadline, which is little-endian.
const DeadlineSize = 6

// Flat is an Object that is only bytes: those that Packed would be, were they fewer.
type Flat interface {
	Object
	Bytes() []byte
}

// Deadlines are those of a value's first fields, in ascending order. The bytes of
// a HashListpackEx start with them, so that the keyspace can tell when it is due:
//
//	count, as a uvarint | deadlines | fields
type Deadlines []byte

// Deadlines returns those of a value that lists them, and where in its bytes they start.
func (v *Value) Deadlines() (list Deadlines, start int) {
	b := v.Packed
	if flat, ok := v.Object.(Flat); ok {
		b = flat.Bytes()
	}
	count, start := binary.Uvarint(b)
	return b[start:][:count*DeadlineSize], start
}

// Len is the number of deadlines.
func (d Deadlines) Len() int { return len(d) / DeadlineSize }

// At returns the deadline of the field of a rank, which may be NoDeadline.
func (d Deadlines) At(rank int) int64 {
	if rank >= d.Len() {
		return NoDeadline
	}
	b := d[rank*DeadlineSize:]
	return int64(binary.LittleEndian.Uint32(b)) | int64(binary.LittleEndian.Uint16(b[4:]))<<32
}

// Append adds a deadline.
func (d Deadlines) Append(deadline int64) Deadlines {
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint32(d, uint32(deadline)), uint16(deadline>>32))
}

// MayExpireInParts is a quick test that is true if NextDeadline can be a time.
func (v *Value) MayExpireInParts() bool { return v.Object != nil || v.Kind.listsDeadlines() }

// NextDeadline is a time before which no element of v is due, or NoDeadline.
func (v *Value) NextDeadline() int64 {
	if v.Kind.listsDeadlines() {
		list, _ := v.Deadlines()
		return list.At(0)
	}
	if parts, ok := v.Object.(Expiring); ok {
		return parts.NextDeadline()
	}
	return NoDeadline
}
