package keyspace

import "slices"

// NameWalk lists the keys that a table had at one instant, in short slices
// between which the table may change.
type NameWalk struct {
	table *Table
	now   int64
	next  uint32
	// ahead has the keys that came or went before the walk got to them, and
	// whether each was there at the start.
	ahead map[string]bool
}

const namesPerSlice = 2048

// WalkNames starts a walk, which must be closed. It leaves out keys that are past their deadline at now.
func (t *Table) WalkNames(now int64) *NameWalk {
	w := &NameWalk{table: t, now: now, ahead: map[string]bool{}}
	t.walks = append(t.walks, w)
	t.readers++
	return w
}

func (t *Table) notifyWalks(e *Entry, leaving bool) {
	for _, w := range t.walks {
		switch existed, known := w.ahead[string(e.Name)]; {
		case existed || positionOf(e.Hash) < w.next:
		case !leaving:
			w.ahead[string(e.Name)] = false
		case known:
			// Keys that come and go must not add up while a walk stands still.
			delete(w.ahead, string(e.Name))
		case !IsPast(e.stored.deadline(e.stored.layout()), w.now):
			w.ahead[string(e.Name)] = true
		}
	}
}

// Next adds some names, and reports whether more remain.
func (w *NameWalk) Next(names *Names) (more bool) {
	if w.next < Positions {
		w.next = w.table.Scan(w.next, namesPerSlice, func(key Summary) {
			if _, known := w.ahead[string(key.Name)]; !known && !IsPast(key.Deadline, w.now) {
				names.Add(key.Name)
			}
		})
		return true
	}
	budget := namesPerSlice
	for name, existed := range w.ahead {
		if existed {
			names.Add([]byte(name))
		}
		delete(w.ahead, name)
		budget--
		if budget == 0 {
			break
		}
	}
	return len(w.ahead) > 0
}

// Close ends the walk.
func (w *NameWalk) Close() {
	w.table.walks = slices.DeleteFunc(w.table.walks, func(other *NameWalk) bool { return other == w })
	w.table.release()
}
