package node

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/monitoring"
	"github.com/cairn/cairn/engine/server"
	"github.com/cairn/cairn/recovery"
)

// machine is all that a node has while it runs. A closed node lets go of it, so that one
// which the program still points to costs next to nothing.
type machine struct {
	parts    *recovery.Node
	server   *server.Server
	stopHTTP func() error
	idle     idleSessions
	timers   *timers

	// ticking lets one goroutine at a time do the engine's own work.
	ticking sync.Mutex
	ticker  sync.WaitGroup
}

func newMachine(plan Plan) (*machine, error) {
	timers := newTimers(plan.AfterFunc)
	plan.AfterFunc = timers.start
	parts, err := recovery.Prepare(plan.Options)
	if err != nil {
		return nil, err
	}
	for _, follow := range plan.OnConfig {
		parts.Engine.Settings.Follow(follow)
	}
	m := &machine{parts: parts, timers: timers}
	if m.server, err = server.Listen(parts.Engine, plan.Network); err != nil {
		return nil, errors.Join(err, parts.Close())
	}
	if m.stopHTTP, err = monitoring.Listen(parts.Engine, plan.Profiles); err != nil {
		m.server.Close()
		m.server.Wait()
		return nil, errors.Join(err, parts.Close())
	}
	return m, nil
}

// start accepts clients, and ticks until life ends.
func (m *machine) start(life context.Context) {
	m.server.Start()
	m.ticker.Go(func() {
		ticker := time.NewTicker(engine.TickInterval)
		defer ticker.Stop()
		for {
			select {
			case <-life.Done():
				return
			case <-ticker.C:
				m.tick()
			}
		}
	})
}

func (m *machine) tick() (more bool) {
	m.ticking.Lock()
	defer m.ticking.Unlock()
	return m.parts.Engine.Tick()
}

// catchUp ticks until no work is left.
func (m *machine) catchUp() {
	for m.tick() {
	}
}

// disconnect ends all serving. The engine stops first, so that nothing is acknowledged from here on.
func (m *machine) disconnect() {
	m.parts.Engine.Stop()
	m.parts.LeaveGroup()
	m.server.Close()
}

// dismantle follows the end of the node's life.
//
// The order matters. A client's goroutine may be waiting for the log, so the files close before
// the clients are awaited. A client may still add a key, so the keys are freed after that.
func (m *machine) dismantle() error {
	m.disconnect()
	err := errors.Join(m.stopHTTP(), m.parts.CloseFiles())
	m.server.Wait()
	m.parts.Engine.AwaitWorkers()
	m.ticker.Wait()
	m.timers.stop()
	m.parts.Engine.Close()
	return err
}
