package stats

import (
	"bytes"
	"fmt"
	"time"
)

// Slowlog holds the latest slow commands, oldest first.
type Slowlog struct {
	Entries []SlowCommand
	nextID  int64
}

// SlowCommand is one entry of the slow log.
type SlowCommand struct {
	ID, Time            int64
	Took                time.Duration
	Args                [][]byte
	Address, ClientName string
}

// Shorten returns a copy of as much of a command as an entry shows.
func Shorten(args [][]byte, maxArgs, maxArgLen int) [][]byte {
	short := make([][]byte, min(len(args), maxArgs))
	for i := range short {
		switch arg := args[i]; {
		case i == maxArgs-1 && len(args) > maxArgs:
			short[i] = fmt.Appendf(nil, "... (%d more arguments)", len(args)-i)
		case len(arg) > maxArgLen:
			short[i] = fmt.Appendf(nil, "%s... (%d more bytes)", arg[:maxArgLen], len(arg)-maxArgLen)
		default:
			short[i] = bytes.Clone(arg)
		}
	}
	return short
}

// Add numbers and appends an entry, whose arguments it keeps.
func (l *Slowlog) Add(entry SlowCommand) (id int64) {
	entry.ID = l.nextID
	l.nextID++
	l.Entries = append(l.Entries, entry)
	return entry.ID
}

// Update replaces the entry with the same ID, if that is still there.
func (l *Slowlog) Update(entry SlowCommand) {
	if at := int64(len(l.Entries)) - (l.nextID - entry.ID); at >= 0 {
		l.Entries[at] = entry
	}
}

// Trim keeps the latest entries.
func (l *Slowlog) Trim(keep int) {
	if extra := len(l.Entries) - keep; extra > 0 {
		clear(l.Entries[:extra])
		l.Entries = l.Entries[extra:]
	}
}
