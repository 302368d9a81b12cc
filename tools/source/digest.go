package source

import (
	"fmt"

	"github.com/zeebo/xxh3"
)

// Digest stands for a key's name that is too long for a report or a command line.
func Digest(name []byte) string { return fmt.Sprintf("%x", xxh3.Hash128(name).Bytes()) }

// GetByDigest is Get for the name that has this Digest. It always reads the whole source.
func (s *Source) GetByDigest(db int, digest string, visit func(*Key) error) (found bool, err error) {
	err = s.Walk(func(k *Key) error {
		if k.DB != db || Digest(k.Name) != digest {
			return nil
		}
		found = true
		return visit(k)
	})
	return found, err
}
