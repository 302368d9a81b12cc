package analyze

import (
	"strings"
	"unicode"
)

const (
	wildcard = '*'
	// longestPart is the length above which a part of a name is taken for an id, unless it starts with a word.
	longestPart = 64
	// Words of these lengths are ids if they are hexadecimal, or have a digit anywhere.
	shortestHexID   = 8
	shortestMixedID = 16
	shortestWord    = 3
	// A word may end in this many digits and still be a name, such as v2 or oauth2.
	versionDigits = 2
)

// The classes of a byte.
const (
	digit = 1 << iota
	hexLetter
	otherLetter
	atSign
	punctuation
	separator

	letter   = hexLetter | otherLetter
	wordByte = digit | letter
)

// splitter cuts names into parts, and replaces the ids in them.
type splitter struct {
	classes [256]uint8
	label   []byte
}

// AreSeparators reports whether all these characters can be Options.Separators.
func AreSeparators(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || r == wildcard || lowerWordRune(r) >= 0 })
}

func newSplitter(separators string) splitter {
	var s splitter
	for c := range s.classes {
		switch lower := c | 0x20; {
		case c >= '0' && c <= '9':
			s.classes[c] = digit
		case lower >= 'a' && lower <= 'f':
			s.classes[c] = hexLetter
		case lower >= 'g' && lower <= 'z' || c >= 0x80:
			s.classes[c] = otherLetter
		case c == '@':
			s.classes[c] = atSign
		default:
			s.classes[c] = punctuation
		}
	}
	for _, c := range []byte(separators) {
		s.classes[c] = separator
	}
	return s
}

// next returns the label of name's first part, valid until the next call. If
// a separator ends that part, the label ends in it too, and more is true.
func (s *splitter) next(name []byte) (label, rest []byte, more bool) {
	end, seen := 0, uint8(0)
	for ; end < len(name) && s.classes[name[end]] != separator; end++ {
		seen |= s.classes[name[end]]
	}
	more = end < len(name)
	part := name[:end]
	ending := name[end:min(end+1, len(name))]
	rest = name[end+len(ending):]
	switch {
	case seen&atSign != 0 || seen == digit || end > longestPart && !s.startsWithWord(part):
		s.label = append(s.label[:0], wildcard)
	case end > longestPart:
		s.foldWords(part)
		s.cutLabel()
	case seen&digit == 0 && (seen&otherLetter != 0 || end < shortestHexID):
		return name[:end+len(ending)], rest, more
	default:
		s.foldWords(part)
	}
	s.label = append(s.label, ending...)
	return s.label, rest, more
}

// startsWithWord tells a long part such as Django's views.decorators.cache.cache_page..GET.HASH from a random token.
func (s *splitter) startsWithWord(part []byte) bool {
	end := 1
	for end < longestPart && part[end] >= 'a' && part[end] <= 'z' {
		end++
	}
	return s.classes[part[0]]&letter != 0 && end >= shortestWord && s.classes[part[end]] == punctuation
}

// cutLabel puts a wildcard in place of the words that do not fit longestPart.
func (s *splitter) cutLabel() {
	if len(s.label) <= longestPart {
		return
	}
	end := longestPart
	for end > 0 && s.classes[s.label[end-1]] != punctuation {
		end--
	}
	s.label = append(s.label[:end], wildcard)
}

// foldWords makes one wildcard of ids that only punctuation parts, as in a UUID, a date or an address.
func (s *splitter) foldWords(part []byte) {
	s.label = s.label[:0]
	afterID := -1 // the label's length after the word before, if that was an id
	for len(part) > 0 {
		end := 0
		seen := uint8(0)
		letters := 0
		for ; end < len(part) && s.classes[part[end]]&wordByte != 0; end++ {
			seen |= s.classes[part[end]]
			if s.classes[part[end]] != digit {
				letters = end + 1
			}
		}
		switch word := part[:end]; {
		case end == 0:
			s.label = append(s.label, part[0])
			end = 1
		case afterID >= 0 && (isID(word, seen) || seen&otherLetter == 0 && (seen&digit != 0 || isGroup(part, end))):
			s.label = s.label[:afterID]
		case isID(word, seen):
			s.label = append(s.label, wildcard)
			afterID = len(s.label)
		case end-letters > versionDigits:
			s.label = append(append(s.label, word[:letters]...), wildcard)
			afterID = len(s.label)
		default:
			s.label = append(s.label, word...)
			afterID = -1
		}
		part = part[end:]
	}
}

func isID(word []byte, seen uint8) bool {
	return seen == digit || seen&otherLetter == 0 && len(word) >= shortestHexID || seen&digit != 0 && len(word) >= shortestMixedID
}

// isGroup reports whether part starts as the middle of a UUID does, which may have no digit.
func isGroup(part []byte, end int) bool { return end == 4 && len(part) > end && part[end] == '-' }
