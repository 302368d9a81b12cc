package spool

import "slices"

// Parts is how many partitions there are.
const Parts = 1024

const blockSize = 6 << 10

// Partitions groups records by a hash, so that those which belong together can be
// matched one partition at a time: memory is that of one partition, and time is linear.
// The zero value is empty.
type Partitions struct {
	spool Buffer
	parts [Parts]struct {
		blocks []block // in the spool
		tail   []byte
	}
}

type block struct {
	offset int64
	size   int
}

// Add copies a record to the end of the partition for its hash.
func (p *Partitions) Add(hash uint64, record []byte) error {
	part := &p.parts[hash%Parts]
	part.tail = append(part.tail, record...)
	if len(part.tail) < blockSize {
		return nil
	}
	part.blocks = append(part.blocks, block{p.spool.Len(), len(part.tail)})
	_, err := p.spool.Write(part.tail)
	part.tail = part.tail[:0]
	if cap(part.tail) > 2*blockSize {
		part.tail = nil
	}
	return err
}

// Load appends the records of one partition.
func (p *Partitions) Load(dst []byte, partition int) ([]byte, error) {
	part := &p.parts[partition]
	for _, b := range part.blocks {
		start := len(dst)
		dst = slices.Grow(dst, b.size)[:start+b.size]
		if _, err := p.spool.ReadAt(dst[start:], b.offset); err != nil {
			return nil, err
		}
	}
	return append(dst, part.tail...), nil
}

// Close releases the temporary space.
func (p *Partitions) Close() error { return p.spool.Close() }
