package cluster

import (
	"strconv"
	"sync"
	"time"
)

// outcome is what a client knows of its command.
type outcome string

const (
	unknown      outcome = "unknown"
	acknowledged outcome = "acknowledged"
	refused      outcome = "refused"
)

// entry is one write to the ledger.
type entry struct {
	id        string
	machine   string
	call, end time.Time
	outcome   outcome
	// witness is the first that showed the write, if any did.
	witness string
}

// ledger follows a list to which clients append ids, each once. Nothing is ever
// removed, so the list says of every single write whether it has lasted.
type ledger struct {
	mu      sync.Mutex
	entries []entry
	// strangers were shown, but never sent.
	strangers []entry
}

// audit is the entries that the list should have and has not, or the reverse.
type audit struct {
	lost      []entry // acknowledged, and gone
	takenBack []entry // shown, and gone
	unfounded []entry // refused, never sent or there twice
}

// begin returns the id for a new write.
func (l *ledger) begin(machine string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	id := len(l.entries)
	l.entries = append(l.entries, entry{id: strconv.Itoa(id), machine: machine, call: time.Now(), outcome: unknown})
	return id
}

func (l *ledger) finish(id int, result outcome) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries[id].end = time.Now()
	l.entries[id].outcome = result
}

// saw notes that somebody has shown these ids.
func (l *ledger) saw(witness string, ids ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		switch i, err := strconv.Atoi(id); {
		case err != nil || i < 0 || i >= len(l.entries):
			l.strangers = append(l.strangers, entry{id: id, outcome: "never sent", witness: witness})
		case l.entries[i].witness == "":
			l.entries[i].witness = witness
		}
	}
}

// audit compares the list with all that was said before it was read. What it holds then counts as shown.
func (l *ledger) audit(list []string) (a audit) {
	l.saw("the primary, at the end of a round", list...)
	copies := make(map[string]int, len(list))
	for _, id := range list {
		copies[id]++
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	a.unfounded = append(a.unfounded, l.strangers...)
	for _, e := range l.entries {
		isGone := copies[e.id] == 0
		if isGone && e.outcome == acknowledged {
			a.lost = append(a.lost, e)
		}
		if isGone && e.witness != "" {
			a.takenBack = append(a.takenBack, e)
		}
		if copies[e.id] > 1 || !isGone && e.outcome == refused {
			a.unfounded = append(a.unfounded, e)
		}
	}
	return a
}
