// Package digest computes what Redis's DEBUG DIGEST does, so that the data of
// a Cairn and of a real server can be compared. It does not depend on encodings.
package digest

import (
	"crypto/sha1" //nolint:gosec // Redis's choice, and no secret depends on it
	"crypto/subtle"
	"encoding/binary"
	"encoding/hex"
	"fmt"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/hash"
	"github.com/cairn/cairn/engine/value/list"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/set"
	"github.com/cairn/cairn/engine/value/str"
	"github.com/cairn/cairn/engine/value/stream"
	"github.com/cairn/cairn/engine/value/zset"
)

// Digest is a running digest. The zero value is that of nothing.
type Digest [sha1.Size]byte

func (d *Digest) String() string { return hex.EncodeToString(d[:]) }

// add takes in bytes whose order among others does not matter.
func (d *Digest) add(data []byte) {
	sum := sha1.Sum(data) //nolint:gosec // as above
	subtle.XORBytes(d[:], d[:], sum[:])
}

// mix takes in bytes whose order matters.
func (d *Digest) mix(data []byte) {
	d.add(data)
	*d = sha1.Sum(d[:]) //nolint:gosec // as above
}

func (d *Digest) mixNumber(n uint32) { d.mix(binary.BigEndian.AppendUint32(nil, n)) }

// BeginDatabase comes before the keys of each database that has any, in rising order.
func (d *Digest) BeginDatabase(db int) { d.mixNumber(uint32(db)) }

// AddKey takes in one key of the current database.
func (d *Digest) AddKey(name []byte, v *value.Value, deadline int64) {
	var key Digest
	key.mix(name)
	key.AddValue(v, deadline)
	d.add(key[:])
}

// typeNumbers are Redis's.
var typeNumbers = [...]uint32{value.String: 0, value.List: 1, value.Set: 2, value.ZSet: 3, value.Hash: 4, value.Stream: 6}

// AddValue takes in a value, and whether it has a deadline.
func (d *Digest) AddValue(v *value.Value, deadline int64) {
	var room pack.Buffer
	d.mixNumber(typeNumbers[v.Kind.Type()])
	switch v.Kind.Type() {
	case value.String:
		d.mix(str.Of(v).Bytes(nil))
	case value.List:
		for element := range list.Of(v).All() {
			d.mix(element.Text(&room))
		}
	case value.Set:
		for member := range set.Of(v).All {
			d.add(member.Text(&room))
		}
	case value.ZSet:
		for member, score := range zset.Of(v).All {
			d.addPair(member, number.AppendDigits(room[:0], score), false)
		}
	case value.Hash:
		var valueRoom pack.Buffer
		h := hash.Of(v)
		for field, val := range h.All {
			d.addPair(field.Text(&room), val.Text(&valueRoom), h.Deadline(field) != value.NoDeadline)
		}
	case value.Stream:
		d.mixEntries(stream.Of(v))
	default:
	}
	if deadline != value.NoDeadline {
		d.add([]byte("!!expire!!"))
	}
}

func (d *Digest) addPair(first, second []byte, hasDeadline bool) {
	var pair Digest
	pair.mix(first)
	pair.mix(second)
	if hasDeadline {
		pair.add([]byte("!!hexpire!!"))
	}
	d.add(pair[:])
}

func (d *Digest) mixEntries(s *stream.Stream) {
	var room pack.Buffer
	s.Each(s.Whole(), func(e stream.Entry) bool {
		d.mix(fmt.Appendf(nil, "%d.%d", e.ID.Ms, e.ID.Seq))
		for name, val := range e.Fields {
			d.mix(name.Text(&room))
			d.mix(val.Text(&room))
		}
		return true
	})
}
