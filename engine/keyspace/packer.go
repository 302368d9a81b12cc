package keyspace

import "github.com/cairn/cairn/engine/intern"

const (
	// A run of hexadecimal digits is taken for part of an id if it has a decimal one, or is as long as the shortest group of a UUID.
	minLetterRun = 4
	// minPrefix is the shortest prefix that saves more than its number takes.
	minPrefix = intern.MaxNumberSize + 1
	// A prefix fits names that a pattern of digits would pack better, so every so many of them are looked at anew.
	prefixTrust = 16
)

// storedName is a name as a record holds it.
type storedName struct {
	bytes  []byte
	packed bool
}

// packer packs the names of new records, for one goroutine. The zero packer is ready.
type packer struct {
	// recent has the pattern that last served names of a likeness. It spares most names the search for theirs.
	recent  [1 << 8]*intern.Entry[pattern]
	trusted uint
	room    [lookBack + intern.MaxNumberSize + maxPatterned]byte
}

// pack returns a name as it is to be stored, which holds until the next call.
func (p *packer) pack(name []byte) storedName {
	if len(name) < minPatterned || len(name) > maxPatterned {
		return storedName{bytes: name}
	}
	// A name that starts with its id is like many others, each of which soon has its pattern.
	likeness := byte(len(name)) + name[0]*16 + name[1]*5
	if recent := p.recent[likeness]; recent != nil {
		p.trusted++
		if recent.Parsed.steps != nil || p.trusted%prefixTrust != 0 {
			if packed := p.apply(recent, name); packed != nil {
				return storedName{packed, true}
			}
		}
	}
	found := p.findDigits(name)
	if found == nil {
		found = p.findPrefix(name)
	}
	if found == nil {
		return storedName{bytes: name}
	}
	p.recent[likeness] = found
	return storedName{p.apply(found, name), true}
}

// apply packs a name, or returns nil if the pattern does not fit.
func (p *packer) apply(entry *intern.Entry[pattern], name []byte) []byte {
	found := &entry.Parsed
	if found.steps == nil {
		size := len(found.prefix)
		if len(name) < size || string(name[:size]) != string(found.prefix) {
			return nil
		}
		return append(append(p.room[:0], entry.Number...), name[size:]...)
	}
	if len(name) != found.length {
		return nil
	}
	digits := p.room[:lookBack+found.digitBytes]
	clear(digits)
	for i := range found.steps {
		found.steps[i].gather(digits, name)
	}
	if !found.spells(digits, name) {
		return nil
	}
	packed := digits[lookBack-len(entry.Number):]
	copy(packed, entry.Number)
	return packed
}

func isDecimal(c byte) bool     { return c-'0' < 10 }
func isHexadecimal(c byte) bool { return isDecimal(c) || c-'a' < 6 }

// findDigits returns the pattern that the name has without its ids, or nil.
func (p *packer) findDigits(name []byte) *intern.Entry[pattern] {
	text := append(p.room[:0], name...)
	hasID := false
	for start := 0; start < len(text); {
		end := start
		hasDecimal := false
		for ; end < len(text) && isHexadecimal(text[end]); end++ {
			hasDecimal = hasDecimal || isDecimal(text[end])
		}
		if hasDecimal || end-start >= minLetterRun {
			hasID = true
			for i := start; i < end; i++ {
				text[i] = placeholder
			}
		}
		start = end + 1
	}
	if !hasID {
		return nil
	}
	return patterns.Find(append(text, digitsForm), parsePattern)
}

// findPrefix returns the pattern of the name's folders before its first number, or nil. A lone digit, as in ":1:" or "v2:", is no number.
func (p *packer) findPrefix(name []byte) *intern.Entry[pattern] {
	size := 0
	for i, c := range name {
		if c == ':' || c == '/' {
			size = i + 1
		} else if i > 0 && isDecimal(name[i-1]) {
			break
		}
	}
	if size < minPrefix {
		return nil
	}
	return patterns.Find(append(append(p.room[:0], name[:size]...), prefixForm), parsePattern)
}
