package rdb

import "slices"

// A stream's state, with the version that added each part:
//
//	length | last id | [10: first id | greatest deleted id | entries added] | groups... | [13: idempotence]
//	group:    name | last id | [10: entries read] | pending... | consumers... | [14: released ids...]
//	pending:  id | delivered at | deliveries
//	consumer: name | seen at | [11: active at] | its pending ids...
func (d *Decoder) readStreamState() *StreamState {
	in := &d.in
	s := &StreamState{Length: in.length(), LastID: d.readID(), FirstID: d.stream.first, EntriesAdded: d.count}
	if d.Format.Since() >= 10 {
		s.FirstID, s.MaxDeletedID, s.EntriesAdded = d.readID(), d.readID(), in.length()
	}
	// Early releases could miscount as they trimmed, so only a payload is refused for that.
	d.stream.miscounted = s.Length != d.count
	s.Length = d.count
	if d.count > 0 && s.LastID.Compare(d.stream.lastLive) < 0 {
		in.invalid("stream with an entry after its last id")
	}
	groups := names{}
	for range in.count {
		s.Groups = append(s.Groups, d.readGroup(s, d.readName(groups)))
	}
	if d.Format.Since() >= Version13 {
		s.Idempotence = d.readIdempotence()
	}
	return s
}

func (d *Decoder) readID() StreamID    { return StreamID{d.in.length(), d.in.length()} }
func (d *Decoder) readRawID() StreamID { return parseRawID(d.in.fixed(rawIDSize)) }

type names map[string]bool

// readName reads a name that must not be among those seen.
func (d *Decoder) readName(seen names) []byte {
	name := d.readCopy()
	if seen[string(name)] {
		d.in.invalid("duplicate name in a stream")
	}
	seen[string(name)] = true
	return name
}

// unclaimed marks a pending entry that neither a consumer nor the released ones have named yet.
const unclaimed = -2

func (d *Decoder) readGroup(s *StreamState, name []byte) Group {
	in := &d.in
	g := Group{Name: name, LastID: d.readID()}
	g.EntriesRead = s.estimateEntriesRead(g.LastID)
	if d.Format.Since() >= 10 {
		g.EntriesRead = int64(in.length())
	}
	for range in.count {
		p := Pending{ID: d.readRawID(), DeliveredMs: in.millis(), Deliveries: in.length(), Consumer: unclaimed}
		if n := len(g.Pending); n > 0 && p.ID.Compare(g.Pending[n-1].ID) <= 0 {
			in.invalid("pending entries out of order")
		}
		g.Pending = append(g.Pending, p)
	}
	consumers := names{}
	for range in.count {
		d.readConsumer(&g, d.readName(consumers))
	}
	if d.Format.Since() >= Version14 {
		for range in.count {
			g.Released = append(g.Released, d.claim(&g, NoConsumer))
		}
	}
	if slices.ContainsFunc(g.Pending, func(p Pending) bool { return p.Consumer == unclaimed }) {
		in.invalid("pending entry without a consumer")
	}
	return g
}

func (d *Decoder) readConsumer(g *Group, name []byte) {
	c := Consumer{Name: name, SeenMs: d.in.millis()}
	c.ActiveMs = c.SeenMs
	if d.Format.Since() >= Version11 {
		c.ActiveMs = d.in.millis()
	}
	for range d.in.count {
		d.claim(g, len(g.Consumers))
	}
	g.Consumers = append(g.Consumers, c)
}

// claim reads the id of a pending entry and gives that entry its one owner.
func (d *Decoder) claim(g *Group, consumer int) StreamID {
	id := d.readRawID()
	i, found := slices.BinarySearchFunc(g.Pending, id, func(p Pending, id StreamID) int { return p.ID.Compare(id) })
	if !found || g.Pending[i].Consumer != unclaimed {
		d.in.invalid("claim on an entry that is not pending, or has an owner")
	} else {
		g.Pending[i].Consumer = consumer
	}
	return id
}

// estimateEntriesRead counts the entries up to id where the ends of the stream tell.
func (s *StreamState) estimateEntriesRead(id StreamID) int64 {
	switch {
	case s.Length == 0 || id.Compare(s.FirstID) < 0:
		return 0
	case id == s.LastID:
		return int64(s.Length)
	case id == s.FirstID:
		return 1
	}
	return UnknownEntriesRead
}

// duration | size | (producer, (its id, entry's id)...)... | added | duplicates
func (d *Decoder) readIdempotence() Idempotence {
	in := &d.in
	state := Idempotence{DurationSeconds: in.length(), MaxSize: in.length()}
	producers := names{}
	for range in.count {
		p := Producer{Name: d.readName(producers)}
		messages := names{}
		for range in.count {
			p.Messages = append(p.Messages, Message{Name: d.readName(messages), ID: d.readID()})
		}
		state.Producers = append(state.Producers, p)
	}
	state.Added, state.Duplicates = in.length(), in.length()
	return state
}
