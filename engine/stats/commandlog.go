package stats

import (
	"fmt"
)

// CommandLog holds the latest commands that were slow, or those that were large, oldest first.
type CommandLog struct {
	Entries []LoggedCommand
	nextID  int64
}

// LoggedCommand is one entry of a CommandLog.
type LoggedCommand struct {
	ID, Time int64
	// Cost is in microseconds or in bytes.
	Cost                int64
	Args                [][]byte
	Address, ClientName string
}

// Shorten returns a copy of as much of a command as an entry shows.
func Shorten(args [][]byte, maxArgs, maxArgLen int) [][]byte {
	short := make([][]byte, min(len(args), maxArgs))
	for i := range short {
		if i == maxArgs-1 && len(args) > maxArgs {
			short[i] = fmt.Appendf(nil, "... (%d more arguments)", len(args)-i)
		} else {
			short[i] = appendShortened(nil, args[i], maxArgLen)
		}
	}
	return short
}

func appendShortened(dst, text []byte, maxLen int) []byte {
	dst = append(dst, text[:min(len(text), maxLen)]...)
	if len(text) > maxLen {
		dst = fmt.Appendf(dst, "... (%d more bytes)", len(text)-maxLen)
	}
	return dst
}

// Add numbers and appends an entry, whose arguments it keeps.
func (l *CommandLog) Add(entry LoggedCommand, cost int64) (id int64) {
	entry.Cost = cost
	entry.ID = l.nextID
	l.nextID++
	l.Entries = append(l.Entries, entry)
	return entry.ID
}

// Update changes the cost of an entry, if that is still there.
func (l *CommandLog) Update(id, cost int64) {
	if at := int64(len(l.Entries)) - (l.nextID - id); at >= 0 {
		l.Entries[at].Cost = cost
	}
}

// Trim keeps the latest entries.
func (l *CommandLog) Trim(keep int) {
	if extra := len(l.Entries) - keep; extra > 0 {
		clear(l.Entries[:extra])
		l.Entries = l.Entries[extra:]
	}
}
