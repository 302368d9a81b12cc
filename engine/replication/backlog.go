package replication

import "slices"

const (
	blockSize = 128 << 10
	// maxSpares bounds the blocks that wait for reuse, which spares the collector a steady stream's garbage.
	maxSpares = 16
)

type block [blockSize]byte

// backlog is the bytes from State.First to State.Offset, which all readers share.
// It keeps the latest of them, and as many more as its slowest reader needs.
type backlog struct {
	blocks, spares []*block
	kept           int64
	readers        []*Reader
	// No reader gets bytes past released. Each of the gates opens once its record is safe.
	released int64
	gates    []gate
}

type gate struct {
	offset int64
	seq    uint64
}

// Keep sets how many bytes the backlog holds for replicas that reconnect, and frees what nobody needs.
func (h *History) Keep(bytes int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept = bytes
	h.trim()
}

// Append adds whole commands, after which database db is selected. Readers get
// them once record seq of the log is safe; safe is the last record that is so now.
func (h *History) Append(stream []byte, db int, seq, safe uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := &h.state
	if !s.Active {
		return
	}
	s.DB = db
	for len(stream) > 0 {
		index, at := h.locate(s.Offset)
		if index == len(h.blocks) {
			h.trim()
			h.blocks = append(h.blocks, h.newBlock())
		}
		n := copy(h.blocks[len(h.blocks)-1][at:], stream)
		stream = stream[n:]
		s.Offset = s.Offset + int64(n)
	}
	if last := len(h.gates) - 1; last >= 0 && h.gates[last].seq == seq {
		h.gates[last].offset = s.Offset
	} else {
		h.gates = append(h.gates, gate{s.Offset, seq})
	}
	h.release(safe)
}

func (h *History) locate(offset int64) (index, at int) {
	distance := offset - h.state.First
	return int(distance / blockSize), int(distance % blockSize)
}

func (b *backlog) newBlock() *block {
	last := len(b.spares) - 1
	if last < 0 {
		return new(block)
	}
	spare := b.spares[last]
	b.spares[last], b.spares = nil, b.spares[:last]
	return spare
}

func (h *History) trim() {
	needed := h.state.Offset - h.kept
	for _, r := range h.readers {
		needed = min(needed, r.offset)
	}
	for ; h.state.First+blockSize <= needed; h.state.First += blockSize {
		if len(h.spares) < maxSpares {
			h.spares = append(h.spares, h.blocks[0])
		}
		h.blocks[0], h.blocks = nil, h.blocks[1:]
	}
}

func (b *backlog) release(safe uint64) {
	open := 0
	for ; open < len(b.gates) && b.gates[open].seq <= safe; open++ {
		b.released = b.gates[open].offset
	}
	if open > 0 {
		b.gates = slices.Delete(b.gates, 0, open)
	}
}

// Memory is the bytes that the backlog takes.
func (h *History) Memory() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return int64(len(h.blocks)+len(h.spares)) * blockSize
}

// Reader is one replica's place in the backlog, which holds on to all after it.
type Reader struct {
	history *History
	offset  int64
}

// Peek returns the next bytes, which hold until Advance or Close. If there are
// none because they would show a record after safe, it returns a record to wait for instead.
func (r *Reader) Peek(safe uint64) (data []byte, awaited uint64) {
	h := r.history
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Contains(h.readers, r) {
		return nil, 0
	}
	h.release(safe)
	if r.offset < h.released {
		index, at := h.locate(r.offset)
		return h.blocks[index][at:min(int64(at)+h.released-r.offset, blockSize)], 0
	}
	if len(h.gates) > 0 {
		awaited = h.gates[len(h.gates)-1].seq
	}
	return nil, awaited
}

// Advance passes over the first n bytes of Peek.
func (r *Reader) Advance(n int) {
	r.history.mu.Lock()
	defer r.history.mu.Unlock()
	r.offset += int64(n)
}

// Behind is the number of bytes that are yet to be read.
func (r *Reader) Behind() int64 {
	r.history.mu.Lock()
	defer r.history.mu.Unlock()
	return max(r.history.state.Offset-r.offset, 0)
}

// Close lets go of the backlog.
func (r *Reader) Close() {
	h := r.history
	h.mu.Lock()
	defer h.mu.Unlock()
	h.readers = slices.DeleteFunc(h.readers, func(other *Reader) bool { return other == r })
	h.trim()
}
