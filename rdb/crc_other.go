//go:build !amd64

package rdb

// CRC64 extends crc, which starts at 0, over p as Redis does.
func CRC64(crc uint64, p []byte) uint64 { return crcSliced(crc, p) }
