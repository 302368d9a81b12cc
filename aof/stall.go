package aof

import "time"

// Pending says how long the disk has been at the log's current write and sync. Zero stands for none.
type Pending struct {
	// Commit is the age of the operation that new records must wait for before they are safe.
	Commit time.Duration
	// Sync is the age of the running sync, which delays no record unless the policy is Always.
	Sync time.Duration
}

// Pending reports on the operations that have begun and not ended. It never waits for the disk.
func (w *Writer) Pending() (p Pending) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.writing {
		p.Commit = w.opts.Clock().Sub(w.writeBegan)
	}
	if g := w.growth; g != nil && g.ended.IsZero() {
		p.Commit = max(p.Commit, time.Since(g.began))
	}
	if w.syncing {
		p.Sync = w.opts.Clock().Sub(w.syncBegan)
	}
	if w.policy == Always {
		p.Commit = max(p.Commit, p.Sync)
	}
	return p
}
