package rdb

import (
	"errors"
	"fmt"
)

// The causes that an Error wraps, unless the underlying reader failed.
var (
	ErrChecksum  = errors.New("wrong checksum")
	ErrVersion   = errors.New("unknown RDB version")
	ErrTruncated = errors.New("unexpected end of data")
	ErrFormat    = errors.New("bad format")
)

// Error says where decoding stopped.
type Error struct {
	Err     error
	Offset  int64  // of the first byte that was not read
	Key     []byte // the key that was being read, or nil
	LastKey []byte // the last key that was read whole, or nil
}

func (e *Error) Error() string {
	text := fmt.Sprintf("at byte %d: %v", e.Offset, e.Err)
	if e.Key != nil {
		text += fmt.Sprintf(", in key %.200q", e.Key)
	}
	if e.LastKey != nil {
		text += fmt.Sprintf("; the last good key is %.200q", e.LastKey)
	}
	return text
}

func (e *Error) Unwrap() error { return e.Err }
