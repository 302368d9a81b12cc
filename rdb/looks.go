package rdb

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

const (
	// wellKnown is how many names must have been seen before one can be called unlike them.
	wellKnown = 16
	// maxBeginnings is where the names of a file are taken to have no common beginnings.
	maxBeginnings = 4096
)

// looks is what the names in a file are like.
type looks struct {
	texts int64
	// The names that are no text have had these lengths, and these first two bytes.
	lengths map[int]bool
	starts  map[[2]byte]bool
	// beginnings counts all names by their first bytes.
	beginnings map[beginning]int64
}

type beginning [3]byte

func beginningOf(name []byte) (b beginning) {
	for i, c := range name[:min(len(name), len(b))] {
		b[i] = c
		if c-'0' < 10 {
			b[i] = '0'
		}
	}
	return b
}

func newLooks() looks {
	return looks{lengths: map[int]bool{}, starts: map[[2]byte]bool{}, beginnings: map[beginning]int64{}}
}

func isText(name []byte) bool {
	return len(name) > 0 && utf8.Valid(name) && !bytes.ContainsFunc(name, unicode.IsControl)
}

// learn takes a name that was read in step.
func (l *looks) learn(name []byte) {
	if isText(name) {
		l.texts++
	} else if len(name) >= 2 {
		l.lengths[len(name)] = true
		l.starts[[2]byte(name)] = true
	}
}

// count takes any name.
func (l *looks) count(name []byte) {
	if len(l.beginnings) < maxBeginnings {
		l.beginnings[beginningOf(name)]++
	}
}

// forget undoes count.
func (l *looks) forget(name []byte) {
	if b := beginningOf(name); l.beginnings[b] > 1 {
		l.beginnings[b]--
	} else if len(l.beginnings) < maxBeginnings {
		delete(l.beginnings, b)
	}
}

// isUsual reports whether a name is like those that the file has had.
func (l *looks) isUsual(name []byte) bool {
	return isText(name) || len(name) >= 2 && (l.lengths[len(name)] || l.starts[[2]byte(name)])
}

// standsOut reports whether only a few of so many keys begin like a name, though most of them have their like.
func (l *looks) standsOut(name []byte, keys, few int64) bool {
	kinds := len(l.beginnings)
	return kinds < maxBeginnings && int64(kinds)*wellKnown <= keys && l.beginnings[beginningOf(name)] <= few
}
