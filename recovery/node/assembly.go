package node

import (
	"context"
	"errors"
	"net/http"

	"github.com/cairn/cairn/engine/arena"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/server"
	"github.com/cairn/cairn/recovery"
)

// Plan is what an Assembly is made from. It is for Cairn's own programs, and may change in any release.
type Plan struct {
	// Without Fatal, a lost log closes the node. Under Manual, the node has no goroutine of its own.
	recovery.Options

	Network server.Options
	// Profiles, unless nil, serves /debug/pprof/ on the HTTP port.
	Profiles http.Handler
	// OnConfig are told of new settings before the users and the listeners are.
	OnConfig []func(*config.Config) error
}

// Assembly is a node with its parts in view. It is for Cairn's own programs, and may change in any release.
type Assembly struct {
	*Node

	Parts  *recovery.Node
	manual bool
}

// Start assembles and loads a node that obeys SHUTDOWN by itself. It is for Cairn's own programs.
func Start(ctx context.Context, plan Plan) (*Assembly, error) {
	a, err := Assemble(plan)
	if err != nil {
		return nil, err
	}
	if err := a.Load(ctx); err != nil {
		a.halt(arena.TrimAll)
		return nil, errors.Join(err, a.Close())
	}
	if !a.manual {
		a.supervisor.Go(func() { a.supervise(a.Parts.Engine.ShutdownRequested()) })
	}
	return a, nil
}

// Assemble locks the directory and opens the ports. Load and Halt must follow. It is for Cairn's own programs.
func Assemble(plan Plan) (*Assembly, error) {
	n := &Node{done: make(chan struct{})}
	n.life, n.end = context.WithCancelCause(context.Background())
	if plan.Fatal == nil {
		plan.Fatal = n.loseLog
	}
	m, err := newMachine(plan)
	if err != nil {
		return nil, err
	}
	n.machine.Store(m)
	return &Assembly{Node: n, Parts: m.parts, manual: plan.Manual}, nil
}

// Load begins to serve, and recovers the data. Clients get -LOADING if that takes a while. It gives up when ctx ends.
func (a *Assembly) Load(ctx context.Context) error {
	if !a.manual {
		a.machine.Load().start(a.life)
	}
	return a.Parts.Load(ctx)
}

// CatchUp does at once the work that has come due, for a caller that has moved the clock.
func (a *Assembly) CatchUp() {
	if m, err := a.running(); err == nil {
		m.catchUp()
	}
}

// ScriptIsBusy reports whether a script has passed busy-reply-threshold, so that CatchUp would wait for its end.
func (a *Assembly) ScriptIsBusy() (busy bool) {
	if m, err := a.running(); err == nil {
		m.parts.Engine.Interject(func() { busy = m.parts.Engine.IsBusy() })
	}
	return busy
}

// Disconnect drops all clients and leaves the files as they are, as the first step of a crash. Halt must follow.
func (a *Assembly) Disconnect() { a.stop((*machine).disconnect) }

// Halt is Close without the last save and the wait for replicas. It leaves the arenas' free
// pages with the process, which is about to exit or to start the next node.
func (a *Assembly) Halt() error {
	a.halt(func() {})
	return a.Close()
}
