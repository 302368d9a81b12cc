package hashes

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/expiry"
	"github.com/cairn/cairn/engine/value/hash"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/types"
)

// expiryBatch bounds the fields that one call of ExpireFields removes.
const expiryBatch = 256

// ExpireFields removes some of a hash's fields that are past their deadline, earliest first.
func ExpireFields(c *engine.Call, k *engine.Key) {
	t := target{c: c, k: k}
	if t.hasDue() && c.Expiry() == expiry.Remove {
		gone := types.Of(&k.Value).Parts.RemoveDue(c.Edit(k), c.Now, expiryBatch)
		t.storeExpiry(gone)
	}
}

// expireForListing removes all fields that are past their deadline, where a listing may not just skip them.
func (t target) expireForListing() {
	for t.hasDue() && t.c.MustLogMisses() {
		ExpireFields(t.c, t.k)
	}
}

// expire removes those of the fields that are past their deadline.
func (t target) expire(fields names) {
	if t.hasDue() && t.c.Expiry() == expiry.Remove {
		t.removeDue(fields)
	}
}

func (t target) removeDue(fields names) {
	var gone [][]byte
	var room pack.Buffer
	for name := range fields.all {
		if field := room.Encode(name); isDue(t.hash(), field, t.c.Now) {
			t.edit().Delete(field)
			gone = append(gone, name)
		}
	}
	if len(gone) > 0 {
		t.storeExpiry(gone)
	}
}

func (t target) storeExpiry(gone [][]byte) {
	t.c.Expiring(len(gone), func() { t.storeDeletion("hexpired", gone) })
}

// dropDue removes every field that is past its deadline from a private clone.
func dropDue(h *hash.Hash, now int64) {
	if due := h.CountBefore(now); due > 0 {
		h.DeleteEarliest(due)
	}
}
