package pack

// Copies keeps many short texts in few allocations. The zero value is ready.
type Copies struct{ chunk []byte }

// Keep returns a copy of text that never moves or changes.
func (c *Copies) Keep(text []byte) []byte {
	const minChunk, maxChunk = 256, 64 << 10
	if len(text) > cap(c.chunk)-len(c.chunk) {
		c.chunk = make([]byte, 0, len(text)+min(max(2*cap(c.chunk), minChunk), maxChunk))
	}
	start := len(c.chunk)
	c.chunk = append(c.chunk, text...)
	return c.chunk[start:len(c.chunk):len(c.chunk)]
}

// Reset ends the life of all copies, and reuses the latest allocation.
func (c *Copies) Reset() { c.chunk = c.chunk[:0] }
