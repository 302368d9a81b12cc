package conn

import (
	"math/bits"
	"sync"
)

const (
	// Pooled buffers may be large, so less than smallChunk is not kept in one for long.
	smallChunk = 4 << 10
	// maxPooledBuffer bounds the buffers for output that are used again, and maxPooledInput those for input.
	maxPooledBuffer = 1 << 20
	maxPooledInput  = 4 << 20
	// Buffers for input come in so many sizes for each doubling.
	stepsPerDoubling = 8
)

// chunk is a buffer: of input, or of output that may go out once record seq
// is safe. In a queue of output it can stand for a lazy reply instead.
type chunk struct {
	data []byte
	seq  uint64
	lazy *lazyReply
	turn uint32
	// isProduced marks a piece of the lazy reply that is next in the queue.
	isProduced bool
	// pool is where the chunk goes after its use, if anywhere.
	pool *sync.Pool
	next *chunk
}

var (
	outputPool sync.Pool
	// inputPools has a pool for each size, so that a client holds little more than it has sent.
	inputPools [32 * stepsPerDoubling]sync.Pool
)

// newChunk returns a buffer for output.
func newChunk() *chunk { return chunkFrom(&outputPool, smallChunk) }

// newInputChunk returns a buffer with room for at least size bytes.
func newInputChunk(size int) *chunk {
	if size < smallChunk || size > maxPooledInput {
		return &chunk{data: make([]byte, 0, size)}
	}
	shift := bits.Len(uint(size-1)) - bits.Len(stepsPerDoubling)
	steps := (size-1)>>shift + 1
	return chunkFrom(&inputPools[shift*stepsPerDoubling+steps], steps<<shift)
}

func chunkFrom(pool *sync.Pool, size int) *chunk {
	if c, found := pool.Get().(*chunk); found {
		return c
	}
	return &chunk{data: make([]byte, 0, size), pool: pool}
}

func (c *chunk) release() {
	if c.lazy != nil {
		c.lazy.stop()
	}
	if c.pool == nil || c.pool == &outputPool && cap(c.data) > maxPooledBuffer {
		return
	}
	*c = chunk{data: c.data[:0], pool: c.pool}
	c.pool.Put(c)
}

// fill appends as much of data as there is room for, and returns the rest.
func (c *chunk) fill(data []byte) []byte {
	n := min(len(data), cap(c.data)-len(c.data))
	c.data = append(c.data, data[:n]...)
	return data[n:]
}

// chunks is a queue.
type chunks struct {
	first, last *chunk
	bytes       int64
}

func (q *chunks) push(c *chunk) {
	if q.first == nil {
		q.first = c
	} else {
		q.last.next = c
	}
	q.last = c
	q.bytes += int64(len(c.data))
}

func (q *chunks) pop() *chunk {
	c := q.first
	q.first = c.next
	c.next = nil
	if q.first == nil {
		q.last = nil
	}
	q.bytes -= int64(len(c.data))
	return c
}

func (q *chunks) releaseAll() {
	for q.first != nil {
		q.pop().release()
	}
}
