package aof

import (
	"encoding/binary"
	"runtime"
)

// Copying the many megabytes of a long write would keep the engine lock for tens of milliseconds. So they are
// encoded beforehand, and pass by reference from the Batch to the Writer, which joins them while it has no lock.

const partSize = 128 << 10

// AppendLong is append for any number of bytes, for which dst has room. It yields between
// megabytes, because a copy cannot be preempted: the collector would wait for it, and everyone for the collector.
func AppendLong(dst, data []byte) []byte {
	const step = 1 << 20
	for ; len(data) > step; data = data[step:] {
		dst = append(dst, data[:step]...)
		runtime.Gosched()
	}
	return append(dst, data...)
}

// Parts are bytes in several slices. Once they have been passed on, nobody changes them.
type Parts [][]byte

// Copy adds a copy of some bytes.
func (p *Parts) Copy(data []byte) {
	for len(data) > 0 {
		if len(*p) == 0 || len((*p)[len(*p)-1]) == partSize {
			*p = append(*p, make([]byte, 0, partSize))
		}
		last := &(*p)[len(*p)-1]
		n := min(len(data), partSize-len(*last))
		*last = append(*last, data[:n]...)
		data = data[n:]
	}
}

// Size is the number of bytes.
func (p Parts) Size() (size int) {
	for _, part := range p {
		size += len(part)
	}
	return size
}

// Join returns the parts and then rest in one slice, which is rest itself if there are no parts.
func (p Parts) Join(rest []byte) []byte {
	if len(p) == 0 {
		return rest
	}
	whole := make([]byte, 0, p.Size()+len(rest))
	for _, part := range p {
		whole = AppendLong(whole, part)
		runtime.Gosched()
	}
	return AppendLong(whole, rest)
}

// Prepared is commands that are encoded ahead of their record. The zero value has none.
type Prepared struct {
	// parts begin after the head of the first command, which depends on its place in the batch.
	parts     Parts
	firstArgc int
}

// Add copies a command.
func (p *Prepared) Add(args [][]byte) {
	var number [binary.MaxVarintLen64]byte
	if p.firstArgc == 0 {
		p.firstArgc = len(args)
	} else {
		p.parts.Copy(binary.AppendUvarint(number[:0], uint64(len(args))<<argcShift))
	}
	for _, arg := range args {
		p.parts.Copy(binary.AppendUvarint(number[:0], uint64(len(arg))))
		p.parts.Copy(arg)
	}
}

// Size is about the bytes that the commands take in the log.
func (p *Prepared) Size() int { return p.parts.Size() }

// AddPrepared is Add for one or more commands of a client, which it does not copy.
func (b *Batch) AddPrepared(db int, clockMs int64, p *Prepared) {
	// An empty argument takes one byte, so cutting those off leaves the head.
	b.Add(db, clockMs, ByClient, make([][]byte, p.firstArgc))
	b.parts = append(b.parts, b.buf[:len(b.buf)-p.firstArgc])
	b.parts = append(b.parts, p.parts...)
	b.partsSize = b.parts.Size()
	b.buf = nil
}
