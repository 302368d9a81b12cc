// Package health is the one account of whether a node can do its work. PING, a replica's acknowledgements
// and priority, the probes, INFO and the metrics all read it. It needs no lock, and waits for nothing.
package health

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/clock"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/journal"
)

const (
	// Hesitation is the stall after which a replica stops vouching for itself. That costs nothing
	// once the disk moves again, so it comes much sooner than a fault, which can cause a failover.
	Hesitation = time.Second
	// A sync that no reply waits for may take this many times as long as one that they do.
	backgroundPatience = 12
)

var errStillLoading = errors.New("loading")

// Report is how a node stands.
type Report struct {
	// Fault is why the node cannot write, or nil.
	Fault error
	// Disk is how long the log has been waiting for the disk.
	Disk aof.Pending
	// Script is how long the running script has run, or zero.
	Script time.Duration
	// Unready is why clients should be sent elsewhere, or nil.
	Unready error
}

// KeepsUp reports whether the node would log a write now, and so is worth counting on as a replica.
func (r Report) KeepsUp() bool { return r.Fault == nil && r.Disk.Commit < Hesitation }

// Link is a node's link to its primary, if it has one.
type Link interface {
	// Condition returns why the primary's writes cannot be stored, and why the data should not be read.
	Condition() (fault, unready error)
}

// Monitor makes the reports.
type Monitor struct {
	// Vacated says that the data has left memory to make room for a full sync.
	Vacated atomic.Bool

	journal  *journal.Journal
	link     Link
	settings *config.Live
	clock    *clock.Clock
	// scriptBegan is the uptime at which a long script began, or zero.
	scriptBegan atomic.Int64
	// faulted is what the server's own log last said.
	faulted atomic.Bool
}

// New returns the monitor of the node that has these parts.
func New(journal *journal.Journal, link Link, settings *config.Live, clock *clock.Clock) Monitor {
	return Monitor{journal: journal, link: link, settings: settings, clock: clock}
}

// NoteScript says that a long script began at an uptime or, with zero, that it has ended.
func (m *Monitor) NoteScript(began time.Duration) { m.scriptBegan.Store(int64(began)) }

// Report describes the node as it is now.
func (m *Monitor) Report() (r Report) {
	if !m.journal.Started() {
		return Report{Fault: errStillLoading, Unready: errStillLoading}
	}
	linkFault, linkUnready := m.link.Condition()
	r.Disk = m.journal.Log().Pending()
	r.Fault = cmp.Or(m.diskFault(r.Disk), linkFault)
	if began := m.scriptBegan.Load(); began != 0 {
		r.Script = m.clock.Uptime() - time.Duration(began)
	}
	switch busyAfter := m.settings.Get().BusyReplyThreshold; {
	case m.Vacated.Load():
		r.Unready = errStillLoading
	case r.Fault != nil:
		r.Unready = fmt.Errorf("cannot write: %w", r.Fault)
	case busyAfter > 0 && r.Script.Milliseconds() >= busyAfter:
		r.Unready = fmt.Errorf("busy: a script has run for %v", r.Script.Round(time.Millisecond))
	default:
		r.Unready = linkUnready
	}
	return r
}

// Fault is that of Report, but nil while the node loads.
func (m *Monitor) Fault() error {
	if !m.journal.Started() {
		return nil
	}
	if err := m.diskFault(m.journal.Log().Pending()); err != nil {
		return err
	}
	fault, _ := m.link.Condition()
	return fault
}

func (m *Monitor) diskFault(disk aof.Pending) error {
	if err := m.journal.Log().Admit(); err != nil {
		return err
	}
	limit := StallThreshold(m.settings.Get())
	if limit > 0 && (disk.Commit >= limit || disk.Sync >= backgroundPatience*limit) {
		return fmt.Errorf("the disk has been stalled for %v", max(disk.Commit, disk.Sync).Round(time.Millisecond))
	}
	return nil
}

// StallThreshold is how long the disk may stand still before that is a fault, or zero for ever.
func StallThreshold(settings *config.Config) time.Duration {
	return time.Duration(settings.DiskStallThreshold) * time.Millisecond
}

// Announce logs when the node stops being able to write, and when it is able again. It is part of a tick.
func (m *Monitor) Announce(logger *slog.Logger) {
	fault := m.Fault()
	wasFaulted := m.faulted.Swap(fault != nil)
	switch {
	case fault != nil && !wasFaulted:
		logger.Error("this server cannot write, and answers PING with MISCONF", "reason", fault)
	case fault == nil && wasFaulted:
		logger.Info("this server can write again")
	}
}
