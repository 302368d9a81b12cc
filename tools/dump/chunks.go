package dump

import (
	"io"
	"iter"

	"github.com/cairn/cairn/rdb"
)

// chunkSize is how much of a string goes into one row, one line or one command.
const chunkSize = 1 << 20

// chunker splits strings at fixed offsets, however their source has cut them.
type chunker struct{ buf []byte }

// of yields the chunks of a string with their offsets: at least one, unless v fails.
func (c *chunker) of(v *rdb.Decoder) iter.Seq2[int64, []byte] {
	if c.buf == nil {
		c.buf = make([]byte, chunkSize)
	}
	return func(yield func(int64, []byte) bool) {
		for offset := uint64(0); offset == 0 || offset < v.Declared; offset += chunkSize {
			chunk := c.buf[:min(chunkSize, v.Declared-offset)]
			if _, err := io.ReadFull(v, chunk); err != nil || !yield(int64(offset), chunk) {
				return
			}
		}
	}
}
