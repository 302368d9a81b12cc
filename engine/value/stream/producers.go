package stream

import (
	"bytes"
	"unsafe"

	"github.com/cairn/cairn/rdb"
)

// Window is how long, and how many for each producer, messages are remembered.
type Window struct{ Seconds, Size int64 }

// DefaultWindow is that of a stream that was given no other.
var DefaultWindow = Window{rdb.DefaultIdempotence, rdb.DefaultIdempotence}

// The heap that each takes, with its share of the trees that it is in.
const (
	producerSize = 350
	messageSize  = 200
)

// producers remembers which entry each recent message made. A message ages
// from the time in its entry's ID. Once too old it counts as gone, whenever
// its memory is freed, so that needs no record in the log.
type producers struct {
	owner             generation
	window            Window
	added, duplicates int64
	byName            tree[name, producer]
	byAge             tree[ID, messageKey]
	issued            serial
	bytes             int64
}

type producer struct {
	name     name
	messages tree[name, message]
	order    tree[serial, name]
}

type message struct {
	entry  ID
	ticket serial
}

func (m *message) age() ID { return ID{Ms: m.entry.Ms, Seq: uint64(m.ticket)} }

type messageKey struct{ producer, message name }

func (p *producers) size() int64 {
	if p == nil {
		return 0
	}
	return int64(unsafe.Sizeof(*p)) + p.bytes
}

func (p *producers) isOld(id ID, nowMs int64) bool {
	horizon := nowMs - 1000*p.window.Seconds
	return horizon >= 0 && id.Ms <= uint64(horizon)
}

func (s *Stream) editProducers() *producers {
	if s.producers == nil {
		s.producers = &producers{window: DefaultWindow, owner: s.own()}
	} else if s.producers.owner != s.own() {
		copied := *s.producers
		copied.owner = s.owner
		s.producers = &copied
	}
	return s.producers
}

// Window is the stream's window.
func (s *Stream) Window() Window {
	if s.producers == nil {
		return DefaultWindow
	}
	return s.producers.window
}

// SetWindow forgets all messages, unless the window is the same as before.
func (s *Stream) SetWindow(w Window) {
	if w != s.Window() {
		p := s.editProducers()
		*p = producers{owner: p.owner, window: w, added: p.added, duplicates: p.duplicates}
	}
}

// Recall returns the entry that a recent message made.
func (s *Stream) Recall(producerName, messageName []byte, nowMs int64) (ID, bool) {
	if p := s.producers; p != nil {
		if from := p.byName.get(producerName); from != nil {
			if m := from.messages.get(messageName); m != nil && !p.isOld(m.entry, nowMs) {
				return m.entry, true
			}
		}
	}
	return ID{}, false
}

// CountDuplicate notes that a message came again.
func (s *Stream) CountDuplicate() { s.editProducers().duplicates++ }

// Remember ties a message to its entry.
func (s *Stream) Remember(producerName, messageName []byte, entry ID) {
	p := s.editProducers()
	p.forget(messageKey{producerName, messageName})
	from := p.byName.edit(p.owner, producerName)
	if from == nil {
		kept := bytes.Clone(producerName)
		p.byName.insert(p.owner, kept, producer{name: kept})
		from = p.byName.edit(p.owner, kept)
		p.bytes += producerSize + int64(len(kept))
	}
	p.issued++
	p.added++
	kept := bytes.Clone(messageName)
	m := message{entry, p.issued}
	from.messages.insert(p.owner, kept, m)
	from.order.insert(p.owner, m.ticket, kept)
	p.byAge.insert(p.owner, m.age(), messageKey{from.name, kept})
	p.bytes += messageSize + int64(len(kept))
	if int64(from.order.len) > p.window.Size {
		_, oldest := from.order.ceiling(0)
		p.forget(messageKey{from.name, *oldest})
	}
}

func (p *producers) forget(k messageKey) {
	from := p.byName.edit(p.owner, k.producer)
	if from == nil {
		return
	}
	if m, found := from.messages.remove(p.owner, k.message); found {
		from.order.remove(p.owner, m.ticket)
		p.byAge.remove(p.owner, m.age())
		p.bytes -= messageSize + int64(len(k.message))
	}
	if from.messages.len == 0 {
		p.byName.remove(p.owner, k.producer)
		p.bytes -= producerSize + int64(len(k.producer))
	}
}

// ForgetOld frees some of the messages that are too old: more than one write can add.
func (s *Stream) ForgetOld(nowMs int64) {
	for left := 16; left > 0 && s.producers != nil; left-- {
		age, oldest := s.producers.byAge.ceiling(ID{})
		if oldest == nil || !s.producers.isOld(age, nowMs) {
			return
		}
		s.editProducers().forget(*oldest)
	}
}

// ProducerStats counts the producers and messages that are remembered, and the messages that ever came.
type ProducerStats struct{ Producers, Messages, Added, Duplicates int64 }

// ProducerStats leaves out what is too old.
func (s *Stream) ProducerStats(nowMs int64) ProducerStats {
	p := s.producers
	if p == nil {
		return ProducerStats{}
	}
	stats := ProducerStats{int64(p.byName.len), int64(p.byAge.len), p.added, p.duplicates}
	old := map[*producer]int{}
	p.byAge.ascend(ID{}, func(age ID, k *messageKey) bool {
		if !p.isOld(age, nowMs) {
			return false
		}
		from := p.byName.get(k.producer)
		stats.Messages--
		old[from]++
		if old[from] == from.messages.len {
			stats.Producers--
		}
		return true
	})
	return stats
}
