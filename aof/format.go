package aof

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"time"
)

// All numbers are little-endian, and all checksums are CRC-32C.
//
// A segment starts with a header:
//
//	0          8         12     16             32       40     48     60         64
//	| CAIRNLOG | version | salt | directory id | number | size | zero | checksum |
//
// Frames follow, and then zeros up to size. A frame is a header and its records:
//
//	0       3        4          8           12      16       24      32       40     48
//	| magic | sealed | checksum | checksum  | count | length | first | synced | time |
//	|       |        | of 0..48 | of records|
//
// A frame's checksums start from the segment's salt and the frame's offset, so
// neither a stale frame nor one inside a client's value passes for a real one.
const (
	formatVersion     = 1
	segmentMagic      = "CAIRNLOG"
	segmentHeaderSize = 64
	frameHeaderSize   = 48
	// prefixSize covers a segment's header and that of its first frame, which is all that a listing needs.
	prefixSize = segmentHeaderSize + frameHeaderSize
)

var (
	frameMagic = []byte{0xCA, 0x1B, 0xF7}
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	le         = binary.LittleEndian
)

// ID tells one data directory's files from another's.
type ID [16]byte

// String returns the id in hexadecimal.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

type segmentHeader struct {
	salt   uint32
	id     ID
	number uint64
	size   int64 // the file is at least this long until it is sealed
}

func (h segmentHeader) put(b []byte) {
	copy(b, segmentMagic)
	le.PutUint32(b[8:], formatVersion)
	le.PutUint32(b[12:], h.salt)
	copy(b[16:], h.id[:])
	le.PutUint64(b[32:], h.number)
	le.PutUint64(b[40:], uint64(h.size))
	le.PutUint32(b[60:], crc32.Checksum(b[:60], castagnoli))
}

func parseSegmentHeader(b []byte) (segmentHeader, error) {
	switch {
	case len(b) < segmentHeaderSize:
		return segmentHeader{}, errors.New("the segment's header is cut short")
	case string(b[:8]) != segmentMagic || le.Uint32(b[60:]) != crc32.Checksum(b[:60], castagnoli):
		return segmentHeader{}, errors.New("the segment's header fails its checksum")
	case le.Uint32(b[8:]) != formatVersion:
		return segmentHeader{}, fmt.Errorf("format version %d: %w", le.Uint32(b[8:]), ErrVersion)
	}
	return segmentHeader{
		salt: le.Uint32(b[12:]), id: ID(b[16:32]), number: le.Uint64(b[32:]), size: int64(le.Uint64(b[40:])),
	}, nil
}

func (h segmentHeader) seed(offset int64) uint32 { return h.salt ^ uint32(offset) ^ uint32(offset>>32) }

type frameHeader struct {
	sealed   bool // the segment's last frame, written after all before it was synced
	count    uint32
	length   int64
	first    uint64 // of an empty frame: the sequence number that the next record gets
	synced   uint64 // the last record known to be synced when the frame was written
	timeMs   int64
	checksum uint32 // of the records
}

// put completes a frame whose records are in place behind room for the header.
func (h frameHeader) put(frame []byte, seed uint32) {
	copy(frame, frameMagic)
	frame[3] = 0
	if h.sealed {
		frame[3] = 1
	}
	le.PutUint32(frame[4:], 0)
	le.PutUint32(frame[8:], crc32.Update(seed, castagnoli, frame[frameHeaderSize:]))
	le.PutUint32(frame[12:], h.count)
	le.PutUint64(frame[16:], uint64(len(frame)-frameHeaderSize))
	le.PutUint64(frame[24:], h.first)
	le.PutUint64(frame[32:], h.synced)
	le.PutUint64(frame[40:], uint64(h.timeMs))
	le.PutUint32(frame[4:], frameHeaderChecksum(frame, seed))
}

func frameHeaderChecksum(b []byte, seed uint32) uint32 {
	return crc32.Update(seed^le.Uint32(b), castagnoli, b[8:frameHeaderSize])
}

// maxFrameLength is far beyond any real frame, and keeps sums of offsets from overflowing.
const maxFrameLength = 1 << 48

func parseFrameHeader(b []byte, seed uint32) (frameHeader, bool) {
	if len(b) < frameHeaderSize || !bytes.HasPrefix(b, frameMagic) ||
		le.Uint32(b[4:]) != frameHeaderChecksum(b, seed) || le.Uint64(b[16:]) > maxFrameLength {
		return frameHeader{}, false
	}
	return frameHeader{
		sealed: b[3] == 1, checksum: le.Uint32(b[8:]), count: le.Uint32(b[12:]), length: int64(le.Uint64(b[16:])),
		first: le.Uint64(b[24:]), synced: le.Uint64(b[32:]), timeMs: int64(le.Uint64(b[40:])),
	}, true
}

// matches reports whether records are those that the header was written for.
func (h frameHeader) matches(records []byte, seed uint32) bool {
	return crc32.Update(seed, castagnoli, records) == h.checksum
}

// next is the sequence number that follows the frame's records.
func (h frameHeader) next() uint64 { return h.first + uint64(h.count) }

func (h frameHeader) time() time.Time { return time.UnixMilli(h.timeMs) }

// witness returns the header of an empty frame which says that all up to last is synced.
func witness(last uint64, timeMs int64) frameHeader {
	return frameHeader{first: last + 1, synced: last, timeMs: timeMs}
}

// seal returns the frame that ends a segment at offset, once all up to last is synced.
func (h segmentHeader) seal(offset int64, last uint64, timeMs int64) []byte {
	frame := make([]byte, frameHeaderSize)
	head := witness(last, timeMs)
	head.sealed = true
	head.put(frame, h.seed(offset))
	return frame
}
