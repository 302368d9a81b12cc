package rdb

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// PayloadKey writes a key whose value is that of a payload, which must be sound, and returns its format.
func (e *Encoder) PayloadKey(k *Key, payload []byte) (Format, error) {
	if len(payload) < PayloadOverhead {
		return 0, ErrTruncated
	}
	f, err := e.beginPayloadKey(k, payload[0])
	e.Piece(payload[1 : len(payload)-trailerSize])
	return f, errors.Join(err, e.err)
}

// PayloadKeyFrom is PayloadKey for a payload of any size that is all of r.
func (e *Encoder) PayloadKeyFrom(k *Key, r io.Reader) (Format, error) {
	in := bufio.NewReaderSize(r, windowSize)
	code, err := in.ReadByte()
	if err != nil {
		return 0, err
	}
	f, err := e.beginPayloadKey(k, code)
	for err == nil && e.err == nil {
		// The last bytes that are in view may be the trailer, so they stay behind.
		var ahead []byte
		ahead, err = in.Peek(windowSize)
		n := max(len(ahead)-trailerSize, 0)
		e.Piece(ahead[:n])
		_, _ = in.Discard(n) // They are in its buffer.
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return f, errors.Join(err, e.err)
}

func (e *Encoder) beginPayloadKey(k *Key, code byte) (Format, error) {
	f, known := newestRedis.format(code)
	if !known {
		return 0, ErrFormat
	}
	e.BeginSerializedKey(k, f)
	return f, nil
}

// Relabel changes the version of a finished file of that size, and with it the checksum.
func Relabel(file interface {
	io.ReaderAt
	io.WriterAt
}, size int64, v Version) error {
	if _, err := file.WriteAt([]byte(v.String()), 0); err != nil {
		return err
	}
	var sum checksum
	if _, err := io.Copy(&sum, io.NewSectionReader(file, 0, size-ChecksumSize)); err != nil {
		return err
	}
	_, err := file.WriteAt(binary.LittleEndian.AppendUint64(nil, uint64(sum)), size-ChecksumSize)
	return err
}

type checksum uint64

func (c *checksum) Write(p []byte) (int, error) {
	*c = checksum(CRC64(uint64(*c), p))
	return len(p), nil
}
