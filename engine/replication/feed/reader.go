package feed

import (
	"slices"
	"sort"
	"sync/atomic"

	"github.com/cairn/cairn/aof"
)

const (
	blockSize = 128 << 10
	// maxSpares bounds the blocks that wait for reuse, which spares the collector a steady feed's garbage.
	maxSpares = 16
)

// block is the feed from an offset on. One that was adopted has any size.
type block struct {
	start int64
	data  []byte
}

func (b *block) isFull() bool { return len(b.data) == cap(b.data) }
func (b *block) end() int64   { return b.start + int64(len(b.data)) }

// buffer is the bytes from State.First to State.Offset, which all readers share.
// It keeps the latest of them, and as many more as its slowest reader needs.
type buffer struct {
	blocks  []block
	spares  [][]byte
	kept    int64
	readers []*Reader
	// whole is where the last whole unit ends.
	whole int64
	// No reader gets bytes past released, unless it runs ahead. Each of the gates opens once its record is safe.
	released int64
	gates    []gate
}

type gate struct {
	offset int64
	seq    uint64
}

// Keep sets how many bytes the backlog holds for replicas that reconnect, and frees what nobody needs.
func (b *Backlog) Keep(bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.kept = bytes
	b.trim()
}

// KeepFrom has the backlog also hold all from an offset on, which may move.
func (b *Backlog) KeepFrom(floor *atomic.Int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.floor = floor
}

// Adopt adds parts without copying them. Append must follow, with the rest of their commands.
func (b *Backlog) Adopt(parts aof.Parts) {
	if len(parts) == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if s := &b.state; s.Active {
		for _, part := range parts {
			b.blocks = append(b.blocks, block{s.Offset, part})
			s.Offset += int64(len(part))
		}
	}
}

// Append adds whole commands, after which database db is selected. Readers get
// them once record seq of the log is safe; safe is the last record that is so now.
func (b *Backlog) Append(commands []byte, db int, seq, safe uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := &b.state
	if !s.Active {
		return
	}
	s.DB = db
	for len(commands) > 0 {
		last := b.lastBlock()
		n := min(len(commands), cap(last.data)-len(last.data))
		last.data = append(last.data, commands[:n]...)
		commands = commands[n:]
		s.Offset = s.Offset + int64(n)
	}
	b.whole = s.Offset
	if last := len(b.gates) - 1; last >= 0 && b.gates[last].seq == seq {
		b.gates[last].offset = s.Offset
	} else {
		b.gates = append(b.gates, gate{s.Offset, seq})
	}
	b.release(safe)
}

// lastBlock returns one that has room.
func (b *Backlog) lastBlock() *block {
	if n := len(b.blocks); n == 0 || b.blocks[n-1].isFull() {
		b.trim()
		b.blocks = append(b.blocks, block{b.state.Offset, b.newBuffer()})
	}
	return &b.blocks[len(b.blocks)-1]
}

func (b *buffer) newBuffer() []byte {
	last := len(b.spares) - 1
	if last < 0 {
		return make([]byte, 0, blockSize)
	}
	spare := b.spares[last]
	b.spares[last], b.spares = nil, b.spares[:last]
	return spare
}

func (b *Backlog) trim() {
	needed := b.state.Offset - b.kept
	if b.floor != nil {
		needed = min(needed, b.floor.Load())
	}
	for _, r := range b.readers {
		needed = min(needed, r.offset)
	}
	for len(b.blocks) > 0 && b.blocks[0].end() <= needed && (len(b.blocks) > 1 || b.blocks[0].isFull()) {
		first := b.blocks[0]
		if len(b.spares) < maxSpares && cap(first.data) == blockSize {
			b.spares = append(b.spares, first.data[:0])
		}
		b.state.First = first.end()
		b.blocks[0], b.blocks = block{}, b.blocks[1:]
	}
}

func (b *buffer) release(safe uint64) {
	open := 0
	for ; open < len(b.gates) && b.gates[open].seq <= safe; open++ {
		b.released = b.gates[open].offset
	}
	if open > 0 {
		b.gates = slices.Delete(b.gates, 0, open)
	}
}

// Memory is the bytes that the backlog takes.
func (b *Backlog) Memory() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return int64(len(b.blocks)+len(b.spares)) * blockSize
}

// Reader is one replica's place in the backlog, which holds on to all after it.
type Reader struct {
	backlog *Backlog
	offset  int64
	ahead   bool
}

// RunAhead has Peek give bytes whose records are not safe yet, as a group's members must get them. It comes before any Peek.
func (r *Reader) RunAhead() { r.ahead = true }

// Peek returns the next bytes, which hold until Advance or Close. If there are
// none because they would show a record after safe, it returns a record to wait for instead.
func (r *Reader) Peek(safe uint64) (data []byte, awaited uint64) {
	b := r.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Contains(b.readers, r) {
		return nil, 0
	}
	end := b.whole
	if !r.ahead {
		b.release(safe)
		end = b.released
	}
	if r.offset < end {
		at := &b.blocks[sort.Search(len(b.blocks), func(i int) bool { return b.blocks[i].end() > r.offset })]
		return at.data[r.offset-at.start : min(end, at.end())-at.start], 0
	}
	if len(b.gates) > 0 && !r.ahead {
		awaited = b.gates[len(b.gates)-1].seq
	}
	return nil, awaited
}

// Advance passes over the first n bytes of Peek.
func (r *Reader) Advance(n int) {
	r.backlog.mu.Lock()
	defer r.backlog.mu.Unlock()
	r.offset += int64(n)
}

// Behind is the number of bytes that are yet to be read. For one that runs ahead, it
// leaves out those from the floor on: they are kept in any case, and may be waiting for this very reader.
func (r *Reader) Behind() int64 {
	b := r.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	end := b.state.Offset
	if r.ahead {
		end = min(end, b.floor.Load())
	}
	return max(end-r.offset, 0)
}

// Close lets go of the backlog.
func (r *Reader) Close() {
	b := r.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	b.readers = slices.DeleteFunc(b.readers, func(other *Reader) bool { return other == r })
	b.trim()
}
