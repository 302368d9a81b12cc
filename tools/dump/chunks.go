package dump

import (
	"io"
	"iter"
)

// chunkSize is how much of a string goes into one row, one line or one command.
const chunkSize = 1 << 20

// chunker splits strings at fixed offsets, however their source has cut them.
type chunker struct{ buf []byte }

// of yields the chunks of a string with their offsets: at least one, unless reading fails.
func (c *chunker) of(text io.Reader, length uint64) iter.Seq2[int64, []byte] {
	if c.buf == nil {
		c.buf = make([]byte, chunkSize)
	}
	return func(yield func(int64, []byte) bool) {
		for offset := uint64(0); offset == 0 || offset < length; offset += chunkSize {
			chunk := c.buf[:min(chunkSize, length-offset)]
			if _, err := io.ReadFull(text, chunk); err != nil || !yield(int64(offset), chunk) {
				return
			}
		}
	}
}
