package feed

import (
	"slices"
	"strconv"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/resp"
)

const (
	beginUnit = "*1\r\n$5\r\nMULTI\r\n"
	endUnit   = "*1\r\n$4\r\nEXEC\r\n"
	// keptBuffer is the most that an emptied encoder keeps, so that one huge write does not pin its memory.
	keptBuffer = 4 << 20
)

// The messages of a primary that change no data.
const (
	Ping   = "*1\r\n$4\r\nping\r\n"
	GetAck = "*3\r\n$8\r\nREPLCONF\r\n$6\r\nGETACK\r\n$1\r\n*\r\n"
)

// Encoder turns a primary's writes into the feed: requests in RESP, with a
// SELECT where the database changes and a transaction around a unit of several.
type Encoder struct {
	// parts, which are rare, come before buf.
	parts aof.Parts
	buf   []byte
	// offset is where buf begins in the feed.
	offset int64
	db     int
	// selected is false until every replica is sure to have selected db.
	selected bool
	// commands counts those of the open unit, which begins at start.
	commands, start int
}

// NewEncoder returns an encoder that continues a feed of so many bytes.
func NewEncoder(offset int64) *Encoder { return &Encoder{offset: offset} }

// Offset is the length of the feed, with all that has been added.
func (f *Encoder) Offset() int64 { return f.offset + int64(len(f.buf)) }

// Open reports whether a command has been added since the last EndUnit.
func (f *Encoder) Open() bool { return f.commands > 0 }

// Add appends a command to the open unit, and opens one if there is none.
func (f *Encoder) Add(db int, args [][]byte) {
	f.begin(db)
	f.buf = resp.AppendRequest(f.buf, args...)
}

// begin adds what must come before a command.
func (f *Encoder) begin(db int) {
	f.commands++
	switch f.commands {
	case 1:
		f.start = len(f.buf)
	case 2:
		f.buf = slices.Insert(f.buf, f.start, []byte(beginUnit)...)
	}
	if db != f.db || !f.selected {
		f.db = db
		f.selected = true
		f.buf = resp.AppendRequest(f.buf, "SELECT", strconv.Itoa(db))
	}
}

// EndUnit closes the open unit, if there is one.
func (f *Encoder) EndUnit() {
	if f.commands > 1 {
		f.buf = append(f.buf, endUnit...)
	}
	f.commands = 0
}

// Finish appends Ping, GetAck, both or neither, after the last unit.
func (f *Encoder) Finish(ping, getAck bool) {
	if ping {
		f.buf = append(f.buf, Ping...)
	}
	if getAck {
		f.buf = append(f.buf, GetAck...)
	}
}

// Selected reports whether the next command can do without a SELECT if it is for DB.
func (f *Encoder) Selected() bool { return f.selected }

// Reselect has the next command name its database, for a replica that starts there.
func (f *Encoder) Reselect() { f.selected = false }

// DB is the database that was selected last.
func (f *Encoder) DB() int { return f.db }

// IsEmpty reports whether nothing has been added since Reset.
func (f *Encoder) IsEmpty() bool { return len(f.buf) == 0 && len(f.parts) == 0 }

// Parts returns what has been added since Reset, up to the end of the last AddPrepared, if there was one.
func (f *Encoder) Parts() aof.Parts { return f.parts }

// Bytes returns the rest of what has been added since Reset.
func (f *Encoder) Bytes() []byte { return f.buf }

// Reset empties the encoder, between units.
func (f *Encoder) Reset() {
	f.offset = f.Offset()
	f.parts = nil
	f.buf = f.buf[:0]
	if cap(f.buf) > keptBuffer {
		f.buf = nil
	}
}
