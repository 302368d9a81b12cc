package acl

import (
	"slices"
	"strings"
)

// spaces part the words of rules. Unicode's other spaces are as good in a pattern as any byte.
const spaces = " \t\n\v\f\r"

// Split returns the words of a line of rules.
func Split(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(spaces, r) })
}

// HasSpaces reports whether text would not stay one word in a file of rules.
func HasSpaces(text string) bool { return strings.ContainsAny(text, spaces+"\x00") }

// lowerASCII leaves other bytes alone, where strings.ToLower would replace those that are not UTF-8.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

// Line describes the user as ACL LIST does.
func (u *User) Line() string { return strings.Join(u.words((*Selector).rules), " ") }

// SavedWords are the words of a line that makes this user again. A word has spaces
// only if it is a whole selector, in which an inner parenthesis would be taken for the end.
func (u *User) SavedWords() []string { return u.words((*Selector).savedRules) }

func (u *User) words(rulesOf func(*Selector) []string) []string {
	words := append([]string{"user", u.name}, u.Flags()...)
	for _, hash := range u.hashes {
		words = append(words, "#"+hash)
	}
	words = append(words, rulesOf(u.selectors[0])...)
	for _, s := range u.selectors[1:] {
		rules := rulesOf(s)
		endsEarly := slices.ContainsFunc(rules[:len(rules)-1], func(rule string) bool { return strings.HasSuffix(rule, ")") })
		if endsEarly {
			rules = []string{strings.Join(rules, " ")}
		}
		rules[0] = "(" + rules[0]
		rules[len(rules)-1] += ")"
		words = append(words, rules...)
	}
	return words
}

// savedRules spells out a pattern of * that stands among others, because no pattern may follow ~*.
func (s *Selector) savedRules() []string {
	rules := s.rules()
	at := slices.Index(rules, "~*")
	if at >= 0 && !s.allKeys {
		rules[at] = "%RW~*"
	}
	return rules
}
