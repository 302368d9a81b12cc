package stream

import (
	"bytes"
	"unsafe"

	"github.com/cairn/cairn/rdb"
)

// Unknown is a count of entries that deletions have made impossible to tell.
const Unknown = rdb.UnknownEntriesRead

// The heap that each takes, with its share of the trees that it is in.
const (
	groupSize    = int64(unsafe.Sizeof(Group{})) + 400
	consumerSize = int64(unsafe.Sizeof(Consumer{})) + 150
	pendingSize  = 110
)

// Group is a consumer group. It changes only through an Editor.
type Group struct {
	Name []byte
	// LastID is that of the last entry delivered, and EntriesRead its place among all that were ever added.
	LastID      ID
	EntriesRead int64

	pending tree[ID, Pending]
	// queue has the IDs of the pending entries in the order of their turns.
	queue     tree[ID, ID]
	consumers tree[serial, Consumer]
	serials   tree[name, serial]
	issued    serial
	released  int
	bytes     int64
}

// Consumer is a member of a group.
type Consumer struct {
	Name []byte
	// SeenMs is when it last asked for entries, and ActiveMs when it last got one, or Never.
	SeenMs, ActiveMs int64

	serial serial
	owned  tree[ID, struct{}]
}

// Never is the ActiveMs of a consumer that has not got an entry yet.
const Never = -1

// Editor changes a group. It holds until the stream is cloned, or gains or loses a group.
type Editor struct {
	*Group
	stream *Stream
}

// Group returns a group for reading, or nil. The stream may be nil.
func (s *Stream) Group(groupName []byte) *Group {
	if s == nil {
		return nil
	}
	return s.groups.get(groupName)
}

// GroupCount is the number of groups.
func (s *Stream) GroupCount() int { return s.groups.len }

// Groups visits the groups by name.
func (s *Stream) Groups(visit func(*Group) bool) { s.groups.all(visit) }

// EditGroup returns the editor of a group that exists.
func (s *Stream) EditGroup(groupName []byte) Editor {
	return Editor{s.groups.edit(s.own(), groupName), s}
}

// CreateGroup adds a group that does not exist.
func (s *Stream) CreateGroup(groupName []byte, lastID ID, entriesRead int64) Editor {
	kept := bytes.Clone(groupName)
	s.groups.insert(s.own(), kept, Group{Name: kept, LastID: lastID, EntriesRead: entriesRead})
	g := s.EditGroup(kept)
	g.grow(groupSize + int64(len(kept)))
	return g
}

// DestroyGroup removes a group.
func (s *Stream) DestroyGroup(groupName []byte) {
	g, _ := s.groups.remove(s.own(), groupName)
	s.bytes -= g.bytes
}

func (g Editor) grow(size int64) {
	g.bytes += size
	g.stream.bytes += size
}

// ConsumerCount is the number of consumers.
func (g *Group) ConsumerCount() int { return g.consumers.len }

// Consumer returns a consumer for reading, or nil.
func (g *Group) Consumer(consumerName []byte) *Consumer {
	if number := g.serials.get(consumerName); number != nil {
		return g.consumers.get(*number)
	}
	return nil
}

// Consumers visits the consumers by name.
func (g *Group) Consumers(visit func(*Consumer) bool) {
	g.serials.all(func(number *serial) bool { return visit(g.consumers.get(*number)) })
}

// See notes that a consumer has shown up, and creates it if it is new. The
// result may be changed, and holds until the group gains or loses a consumer.
func (g Editor) See(consumerName []byte, nowMs int64) (c *Consumer, created bool) {
	owner, number := g.stream.owner, g.serials.get(consumerName)
	created = number == nil
	if created {
		g.issued++
		number = &g.issued
		kept := bytes.Clone(consumerName)
		g.serials.insert(owner, kept, g.issued)
		g.consumers.insert(owner, g.issued, Consumer{Name: kept, ActiveMs: Never, serial: g.issued})
		g.grow(consumerSize + int64(len(kept)))
	}
	c = g.consumers.edit(owner, *number)
	c.SeenMs = nowMs
	return c, created
}

// DeleteConsumer removes a consumer that exists, with its pending entries, and counts those.
func (g Editor) DeleteConsumer(consumerName []byte) int {
	number, _ := g.serials.remove(g.stream.owner, consumerName)
	c, _ := g.consumers.remove(g.stream.owner, number)
	c.owned.ascend(ID{}, func(id ID, _ *struct{}) bool { return g.Ack(id) })
	g.grow(-consumerSize - int64(len(c.Name)))
	return c.owned.len
}

// Advance moves the group on to the next entry. firstID is the stream's FirstID.
func (g Editor) Advance(id, firstID ID) {
	if s := g.stream; g.EntriesRead != Unknown && !g.LastID.Before(firstID) && !s.hasGapFrom(g.LastID) {
		g.EntriesRead++
	} else if s.EntriesAdded != 0 {
		g.EntriesRead = s.placeOf(id, firstID)
	}
	g.LastID = id
}

// Lag is the number of entries that a group has yet to read, if that can be told.
func (s *Stream) Lag(g *Group) (lag int64, known bool) {
	read := g.EntriesRead
	firstID := s.FirstID()
	switch {
	case s.EntriesAdded == 0 || s.length == 0:
		return 0, true
	case g.LastID.Before(firstID) && s.MaxDeletedID.Before(firstID):
		return int64(s.length), true
	case read == Unknown || s.hasGapFrom(g.LastID):
		read = s.placeOf(g.LastID, firstID)
	}
	return s.EntriesAdded - read, read != Unknown
}

func (s *Stream) hasGapFrom(id ID) bool {
	return !s.MaxDeletedID.IsZero() && !s.MaxDeletedID.Before(id)
}

// placeOf counts the entries ever added up to an ID. Only the ends of a stream, which must have entries, tell.
func (s *Stream) placeOf(id, firstID ID) int64 {
	gone := s.EntriesAdded - int64(s.length)
	switch {
	case !id.IsZero() && id.Before(s.MaxDeletedID):
		return Unknown
	case id == s.LastID:
		return s.EntriesAdded
	case !s.MaxDeletedID.Before(firstID) || firstID.Before(id):
		return Unknown
	case id == firstID:
		return gone + 1
	}
	return gone
}
