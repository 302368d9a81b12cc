// Package digest computes what Redis's DEBUG DIGEST does, so that the data of
// a Cairn and of a real server can be compared. It does not depend on encodings.
package digest

import (
	"crypto/sha1" //nolint:gosec // Redis's choice, and no secret depends on it
	"crypto/subtle"
	"encoding/binary"
	"encoding/hex"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/types"
)

// Digest is a running digest. The zero value is that of nothing.
type Digest [sha1.Size]byte

func (d *Digest) String() string { return hex.EncodeToString(d[:]) }

// Add implements value.Digester.
func (d *Digest) Add(data []byte) {
	sum := sha1.Sum(data) //nolint:gosec // as above
	subtle.XORBytes(d[:], d[:], sum[:])
}

// Mix implements value.Digester.
func (d *Digest) Mix(data []byte) {
	d.Add(data)
	*d = sha1.Sum(d[:]) //nolint:gosec // as above
}

func (d *Digest) mixNumber(n uint32) { d.Mix(binary.BigEndian.AppendUint32(nil, n)) }

// BeginDatabase comes before the keys of each database that has any, in rising order.
func (d *Digest) BeginDatabase(db int) { d.mixNumber(uint32(db)) }

// AddKey takes in one key of the current database.
func (d *Digest) AddKey(name []byte, v *value.Value, deadline int64) {
	var key Digest
	key.Mix(name)
	key.AddValue(v, deadline)
	d.Add(key[:])
}

// AddValue takes in a value, and whether it has a deadline.
func (d *Digest) AddValue(v *value.Value, deadline int64) {
	described := types.Of(v)
	d.mixNumber(described.DigestNumber)
	described.Digest(d, v)
	if deadline != value.NoDeadline {
		d.Add([]byte("!!expire!!"))
	}
}

// AddPair implements value.Digester.
func (d *Digest) AddPair(first, second []byte, hasDeadline bool) {
	var pair Digest
	pair.Mix(first)
	pair.Mix(second)
	if hasDeadline {
		pair.Add([]byte("!!hexpire!!"))
	}
	d.Add(pair[:])
}
