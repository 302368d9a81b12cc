package rdb

import (
	"bytes"
	"cmp"
	"encoding/binary"
)

// Redis's default limits for a stream's node.
const (
	nodeEntries = 100
	nodeBytes   = 4096
)

// StreamNode gathers a run of entries for Encoder.Node. The zero value is empty.
type StreamNode struct {
	base    StreamID
	entries int
	counts  listpackWriter
	names   listpackWriter // of the first entry's fields
	other   listpackWriter // of a later entry's, to compare
	body    listpackWriter
}

// Len is the number of entries in the node.
func (n *StreamNode) Len() int { return n.entries }

// Full reports whether Redis would start another node.
func (n *StreamNode) Full() bool { return n.entries >= nodeEntries || len(n.body.entries) >= nodeBytes }

// Reset empties the node.
func (n *StreamNode) Reset() {
	n.entries = 0
	n.body.reset()
}

// Add copies an entry, whose id must be the greatest so far. Fields are names and values in turn.
func (n *StreamNode) Add(id StreamID, fields [][]byte) {
	same := true
	if n.entries == 0 {
		n.base = id
		packNames(&n.names, fields)
	} else {
		packNames(&n.other, fields)
		same = bytes.Equal(n.names.entries, n.other.entries)
	}
	start := n.body.count
	if same {
		n.addHead(entrySameFields, id)
	} else {
		n.addHead(0, id)
		n.body.number(int64(len(fields) / 2))
	}
	for i, field := range fields {
		if !same || i%2 == 1 {
			n.body.text(field)
		}
	}
	n.body.number(int64(n.body.count - start))
	n.entries++
}

func (n *StreamNode) addHead(flags int64, id StreamID) {
	n.body.number(flags)
	n.body.number(int64(id.Ms - n.base.Ms))
	n.body.number(int64(id.Seq - n.base.Seq))
}

func packNames(w *listpackWriter, fields [][]byte) {
	w.reset()
	w.number(int64(len(fields) / 2))
	for i := 0; i < len(fields); i += 2 {
		w.text(fields[i])
	}
	w.number(0)
}

// Node writes a node that is not empty, and empties it.
func (e *Encoder) Node(n *StreamNode) {
	e.length(rawIDSize)
	e.rawID(n.base)
	n.counts.reset()
	n.counts.number(int64(n.entries))
	n.counts.number(0)
	e.listpack(&n.counts, &n.names, &n.body)
	n.Reset()
}

// StreamState follows a stream's nodes.
func (e *Encoder) StreamState(s *StreamState) {
	e.length(s.Length)
	e.id(s.LastID)
	if e.format.Since() >= 10 {
		e.id(s.FirstID)
		e.id(s.MaxDeletedID)
		e.length(s.EntriesAdded)
	}
	e.length(uint64(len(s.Groups)))
	for i := range s.Groups {
		e.group(&s.Groups[i])
	}
	if e.format.Since() >= Version13 {
		e.idempotence(&s.Idempotence)
	}
}

func (e *Encoder) id(id StreamID) {
	e.length(id.Ms)
	e.length(id.Seq)
}

func (e *Encoder) rawID(id StreamID) {
	var raw [rawIDSize]byte
	binary.BigEndian.PutUint64(raw[:], id.Ms)
	binary.BigEndian.PutUint64(raw[8:], id.Seq)
	e.buf = append(e.buf, raw[:]...)
	e.flushIfFull()
}

func (e *Encoder) rawIDs(ids []StreamID) {
	e.length(uint64(len(ids)))
	for _, id := range ids {
		e.rawID(id)
	}
}

func (e *Encoder) group(g *Group) {
	e.Member(g.Name)
	e.id(g.LastID)
	if e.format.Since() >= 10 {
		e.length(uint64(g.EntriesRead))
	}
	owned := make([][]StreamID, len(g.Consumers))
	e.length(uint64(len(g.Pending)))
	for _, p := range g.Pending {
		e.rawID(p.ID)
		e.millis(p.DeliveredMs)
		e.length(p.Deliveries)
		if p.Consumer != NoConsumer {
			owned[p.Consumer] = append(owned[p.Consumer], p.ID)
		}
	}
	e.length(uint64(len(g.Consumers)))
	for i, c := range g.Consumers {
		e.Member(c.Name)
		e.millis(c.SeenMs)
		if e.format.Since() >= Version11 {
			e.millis(c.ActiveMs)
		}
		e.rawIDs(owned[i])
	}
	if e.format.Since() >= Version14 {
		e.rawIDs(g.Released)
	}
}

func (e *Encoder) idempotence(state *Idempotence) {
	e.length(cmp.Or(state.DurationSeconds, DefaultIdempotence))
	e.length(cmp.Or(state.MaxSize, DefaultIdempotence))
	e.length(uint64(len(state.Producers)))
	for _, p := range state.Producers {
		e.Member(p.Name)
		e.length(uint64(len(p.Messages)))
		for _, m := range p.Messages {
			e.Member(m.Name)
			e.id(m.ID)
		}
	}
	e.length(state.Added)
	e.length(state.Duplicates)
}
