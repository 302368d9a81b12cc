package engine

import (
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/spec"
)

// A replica's refusals.
const (
	ErrReadOnly   spec.Error = "READONLY You can't write against a read only replica."
	ErrMasterDown spec.Error = "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'."

	errDemoted spec.Error = "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)"
)

// Follow makes the node a replica of a primary or, for the zero Address, a primary.
// It reports false, and does nothing, if that is what the node is already.
func (c *Call) Follow(primary config.Address) (changed bool) { return c.engine.changeRole(primary) }

func (e *Engine) changeRole(primary config.Address) (changed bool) {
	old := e.link
	if primary == e.settings.Replication.Primary && (old == nil || !old.Status().Stopped) {
		return false
	}
	e.settings = e.settings.WithPrimary(primary)
	e.published.Store(e.settings)
	if old != nil {
		old.cancel()
		old.detach()
	}
	e.takeRole()
	if e.link == nil {
		e.logger.Info("this server is now a primary", "id", e.history.State().ID)
		return true
	}
	if old != nil {
		// What stopped the old link would come again with the same stream.
		was := old.Status()
		e.link.wantsFullSync = was.Stopped || old.wantsFullSync
		e.link.Report(func(s *replication.LinkStatus) { s.DownSince, s.Synced = was.DownSince, was.Synced })
	}
	e.releaseBlocked()
	e.startLink()
	return true
}

// takeRole makes the node what the settings say.
func (e *Engine) takeRole() {
	if primary := e.settings.Replication.Primary; primary != (config.Address{}) {
		e.link = e.newLink(primary)
		e.SetUpstream(e.link)
	} else {
		e.link = nil
		e.SetUpstream(nil)
	}
	e.publishedLink.Store(e.link)
}

// startLink has the link served, once the one before it has ended.
func (e *Engine) startLink() {
	if at := e.loggedPosition(); at != nil && !e.history.State().Active {
		e.RestartHistory(replication.Position(*at))
		e.link.Report(func(s *replication.LinkStatus) { s.Synced = true })
	}
	link := e.link
	before := e.linkDone
	done := make(chan struct{})
	e.linkDone = done
	go func() {
		defer close(done)
		if before != nil {
			<-before
		}
		if e.follow != nil {
			e.follow(link)
		}
	}()
}

// Unlink ends a stopped engine's link to its primary, if any. The function that it returns waits for that, and so perhaps for the log.
func (e *Engine) Unlink() (wait func()) {
	e.lock()
	defer e.unlock()
	if e.link != nil {
		e.link.cancel()
	}
	done := e.linkDone
	return func() {
		if done != nil {
			<-done
		}
	}
}

// releaseBlocked ends the blocking commands, whose clients should look for the new primary.
func (e *Engine) releaseBlocked() {
	for _, client := range e.clients {
		if client.interrupt(errDemoted) {
			client.Quit()
		}
	}
}

// IsStale reports whether the call's client must be served no data, because the link to the primary is down.
func (c *Call) IsStale() bool { return c.engine.isStale() && !c.Client.follows }

func (e *Engine) isStale() bool {
	return e.link != nil && e.link.client == nil && !e.settings.Replication.ServeStale
}

// IsPrimary reports whether the client is a replica's link to its primary.
func (client *Client) IsPrimary() bool { return client.follows }
