package analyze

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/tools/jsonl"
)

// How much of a key's name is kept: in a list, and as an example, of which the tree has thousands.
const (
	longestName    = 16 << 10
	longestExample = 1 << 10
)

// KeyName says enough of a key to find it again.
type KeyName struct {
	Source int        `json:"source"` // an index of Report.Sources
	DB     int        `json:"db"`
	Name   jsonl.Text `json:"key"`
	// NameBytes is the length of the whole name. If Name is only its start, Digest stands for all of it.
	NameBytes int    `json:"key_bytes"`
	Digest    string `json:"key_digest,omitempty"`
}

func (k *key) name(longest int) KeyName {
	n := KeyName{Source: k.source, DB: k.DB, Name: bytes.Clone(startOf(k.Name, longest)), NameBytes: k.nameLen}
	if len(n.Name) < k.nameLen {
		n.Digest = k.digest
	}
	return n
}

// startOf is at most so many bytes of a name, and does not end inside a character.
func startOf(name []byte, longest int) []byte {
	if len(name) <= longest {
		return name
	}
	for end := longest; end > longest-utf8.UTFMax; end-- {
		if utf8.RuneStart(name[end]) {
			return name[:end]
		}
	}
	return name[:longest]
}

// Escaped is a name with Go's escapes for what cannot be printed, as `cairn get --escape` reads them.
func Escaped(name []byte) string {
	quoted := strconv.Quote(string(name))
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

// Abridger shortens the names of one list, and keeps them apart.
//
// Long names often share both ends, as queries and URLs do. So besides its ends,
// a name keeps a few characters around each place where another one parts from it.
type Abridger struct {
	width  int
	sorted [][]byte
	shared []int // the bytes that each of sorted starts with in common with the one before
}

// forkContext is the number of characters that are kept on each side of a fork.
const forkContext = 8

// NewAbridger returns one that leaves names of up to width characters whole.
func NewAbridger[Row any](width int, rows []Row, name func(Row) []byte) *Abridger {
	a := &Abridger{width: width}
	for _, row := range rows {
		a.sorted = append(a.sorted, name(row))
	}
	slices.SortFunc(a.sorted, bytes.Compare)
	a.sorted = slices.CompactFunc(a.sorted, bytes.Equal)
	a.shared = make([]int, len(a.sorted))
	for i := 1; i < len(a.sorted); i++ {
		before, after := a.sorted[i-1], a.sorted[i]
		for a.shared[i] < len(before) && before[a.shared[i]] == after[a.shared[i]] {
			a.shared[i]++
		}
	}
	return a
}

// Forks lists, in ascending order, the offsets at which other names of the list part from this one.
func (a *Abridger) Forks(name []byte) (offsets []int) {
	at, found := slices.BinarySearchFunc(a.sorted, name, bytes.Compare)
	if !found {
		return nil
	}
	before := slices.Clone(a.shared[1 : at+1])
	slices.Reverse(before)
	for _, outwards := range [][]int{before, a.shared[at+1:]} {
		least := len(name) + 1
		for _, shared := range outwards {
			if shared < least {
				least = shared
				offsets = append(offsets, shared)
			}
		}
	}
	slices.Sort(offsets)
	return offsets
}

// Shown is a name of the list, escaped, with an ellipsis for each stretch that is left out.
func (a *Abridger) Shown(name []byte) string {
	whole := Escaped(name)
	if len(name) == 0 {
		return `""`
	}
	if utf8.RuneCountInString(whole) <= a.width {
		return whole
	}
	characters := bytes.Split(name, nil)
	kept := make([]bool, len(characters))
	keep := func(from, to int) {
		for i := max(from, 0); i < min(to, len(kept)); i++ {
			kept[i] = true
		}
	}
	keep(0, fitting(characters, a.width/2, 0, 1))
	keep(len(kept)-fitting(characters, a.width/4, len(kept)-1, -1), len(kept))
	for _, offset := range a.Forks(name) {
		at := utf8.RuneCount(name[:offset])
		keep(at-forkContext, at+forkContext)
	}
	var text strings.Builder
	for i, character := range characters {
		if kept[i] {
			text.WriteString(Escaped(character))
		} else if i == 0 || kept[i-1] {
			text.WriteString("…")
		}
	}
	return text.String()
}

// fitting counts the characters that fit a width once they are escaped, going from one end in steps of 1 or -1.
func fitting(characters [][]byte, width, from, step int) (count int) {
	for ; count < len(characters); count++ {
		width -= utf8.RuneCountInString(Escaped(characters[from+count*step]))
		if width < 0 {
			break
		}
	}
	return count
}
