package spec

import "github.com/cairn/cairn/engine/number"

// KeyFlag says what a command does with a key.
type KeyFlag uint16

// The flags of a key specification, in COMMAND INFO's order.
const (
	RO KeyFlag = 1 << iota
	RW
	OW
	RM
	Access
	Update
	Insert
	Delete
	NotKey
	Incomplete
	VariableFlags
)

// Names lists the flags as COMMAND INFO does.
func (f KeyFlag) Names() []string {
	return namesOfBits(uint64(f), "RO RW OW RM access update insert delete not_key incomplete variable_flags")
}

// KeySpec finds some of a command's keys, as Redis's key specifications do.
type KeySpec struct {
	Flags KeyFlag
	// Index is where the search starts. With a Keyword, it starts after that
	// word, which is looked for from Index on, or backwards if Index is negative.
	// If Index is 0, only the command's FindKeys knows.
	Index   int
	Keyword string
	// Counted says that the start holds the number of keys, which follow it.
	// Otherwise Last is the last key, counted from the start or, if negative,
	// from the end; a Limit of n takes only the first 1/n of those.
	Counted           bool
	Last, Step, Limit int
}

// KeySpecs are the key specifications of a command. Join them with And.
type KeySpecs []KeySpec

// KeyAt is the one key at an index.
func KeyAt(index int, flags KeyFlag) KeySpecs { return KeysFrom(index, 0, 1, flags) }

// KeysFrom is every step-th argument from index to last, which is as in KeySpec.
func KeysFrom(index, last, step int, flags KeyFlag) KeySpecs {
	return KeySpecs{{Flags: flags, Index: index, Last: last, Step: step}}
}

// KeysCountedAt is the keys that follow their number, which is at index.
func KeysCountedAt(index int, flags KeyFlag) KeySpecs {
	return KeysCountedEvery(index, 1, flags)
}

// KeysCountedEvery is KeysCountedAt for keys that are step arguments apart.
func KeysCountedEvery(index, step int, flags KeyFlag) KeySpecs {
	return KeySpecs{{Flags: flags, Index: index, Counted: true, Step: step}}
}

// KeyAfter is the key that follows a keyword, if that is at index or later.
func KeyAfter(keyword string, index int, flags KeyFlag) KeySpecs {
	return KeySpecs{{Flags: flags, Index: index, Keyword: keyword, Step: 1}}
}

// And returns both specifications.
func (s KeySpecs) And(more KeySpecs) KeySpecs { return append(s[:len(s):len(s)], more...) }

// KeyArg is an argument that is a key.
type KeyArg struct {
	Index int
	Flags KeyFlag
}

// Append appends the keys among args. ok is false if a count or a keyword promises keys that are not there.
func (s KeySpecs) Append(keys []KeyArg, args [][]byte) (_ []KeyArg, ok bool) {
	for i := range s {
		one := &s[i]
		first, last, ok := one.Span(args)
		if !ok {
			return keys, false
		}
		for at := first; at <= last && one.Flags&NotKey == 0; at += one.Step {
			keys = append(keys, KeyArg{at, one.Flags})
		}
	}
	return keys, true
}

// Span returns the indexes of the first and the last key; there is none if last is below first.
func (s *KeySpec) Span(args [][]byte) (first, last int, ok bool) {
	first = s.Index
	if s.Keyword != "" {
		first = s.afterKeyword(args)
	}
	switch {
	case first == 0:
		return 0, -1, true
	case first >= len(args):
		return 0, -1, false
	case s.Counted:
		count, ok := number.ParseInt(args[first])
		if !ok || count < 0 || count > int64(len(args)) {
			return 0, -1, false
		}
		first, last = first+1, first+1+(int(count)-1)*s.Step
	case s.Last >= 0:
		last = first + s.Last
	case s.Limit > 0:
		last = first + (len(args)-first)/s.Limit + s.Last
	default:
		last = len(args) + s.Last
	}
	if last >= len(args) {
		return 0, -1, false
	}
	return first, last, true
}

func (s *KeySpec) afterKeyword(args [][]byte) int {
	at, step := s.Index, 1
	if at < 0 {
		at = len(args) + at
		step = -1
	}
	for ; at > 0 && at < len(args)-1; at += step {
		if Is(args[at], s.Keyword) {
			return at + 1
		}
	}
	return 0
}
