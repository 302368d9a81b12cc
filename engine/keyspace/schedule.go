package keyspace

import "github.com/cairn/cairn/engine/value"

type zones struct{}

type deadlineMap struct{}

// Reschedule tells Sweep when to come back to a key that was just found or put.
func (t *Table) Reschedule(e *Entry) {
	s := e.segment
	if e.Deadline == value.NoDeadline && !e.Value.MayExpireInParts() && s.slots[e.at]&expiring == 0 {
		return
	}
	due := dueOf(e.Deadline, &e.Value)
	if s.slots[e.at] &^= expiring; due != never {
		s.slots[e.at] |= expiring
		s.due, t.due, t.dueNext = min(s.due, due), min(t.due, due), min(t.dueNext, due)
	}
}
