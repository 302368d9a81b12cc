package aof

import (
	"errors"
	"fmt"
)

var (
	// ErrNoLog means that a directory holds no trace of a log.
	ErrNoLog = errors.New("there is no log")
	// ErrVersion means that a segment is intact but in a format that this build does not know.
	ErrVersion = errors.New("written by a newer Cairn")
	// ErrClosed is returned by a Writer after Close.
	ErrClosed = errors.New("the log is closed")
)

// Damage is a place where the log is not as it was written and synced.
type Damage struct { //nolint:errname // it is also listed where it is no error, as in End.Flaws
	Path   string
	Offset int64 // in a compressed segment, counted after decompression
	Reason string
	// LastGood is the last record that could be read before the damage.
	LastGood uint64
}

// Error names the file and the offset.
func (d *Damage) Error() string {
	return fmt.Sprintf("%s at byte %d: %s", d.Path, d.Offset, d.Reason)
}

// asDamage returns the damage in err, or nil.
func asDamage(err error) *Damage {
	damage, _ := errors.AsType[*Damage](err)
	return damage
}
