package aof

import (
	"fmt"
	"strconv"
)

// A mark is a replica's bookkeeping: a record of one command with the cause Mark, which changes no key.
//
//	POSITION id offset   the data is the primary's up to that byte of its feed, which has selected the mark's database
//	BREAK generation     a full sync has replaced the data with that snapshot. It is the first record of its frame
const (
	positionMark = "POSITION"
	breakMark    = "BREAK"
)

// Position is a place in a primary's feed, the writes that it sends to its replicas. Two servers at one position have the same data.
type Position struct {
	// ID names the feed, and Offset counts its bytes so far.
	ID     string `json:"id"`
	Offset int64  `json:"offset"`
	// DB is the database that the feed has selected.
	DB int `json:"db"`
}

// AddPosition adds the mark that the records so far lead to p.
func (b *Batch) AddPosition(clockMs int64, p Position) {
	var room [96]byte
	text := append(append(room[:0], positionMark...), p.ID...)
	name := text[:len(positionMark)]
	id := text[len(positionMark):]
	b.addMark(p.DB, clockMs, name, id, strconv.AppendInt(text[len(text):], p.Offset, 10))
}

// AddBreak adds the mark that the data is now that of a snapshot. All earlier records must have been written.
func (b *Batch) AddBreak(clockMs int64, generation uint64) {
	b.addMark(0, clockMs, []byte(breakMark), strconv.AppendUint(nil, generation, 10))
}

func (b *Batch) addMark(db int, clockMs int64, args ...[]byte) {
	b.EndRecord()
	b.Add(db, clockMs, Mark, args)
	b.EndRecord()
}

// Position reports whether the command is the mark of a position, and of which.
func (c *Command) Position() (Position, bool) {
	if !c.isMark(positionMark, 3) {
		return Position{}, false
	}
	offset, err := strconv.ParseInt(string(c.Args[2]), 10, 64)
	return Position{ID: string(c.Args[1]), Offset: offset, DB: c.DB}, err == nil
}

// IsBreak reports whether the command is the mark of a full sync.
func (c *Command) IsBreak() bool { return c.isMark(breakMark, 2) }

func (c *Command) isMark(name string, words int) bool {
	return c.Cause == Mark && len(c.Args) == words && string(c.Args[0]) == name
}

// Break returns the generation of the snapshot that the frame's first record puts in place of the data, or 0.
func (f Frame) Break() uint64 {
	d := f.decoder()
	words := d.head()
	if d.setting.cause != Mark {
		return 0
	}
	first := Command{Cause: Mark, Args: d.arguments(nil, words)}
	if !first.IsBreak() {
		return 0
	}
	generation, _ := strconv.ParseUint(string(first.Args[1]), 10, 64)
	return generation
}

// BreakError means that the records from Seq on continue another snapshot than the one that they would be applied to.
type BreakError struct{ Seq, Generation uint64 }

func (e *BreakError) Error() string {
	return fmt.Sprintf("at record %d a full sync replaced the data, so the log goes on only from snapshot %d or a later one", e.Seq, e.Generation)
}

// BuildOn says that the records will be applied to the snapshot of that
// generation, or with 0 to nothing. Next then stops at any break but that snapshot's own.
func (r *Reader) BuildOn(generation uint64) { r.base = &generation }

func (r *Reader) checkBreak(f Frame) error {
	if r.base == nil || f.First <= r.after {
		return nil
	}
	if generation := f.Break(); generation != 0 && generation != *r.base {
		return &BreakError{Seq: f.First, Generation: generation}
	}
	return nil
}
