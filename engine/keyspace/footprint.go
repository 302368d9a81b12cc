package keyspace

import (
	"unsafe"

	"github.com/cairn/cairn/engine/arena"
)

// EmptyTableSize is the memory of a database without keys.
const EmptyTableSize = int64(unsafe.Sizeof(Table{}))

// slotShare is a key's part of its segment at the usual load.
const slotShare = slotSize * 9 / 7

// headroom is what the collector keeps free beside that much heap.
func headroom(heapBytes int64) int64 { return heapBytes / 8 }

// Scale weighs keys that are not stored, for one goroutine. Like a table, it learns the patterns of their names as they come.
type Scale struct{ packer packer }

// Footprint is about what a key would add to Space.Bytes. Its value is an
// Object of heapBytes, or if that is 0 is packed.
func (s *Scale) Footprint(name []byte, deadline int64, packedSize int, heapBytes int64) int64 {
	if heapBytes > 0 {
		packedSize = handleSize
	}
	record := int64(arena.Fit(layoutFor(len(s.packer.pack(name).bytes), packedSize, deadline).end))
	if record > arena.MaxSmall {
		record += headroom(record)
	}
	return record + slotShare + heapBytes + headroom(heapBytes)
}
