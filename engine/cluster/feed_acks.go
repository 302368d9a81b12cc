package cluster

import (
	"bufio"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/resp"
)

// readAcks passes on the size of each request that a member sends, with the offset that it says it has synced, or -1.
// It ends with the input, or at what is no short request.
func readAcks(in *bufio.Reader, hear func(bytes int, acked int64)) {
	parser := resp.Parser{MaxBulk: int64(in.Size())}
	var args [][]byte
	for wanted := 1; ; {
		if _, err := in.Peek(wanted); err != nil {
			return
		}
		input, _ := in.Peek(in.Buffered()) // it has them
		var (
			size int
			err  error
		)
		if args, size, err = parser.Next(input, args[:0]); err != nil {
			return
		}
		if size == 0 {
			wanted = len(input) + 1
			continue
		}
		hear(size, ackedOffset(args))
		_, _ = in.Discard(size) // as above
		wanted = 1
	}
}

// ackedOffset reads the only request of a member's that has arguments: REPLCONF ACK offset.
func ackedOffset(args [][]byte) int64 {
	if len(args) > 2 {
		if offset, ok := number.ParseInt(args[2]); ok {
			return offset
		}
	}
	return -1
}
