package rdb

// Shape is what must be known of a value before it can be written.
type Shape struct {
	Type Type
	// Len counts a string's bytes, a stream's nodes, or else the elements.
	Len uint64
	// Compressed, unless 0, has a string written by Sparse, and is the sum of its parts' SparseSize.
	Compressed uint64
	// Earliest, for a hash, is 0 if no field has a deadline, and otherwise not after any of them.
	Earliest int64
	// Stream is the state of a stream.
	Stream *StreamState
	// Module names the type of a module's value, which has no Len.
	Module ModuleID
}

// Oldest is the oldest of Redis's versions, from 11 up, that holds the value.
func (s *Shape) Oldest() Version {
	switch {
	case s.Earliest != 0:
		return Version12
	case s.Type == Stream:
		return max(Version11, s.Stream.since())
	}
	return Version11
}

// Fits reports whether version v, from 9 up, can hold the value. Version 9
// leaves out a stream's counters, which servers estimate as they load it.
func (s *Shape) Fits(v Version) bool {
	switch {
	case s.Earliest != 0:
		return v >= Version12
	case s.Type == Stream:
		return v.Has(s.Stream.since())
	}
	return true
}

// format is the oldest that holds all of a value that fits version v.
func (s *Shape) format(v Version) Format {
	switch {
	case s.Earliest != 0 && v.IsValkey():
		return formatValkeyHashDeadlines
	case s.Earliest != 0:
		return formatHashDeadlines
	case s.Type != Stream || v < Version11:
		return traits[s.Type].plain
	}
	switch s.Stream.since() {
	case Version14:
		return formatStream5
	case Version13:
		return formatStream4
	default:
		return formatStream3
	}
}

// NoteDeadline keeps Earliest right for one more field, whose deadline may be 0.
func (s *Shape) NoteDeadline(deadline int64) {
	if deadline != 0 && (s.Earliest == 0 || deadline < s.Earliest) {
		s.Earliest = deadline
	}
}
