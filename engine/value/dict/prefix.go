package dict

import (
	"bytes"

	"github.com/cairn/cairn/engine/value/pack"
)

const (
	// maxPrefix lets a restored key fit a pack.Buffer.
	maxPrefix = len(pack.Buffer{}) - 1 - pack.MaxTail
	// minSample is the fewest keys whose common start says something about those to come.
	minSample = 4
)

// prefix is text that most keys of a table start with, such as "user:". Such
// keys are stored as tails, without it. Other keys cost no more for it.
type prefix string

// choosePrefix finds the common start of the keys in a run of entries.
func choosePrefix(sample []byte, shape Shape) prefix {
	var common []byte
	count := 0
	for at := 0; at < len(sample); count++ {
		key, _, next := pack.Entry(sample, at, int(shape))
		text, isShort := key.ShortText()
		if !isShort {
			return ""
		}
		if count == 0 {
			common = text[:min(len(text), maxPrefix)]
		}
		for !bytes.HasPrefix(text, common) {
			common = common[:len(common)-1]
		}
		at = next
	}
	if count < minSample {
		return ""
	}
	// Keys that come together often have neighbouring numbers, and later ones will not.
	return prefix(bytes.TrimRight(common, "0123456789"))
}

// strip returns a key as the table stores it, perhaps in room.
func (p prefix) strip(key pack.Element, room *pack.Buffer) pack.Element {
	text, isShort := key.ShortText()
	if p == "" || !isShort || uint(len(text)-len(p)) > pack.MaxTail || prefix(text[:len(p)]) != p {
		return key
	}
	tail := text[len(p):]
	if digits := packDigits(tail, room); digits != nil {
		return digits
	}
	if startsWithMarker(tail) {
		return key
	}
	return room.TailInPlace(copy(room[1:], tail))
}

// restorer undoes strip. The key that it returns is valid until the next.
type restorer struct {
	room *pack.Buffer
	size int // of the tag and the prefix, which room already holds
}

func (p prefix) restorer(room *pack.Buffer) restorer { return restorer{room, 1 + copy(room[1:], p)} }

// newRestorer allocates only if there is anything to restore.
func (p prefix) newRestorer() restorer {
	if p == "" {
		return restorer{}
	}
	return p.restorer(new(pack.Buffer))
}

func (r restorer) restore(key pack.Element) pack.Element {
	if !key.IsTail() {
		return key
	}
	if startsWithMarker(key[1:]) {
		return r.room.ShortText(r.size - 1 + unpackDigits(r.room[r.size:], key[1:]))
	}
	return r.room.ShortText(r.size - 1 + copy(r.room[r.size:], key[1:]))
}
