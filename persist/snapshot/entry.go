package snapshot

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
)

// A key of Redis is one head in a table, followed by pieces if its payload is big.
//
//	       table key                                            table value
//	head   | db:4 | position:3 | length:uvarint | key |          | flags:1 | deadline:varint | payload |
//	piece  | db:4 | position:3 | length:uvarint | key | n:4 |    | flags:1 | payload, continued |
//
// Numbers are big-endian, so that bytes sort as they do. The length keeps one
// key's pieces from mingling with longer keys. A deletion hides only the head:
// pieces that no head leads to are left from an older value, and are skipped.
const (
	placeSize       = 4 + keyspace.PositionBits/8
	pieceNumberSize = 4
	pieceSize       = 1 << 20

	lastPiece  byte = 0
	morePieces byte = 1
)

var errBadEntry = errors.New("an entry is malformed")

// Entry is one key of a snapshot. Its bytes are valid during the visit.
type Entry struct {
	DB       int
	Key      []byte
	Deadline int64
	Payload  []byte    // the whole DUMP payload, or nil if it is big
	Pieces   io.Reader // the whole DUMP payload, if it is big
}

// Decode returns the entry's value, which is valid until the decoder's next use.
func (e *Entry) Decode(decoder *codec.Decoder) (value.Value, error) {
	if e.Pieces != nil {
		return decoder.DecodeFrom(e.Pieces)
	}
	return decoder.Decode(e.Payload)
}

// appendPlace also takes the position one past the last, as the start of the next database.
func appendPlace(dst []byte, db int, position uint32) []byte {
	place := uint64(db)<<keyspace.PositionBits + uint64(position)
	return binary.BigEndian.AppendUint64(dst, place<<8)[:len(dst)+placeSize]
}

func appendHeadKey(dst []byte, db int, position uint32, key []byte) []byte {
	dst = binary.AppendUvarint(appendPlace(dst, db, position), uint64(len(key)))
	return append(dst, key...)
}

func appendPieceKey(dst, headKey []byte, n uint32) []byte {
	return binary.BigEndian.AppendUint32(append(dst, headKey...), n)
}

func appendHeadPrefix(dst []byte, deadline int64) []byte {
	return binary.AppendVarint(append(dst, lastPiece), deadline)
}

// positionOf takes a table key that is known to be sound.
func positionOf(tableKey []byte) uint32 {
	return binary.BigEndian.Uint32(tableKey[placeSize-4:]) % keyspace.Positions
}

// parseKey sets DB and Key, and reports whether the table key is that of a head.
func (e *Entry) parseKey(tableKey []byte) (head bool, err error) {
	if len(tableKey) <= placeSize {
		return false, errBadEntry
	}
	length, n := binary.Uvarint(tableKey[placeSize:])
	if n <= 0 {
		return false, errBadEntry
	}
	e.DB = int(binary.BigEndian.Uint32(tableKey))
	e.Key = tableKey[placeSize+n:]
	switch {
	case length == uint64(len(e.Key)):
		return true, nil
	case len(e.Key) >= pieceNumberSize && length == uint64(len(e.Key)-pieceNumberSize):
		return false, nil
	}
	return false, errBadEntry
}

// parseHead sets Deadline and Payload, and reports whether pieces follow.
func (e *Entry) parseHead(tableValue []byte) (more bool, err error) {
	rest, more, err := parseFlags(tableValue)
	if err != nil {
		return false, err
	}
	deadline, n := binary.Varint(rest)
	if n <= 0 {
		return false, errBadEntry
	}
	e.Deadline = deadline
	e.Payload = rest[n:]
	e.Pieces = nil
	return more, nil
}

func parseFlags(tableValue []byte) (rest []byte, more bool, err error) {
	if len(tableValue) == 0 || tableValue[0] > morePieces {
		return nil, false, errBadEntry
	}
	return tableValue[1:], tableValue[0] == morePieces, nil
}
