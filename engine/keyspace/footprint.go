package keyspace

import "github.com/cairn/cairn/engine/arena"

// slotShare is a key's part of its segment at the usual load.
const slotShare = slotSize * 9 / 7

// withHeadroom adds what the collector keeps free beside that much heap.
func withHeadroom(heapBytes int64) int64 { return heapBytes + heapBytes/8 }

// Footprint is about what a key would add to Space.Bytes. Its value is an
// Object of heapBytes, or if that is 0 is packed.
func Footprint(keySize int, deadline int64, packedSize int, heapBytes int64) int64 {
	if heapBytes > 0 {
		packedSize = handleSize
	}
	return int64(arena.Fit(layoutFor(keySize, packedSize, deadline).end)+slotShare) + withHeadroom(heapBytes)
}
