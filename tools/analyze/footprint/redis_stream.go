package footprint

import (
	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/rdb"
)

// The sizes of a stream's structures in Redis 8.8, fitted to its used_memory.
const (
	streamHeader      = 185
	streamNodeEntries = 100
	streamNodeBytes   = 4096
	streamNodeIndex   = 60
	groupSize         = 200
	consumerSize      = 150
	// A pending entry is in two radix trees, where ids of one millisecond share most of their nodes.
	pendingAlone    = 270
	pendingTogether = 130
	messageSize     = 80 // of an idempotent producer
)

// streamNode is the node that entries are going into. Those with the same
// names as its first store only their values.
type streamNode struct {
	first   rdb.StreamID
	names   uint64 // a hash
	entries int64
}

// addEntry returns the bytes of the entry's names and values.
func (r *redisValue) addEntry(e *rdb.Element) (length int64) {
	var names uint64
	var sizes [2]int64 // of the names, and of the values
	for i, text := range e.Fields {
		length += int64(len(text))
		sizes[i%2] += r.entry(text, int64(len(text)))
		if i%2 == 0 {
			names = xxh3.HashSeed(text, names)
		}
	}
	small := intEntry(0)
	if n := r.node.entries; n >= streamNodeEntries || n > 0 && r.packed+length >= streamNodeBytes {
		r.closeNode(streamNodeIndex)
		r.node.entries = 0
	}
	if r.node.entries == 0 {
		r.node = streamNode{first: e.ID, names: names}
		r.packed += 4*small + sizes[0]
	}
	r.node.entries++
	r.packed += 2*small + intEntry(int64(e.ID.Ms-r.node.first.Ms)) + intEntry(int64(e.ID.Seq-r.node.first.Seq)) + sizes[1]
	if names != r.node.names {
		r.packed += small + sizes[0]
	}
	return length
}

func (r *redisValue) stream(state *rdb.StreamState) int64 {
	if r.node.entries > 0 {
		r.closeNode(streamNodeIndex)
	}
	size := streamHeader + r.allocated
	for _, group := range state.Groups {
		size += groupSize + int64(len(group.Consumers))*consumerSize
		for i, pending := range group.Pending {
			if i > 0 && pending.ID.Ms == group.Pending[i-1].ID.Ms {
				size += pendingTogether
			} else {
				size += pendingAlone
			}
		}
	}
	for _, producer := range state.Idempotence.Producers {
		size += consumerSize + int64(len(producer.Messages))*messageSize
	}
	return size
}
