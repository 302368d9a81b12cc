package server

// A sync costs about the same whatever it covers, and one runs at a time. If it began with the first write to arrive,
// writers would split into groups that wait for each other's syncs, and a write would take two. So before a loop asks
// for a sync, it answers those whom the last one has freed, and reads on for as long as each pass brings another writer.
// It never waits for one: the first pass that brings none ends the group.

const (
	// maxGroup is the input at which a group ends anyway. So much takes longer to run than a fast disk takes to
	// sync, so the next group had better run meanwhile.
	maxGroup = 32 << 10
	// After so many turns that all had to wait for the disk, no reader is left to be served during a sync.
	waitsForInline = 1 << 10
)

// group is the writers whom a loop's next sync will serve.
type group struct {
	// bytes is the input that has run since the last commit was asked for.
	bytes int
	// grew says that another connection has begun to wait in this pass.
	grew bool
	// waits counts the latest turns of connections that all ended in a wait.
	waits int
}

// noteTurn follows a connection's turn.
func (g *group) noteTurn(waitedBefore, waits bool) {
	if !waits {
		g.waits = 0
		return
	}
	g.waits++
	g.grew = g.grew || !waitedBefore
}

func (g *group) isFull() bool { return g.bytes >= maxGroup }

// isEveryone reports whether the loop would have nothing to do during the group's sync.
func (g *group) isEveryone() bool { return !g.isFull() && g.waits >= waitsForInline }

// gathers reports whether the commit should be left to a later pass, and sees to it that there is one.
func (l *loop) gathers() bool {
	if !l.commit.syncs() || l.hasSoleClient() || l.group.isFull() {
		return false
	}
	answered := l.release()
	switch {
	case l.awaited <= l.safe:
		return false
	case l.commit.wanted.Load() > l.safe:
		// The sync that is running will alert the loop.
		return true
	case answered || l.group.grew:
		l.alert()
		return true
	}
	return false
}
