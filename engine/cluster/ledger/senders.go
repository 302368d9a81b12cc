package ledger

import (
	"slices"
	"time"

	"github.com/cairn/cairn/aof/bell"
)

// flushDelay is how long writes that nobody waits for, and the news of a commit, wait for company on their way to members.
const flushDelay = 2 * time.Millisecond

// ampleBatch is as much as takes a member longer to apply than to sync. It goes out while the last commit is still under way.
const ampleBatch = 32 << 10

// senders are those who feed members. They are prompted when a commit is asked for, and not
// after each section, so that a member gets in one piece what this node syncs in one.
type senders struct {
	bells []bell.Bell
	timer *time.Timer
	// armed says that the timer runs, and prompted that the bells have rung since it was set.
	armed, prompted bool
	// promptedAt is where the feed ended when they last rang.
	promptedAt int64
}

// Subscribe has a bell rung whenever members should be sent what there is, until stop is called.
func (l *Ledger) Subscribe(b bell.Bell) (stop func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.bells = append(l.bells, b)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.bells = slices.DeleteFunc(l.bells, func(other bell.Bell) bool { return other == b })
	}
}

func (l *Ledger) prompt() {
	l.prompted = true
	l.promptedAt = l.end.Load()
	for _, b := range l.bells {
		b.Ring()
	}
}

func (l *Ledger) flushSoon() {
	if !l.armed && len(l.bells) > 0 {
		l.armed = true
		l.prompted = false
		l.timer.Reset(flushDelay)
	}
}

// flush leaves the sending to commits for as long as those keep coming.
func (l *Ledger) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.armed = false
	if l.prompted {
		l.flushSoon()
	} else {
		l.prompt()
	}
}
