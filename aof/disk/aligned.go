package disk

import "unsafe"

// BlockSize is the alignment that direct writes need.
const BlockSize = 4096

// Aligned returns size zero bytes whose address is a multiple of BlockSize.
func Aligned(size int) []byte {
	buf := make([]byte, size+BlockSize)
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(buf))) % BlockSize)
	return buf[skip : skip+size : skip+size]
}
