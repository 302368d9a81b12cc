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

// Add numbers and appends an entry, with a shortened copy of its arguments.
func (l *Slowlog) Add(entry SlowCommand, maxArgs, maxArgLen int) {
	args := entry.Args
	entry.ID, entry.Args = l.nextID, make([][]byte, min(len(args), maxArgs))
	l.nextID++
	for i := range entry.Args {
		switch arg := args[i]; {
		case i == maxArgs-1 && len(args) > maxArgs:
			entry.Args[i] = fmt.Appendf(nil, "... (%d more arguments)", len(args)-i)
		case len(arg) > maxArgLen:
			entry.Args[i] = fmt.Appendf(nil, "%s... (%d more bytes)", arg[:maxArgLen], len(arg)-maxArgLen)
		default:
			entry.Args[i] = bytes.Clone(arg)
		}
	}
	l.Entries = append(l.Entries, entry)
}

// Trim keeps the latest entries.
func (l *Slowlog) Trim(keep int) {
	if extra := len(l.Entries) - keep; extra > 0 {
		clear(l.Entries[:extra])
		l.Entries = l.Entries[extra:]
	}
}
