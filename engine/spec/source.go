package spec

// Source is where a command comes from.
type Source uint8

// The sources. From any but a client, the command has been judged already: nothing expires, and no limit may refuse it.
const (
	FromClient Source = iota
	// FromOwnLog is Cairn's log, which also has the effects that depended on a setting.
	FromOwnLog
	FromRedisAOF
	FromPrimary
)

// IsFile reports whether the command is read from a file at a start, and so is neither logged nor announced.
func (s Source) IsFile() bool { return s == FromOwnLog || s == FromRedisAOF }

// IsForeign reports whether another server wrote the command down, in the form that Redis gives it.
func (s Source) IsForeign() bool { return s == FromRedisAOF || s == FromPrimary }
