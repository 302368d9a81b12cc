package lualib

import (
	"strings"

	"github.com/cairn/cairn/engine/script/lua"
)

// byteSet has a bit for each byte.
type byteSet [4]uint64

var anyByte = byteSet{}.complement()

func (s *byteSet) has(c byte) bool { return s[c>>6]&(1<<(c&63)) != 0 }

func (s *byteSet) add(c byte) { s[c>>6] |= 1 << (c & 63) }

func (s *byteSet) addAll(other byteSet) {
	for i, word := range other {
		s[i] |= word
	}
}

func (s byteSet) complement() byteSet { return byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

func (s *byteSet) meets(other *byteSet) bool {
	return s[0]&other[0]|s[1]&other[1]|s[2]&other[2]|s[3]&other[3] != 0
}

// leading counts the bytes at the start of text that are in the set.
func (s *byteSet) leading(text string) int {
	for i := range len(text) {
		if !s.has(text[i]) {
			return i
		}
	}
	return len(text)
}

func bytesIn(text string) (s byteSet) {
	for _, c := range []byte(text) {
		s.add(c)
	}
	return s
}

// classSet is the bytes of one class of a pattern: x, %x or [set].
func classSet(class string) byteSet {
	switch class[0] {
	case '.':
		return anyByte
	case '%':
		return namedClasses[class[1]]
	case '[':
		members, negated := strings.CutPrefix(class[1:len(class)-1], "^")
		if negated {
			return bracketedSet(members).complement()
		}
		return bracketedSet(members)
	}
	return bytesIn(class)
}

func bracketedSet(members string) (s byteSet) {
	for members != "" {
		switch {
		case members[0] == '%' && len(members) > 1:
			s.addAll(namedClasses[members[1]])
			members = members[2:]
		case len(members) > 2 && members[1] == '-':
			for c := int(members[0]); c <= int(members[2]); c++ {
				s.add(byte(c))
			}
			members = members[3:]
		default:
			s.add(members[0])
			members = members[1:]
		}
	}
	return s
}

// namedClasses has the set of each %x.
var namedClasses = func() (sets [256]byteSet) {
	for name := range sets {
		if !isLetter(byte(name)) {
			sets[name].add(byte(name))
			continue
		}
		for c := range 256 {
			if inNamedClass(byte(name), byte(c)) {
				sets[name].add(byte(c))
			}
		}
	}
	return sets
}()

const lowerCaseBit = 'a' - 'A'

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|lowerCaseBit)-'a' < 26 }

// inNamedClass tests %a and its kin. A capital letter names the opposite class.
func inNamedClass(name, c byte) (in bool) {
	switch name | lowerCaseBit {
	case 'a':
		in = isLetter(c)
	case 'c':
		in = c < ' ' || c == 0x7f
	case 'd':
		in = isDigit(c)
	case 'l':
		in = c-'a' < 26
	case 'p':
		in = ' ' < c && c < 0x7f && !isLetter(c) && !isDigit(c)
	case 's':
		in = strings.IndexByte(lua.Spaces, c) >= 0
	case 'u':
		in = c-'A' < 26
	case 'w':
		in = isLetter(c) || isDigit(c)
	case 'x':
		in = isDigit(c) || (c|lowerCaseBit)-'a' < 6
	case 'z':
		in = c == 0
	default:
		return name == c
	}
	return in == (name&lowerCaseBit != 0)
}
