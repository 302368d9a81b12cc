package keyspace

import "github.com/cairn/cairn/engine/intern"

// Most names follow one of a few patterns, and a record then holds a packed name: the pattern's number, and what the pattern leaves open.
//
//	name                 pattern              left open
//	user:1234567:cart    user:0000000:cart    seven hexadecimal digits, two to a byte
//	session:Zx8kQ2       session:             the rest as it is
//
// A pattern's text is one of these two forms, followed by digitsForm or prefixForm.
const (
	digitsForm = 'd'
	prefixForm = 'p'

	// placeholder stands for a digit. It cannot stand for itself, as it is a digit.
	placeholder = '0'

	// Names of these lengths can be packed. The digits are read a word at a time.
	minPatterned = wordSize
	maxPatterned = maxShortName
	wordSize     = 8
	// lookBack is how many bytes before its digits must be readable in a packed name's memory. A record's header sees to that.
	lookBack = wordSize - 1
)

var patterns intern.Table[pattern]

// pattern has either a prefix or steps.
type pattern struct {
	prefix []byte
	// steps cover a name of this length.
	steps  []step
	length int
	// digitBytes is what the digits take when packed.
	digitBytes int
}

// step is the eight bytes of a name from an offset on, or those of them that no earlier step has covered.
// It has at most one run of digits. Its masks have all bits set in the bytes that they select.
type step struct {
	covered, digits uint64
	// text has the bytes that are covered and are not digits.
	text   uint64
	offset uint8
	// The digits are in the word that ends with packed byte digitsAt. A shift to the right puts that of the name's byte i in nibble i.
	digitsAt, shift uint8
}

func parsePattern(text []byte) pattern {
	form := text[len(text)-1]
	text = text[:len(text)-1]
	if form == prefixForm {
		return pattern{prefix: text}
	}
	p := pattern{length: len(text)}
	for at, digits := 0, 0; at < len(text); {
		offset := min(at, len(text)-wordSize)
		s := step{offset: uint8(offset)}
		for ; at < offset+wordSize; at++ {
			lane := at - offset
			isDigit := text[at] == placeholder
			if isDigit && s.digits != 0 && text[at-1] != placeholder {
				break
			}
			s.covered |= 0xff << (8 * lane)
			if !isDigit {
				s.text |= uint64(text[at]) << (8 * lane)
				continue
			}
			s.digits |= 0xff << (8 * lane)
			p.digitBytes = digits/2 + 1
			s.digitsAt = uint8(p.digitBytes - 1)
			s.shift = uint8(64 - 8*p.digitBytes + 4*digits - 4*lane)
			digits++
		}
		p.steps = append(p.steps, s)
	}
	return p
}

const eachByte = 0x0101010101010101

// digitPairs has the two digits that each packed byte stands for.
var digitPairs = func() (pairs [256]uint16) {
	const digits = "0123456789abcdef"
	for i := range pairs {
		pairs[i] = uint16(digits[i%16]) | uint16(digits[i/16])<<8
	}
	return pairs
}()

func wordAt(b []byte, offset uint8) []byte { return b[offset : int(offset)+wordSize] }

// spell returns the covered bytes of a name. x is the word that has the step's digits.
func (s *step) spell(x uint64) uint64 {
	x >>= s.shift & 63
	low := uint64(digitPairs[byte(x)]) | uint64(digitPairs[byte(x>>8)])<<16
	high := uint64(digitPairs[byte(x>>16)]) | uint64(digitPairs[byte(x>>24)])<<16
	return (low|high<<32)&s.digits | s.text
}

// gather undoes spell, for digits that start as zeros. What is no digit gives any.
func (s *step) gather(digits, name []byte) {
	x := le.Uint64(wordAt(name, s.offset)) & s.digits
	isLetter := x >> 6 & eachByte
	x = (x&(0x0f*eachByte) + isLetter*9) & (0x0f * eachByte)
	x = (x | x>>4) & 0x00ff00ff00ff00ff
	x = (x | x>>8) & 0x0000ffff0000ffff
	x = (x | x>>16) & 0xffffffff
	word := wordAt(digits, s.digitsAt)
	le.PutUint64(word, le.Uint64(word)|x<<(s.shift&63))
}

// spells reports whether the pattern gives the name. digits is the packed digits, with lookBack bytes before them.
func (p *pattern) spells(digits, name []byte) bool {
	if len(name) != p.length {
		return false
	}
	var differences uint64
	for i := range p.steps {
		s := &p.steps[i]
		differences |= le.Uint64(wordAt(name, s.offset))&s.covered ^ s.spell(le.Uint64(wordAt(digits, s.digitsAt)))
	}
	return differences == 0
}

// hasName reports whether the record is that of a name.
func (r record) hasName(at layout, name []byte) bool {
	if !r.hasPackedName() {
		return string(r[at.name:at.deadline]) == string(name)
	}
	entry := patterns.At(r[at.name:])
	p := &entry.Parsed
	open := at.name + len(entry.Number)
	if p.steps != nil {
		return p.spells(r[open-lookBack:], name)
	}
	size := len(p.prefix)
	return len(name) >= size && string(name[size:]) == string(r[open:at.deadline]) && string(name[:size]) == string(p.prefix)
}

// nameRoom is where a packed name is spelled out.
type nameRoom [maxPatterned]byte

// name returns the record's name, which lies in the record or in room.
func (r record) name(at layout, room *nameRoom) []byte {
	if !r.hasPackedName() {
		return r[at.name:at.deadline:at.deadline]
	}
	entry := patterns.At(r[at.name:])
	p := &entry.Parsed
	open := at.name + len(entry.Number)
	if p.steps == nil {
		name := append(append(room[:0], p.prefix...), r[open:at.deadline]...)
		return name[:len(name):len(name)]
	}
	digits := r[open-lookBack:]
	for i := range p.steps {
		s := &p.steps[i]
		word := wordAt(room[:], s.offset)
		le.PutUint64(word, le.Uint64(word)&^s.covered|s.spell(le.Uint64(wordAt(digits, s.digitsAt))))
	}
	return room[:p.length:p.length]
}
