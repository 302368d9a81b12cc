// Package partitions groups records by a hash, so that those which belong together can be
// matched one partition at a time: memory is that of one partition, and time is linear.
package partitions

import "github.com/cairn/cairn/aof/spool"

// Count is how many partitions there are.
const Count = 1024

const blockSize = 6 << 10

// Store keeps the partitions, in a temporary file if they are large. The zero Store is empty.
type Store struct {
	file  spool.File
	parts [Count]struct {
		blocks []spool.Extent
		tail   []byte
	}
}

// Add copies a record to the end of the partition for its hash.
func (s *Store) Add(hash uint64, record []byte) error {
	part := &s.parts[hash%Count]
	part.tail = append(part.tail, record...)
	if len(part.tail) < blockSize {
		return nil
	}
	if _, err := s.file.Write(part.tail); err != nil {
		return err
	}
	part.blocks = append(part.blocks, s.file.EndExtent())
	part.tail = part.tail[:0]
	if cap(part.tail) > 2*blockSize {
		part.tail = nil
	}
	return nil
}

// Load appends the records of one partition.
func (s *Store) Load(dst []byte, partition int) (_ []byte, err error) {
	part := &s.parts[partition]
	for _, block := range part.blocks {
		if dst, err = s.file.Load(dst, block); err != nil {
			return nil, err
		}
	}
	return append(dst, part.tail...), nil
}

// Close releases the temporary space.
func (s *Store) Close() error { return s.file.Close() }
