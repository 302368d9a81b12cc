package hashes

import (
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

// Redis 7.4 has deadlines of fields but no HSETEX, which it would skip as a replica.
// So while there is a feed, that command is logged as HSET and HPEXPIREAT.

func (t target) logSet(pairs names) {
	var room [16][]byte
	t.c.LogAs(append(append(room[:0], wordHSET, t.k.Name), pairs.args...)...)
}

// logTimedSet logs fields that have been set with a deadline.
func (t target) logTimedSet(pairs names, deadline int64) {
	if !t.c.Replicated() {
		t.logFields(wordHSETEX, pairs, wordPXAT, t.c.IntArg(deadline))
		return
	}
	var few fewNames
	fields := few[:0]
	for name := range pairs.all {
		fields = append(fields, name)
	}
	t.logSet(pairs)
	t.logFields(wordHPEXPIREAT, each(fields), t.c.IntArg(deadline))
}

// logKeepingSet logs fields that have been set and have kept their deadlines.
func (t target) logKeepingSet(pairs names) {
	if !t.c.Replicated() {
		t.logFields(wordHSETEX, pairs, wordKEEPTTL)
		return
	}
	t.logSet(pairs)
	var room pack.Buffer
	for name := range pairs.all {
		if deadline := t.hash().Deadline(room.Encode(name)); deadline != value.NoDeadline {
			t.logFields(wordHPEXPIREAT, each([][]byte{name}), t.c.IntArg(deadline))
		}
	}
}
