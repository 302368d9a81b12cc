package engine

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/replication"
)

const (
	// hesitation is the stall after which a replica stops vouching for itself. That costs
	// nothing once the disk moves again, so it comes much sooner than a fault, which can cause a failover.
	hesitation = time.Second
	// A sync that no reply waits for may take this many times as long as one that they do.
	backgroundPatience = 12
)

var errStillLoading = errors.New("loading")

// Health is the one account of whether a node can do its work. PING, a replica's
// acknowledgements and priority, the probes, INFO and the metrics all read it.
type Health struct {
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
func (h Health) KeepsUp() bool { return h.Fault == nil && h.Disk.Commit < hesitation }

// Health needs no lock, and waits for nothing.
func (e *Engine) Health() (h Health) {
	if !e.serving.Load() {
		return Health{Fault: errStillLoading, Unready: errStillLoading}
	}
	h.Disk = e.log.Pending()
	h.Fault = e.writeFault(h.Disk)
	if began := e.scriptBegan.Load(); began != 0 {
		h.Script = e.uptime() - time.Duration(began)
	}
	busyAfter := e.Config().BusyReplyThreshold
	link := e.publishedLink.Load()
	switch {
	case e.vacated.Load():
		h.Unready = errStillLoading
	case h.Fault != nil:
		h.Unready = fmt.Errorf("cannot write: %w", h.Fault)
	case busyAfter > 0 && h.Script.Milliseconds() >= busyAfter:
		h.Unready = fmt.Errorf("busy: a script has run for %v", h.Script.Round(time.Millisecond))
	case link != nil:
		h.Unready = checkReplica(link.Status(), e.Config().Replication.ServeStale)
	}
	return h
}

func (e *Engine) writeFault(disk aof.Pending) error {
	if err := e.log.Admit(); err != nil {
		return err
	}
	limit := e.stallThreshold()
	if limit > 0 && (disk.Commit >= limit || disk.Sync >= backgroundPatience*limit) {
		return fmt.Errorf("the disk has been stalled for %v", max(disk.Commit, disk.Sync).Round(time.Millisecond))
	}
	if link := e.publishedLink.Load(); link != nil {
		return cmp.Or(link.Status().Unstored, link.lacksRoom())
	}
	return nil
}

func (e *Engine) stallThreshold() time.Duration {
	return time.Duration(e.Config().DiskStallThreshold) * time.Millisecond
}

// checkReplica lets a replica whose link is merely down stay ready. Otherwise the
// loss of a primary would take all readers' servers away at once.
func checkReplica(link replication.LinkStatus, servesStale bool) error {
	switch {
	case link.Stopped:
		return errors.New("replication has stopped: " + link.Failure)
	case !link.Synced:
		return errors.New("this replica has not synced yet")
	case link.State != replication.LinkUp && !servesStale:
		return errors.New("the link to the primary is down, and replica-serve-stale-data is no")
	}
	return nil
}

// announceFault logs when the node stops being able to write, and when it is able again.
func (e *Engine) announceFault() {
	fault := e.Health().Fault
	wasFaulted := e.faulted.Swap(fault != nil)
	switch {
	case fault != nil && !wasFaulted:
		e.logger.Error("this server cannot write, and answers PING with MISCONF", "reason", fault)
	case fault == nil && wasFaulted:
		e.logger.Info("this server can write again")
	}
}

// pingRefusal is the reply to PING on a node that cannot write, by which Sentinel knows it to be down.
func (e *Engine) pingRefusal() error {
	if e.log == nil {
		return nil
	}
	if fault := e.writeFault(e.log.Pending()); fault != nil {
		return misconfigured(fault)
	}
	return nil
}

// ReplicaPriority is what a replica tells Sentinel, which never promotes one that says 0. It
// says so while it could not take writes, and while its promotion would leave the group with no data at all.
func (e *Engine) ReplicaPriority() int {
	empty := !e.upstream.Status().Synced && e.Usage().Keys == 0
	if empty || !e.Health().KeepsUp() {
		return 0
	}
	return e.settings.Replication.Priority
}
