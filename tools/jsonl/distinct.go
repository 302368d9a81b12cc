package jsonl

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/tools/partitions"
)

// People edit and join these files, so unlike a server's they do have duplicates.
// An RDB file that was made of one would stop Redis as it loads.

// distinct fails if two elements have the same name.
func distinct[T any](elements []T, name func(T) Text) error {
	seen := make(map[string]bool, len(elements))
	for _, element := range elements {
		text := string(name(element))
		if seen[text] {
			return fmt.Errorf("%.200q comes twice", text)
		}
		seen[text] = true
	}
	return nil
}

// keyIndex notes the line of every key, under a hash of its database and name.
type keyIndex struct{ partitions.Store }

const (
	keyHashSize = 16
	keyNoteSize = keyHashSize + 8
)

func (x *keyIndex) add(db uint16, name []byte, line int) error {
	hash := xxh3.Hash128Seed(name, uint64(db))
	sum := hash.Bytes()
	return x.Add(hash.Lo, binary.LittleEndian.AppendUint64(sum[:], uint64(line)))
}

// check fails if a key has come twice.
func (x *keyIndex) check() (err error) {
	var notes []byte
	lines := map[[keyHashSize]byte]uint64{}
	for partition := range partitions.Count {
		if notes, err = x.Load(notes[:0], partition); err != nil {
			return err
		}
		clear(lines)
		for note := range slices.Chunk(notes, keyNoteSize) {
			hash, line := [keyHashSize]byte(note), binary.LittleEndian.Uint64(note[keyHashSize:])
			if earlier, found := lines[hash]; found {
				return fmt.Errorf("line %d: its key comes twice, first in line %d", line, earlier)
			}
			lines[hash] = line
		}
	}
	return nil
}
