// Package node runs Cairn inside a Go program.
//
// A [Node] is a whole server: it recovers its data directory, logs every write before it answers,
// expires keys, and can be a primary or a replica. The program reaches it with [Node.Do], or with any
// Redis client through [Node.Dial]. It listens only if it is asked to.
//
// A node leaves the process alone. It does not tune the collector or GOMAXPROCS, handle signals or exit.
// Many nodes can run side by side, and a closed one leaves no goroutine, descriptor or memory behind.
//
// [Plan], [Assembly] and their functions serve Cairn's own programs, and may change in any release.
package node

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/recovery"
)

// Node is a running server. Its methods are safe for concurrent use.
type Node struct {
	// machine is nil once the node is closed.
	machine atomic.Pointer[machine]

	// life ends when the node begins to close, and its cause is what Err returns.
	life       context.Context
	end        context.CancelCauseFunc
	supervisor sync.WaitGroup

	// closing is locked for the whole of an attempt to stop. done is closed, and failure set, once one has succeeded.
	closing sync.Mutex
	done    chan struct{}
	failure error
}

// running returns the machine, or the reason why the node is closed.
func (n *Node) running() (*machine, error) {
	m := n.machine.Load()
	if err := context.Cause(n.life); err != nil {
		return nil, err
	}
	return m, nil
}

// Options are the choices that no directive makes. The zero value is ready for use.
type Options struct {
	// Logger gets the node's messages. With nil they are dropped. Commands may
	// wait while it is called, so its handler must be quick, and must not use the node.
	Logger *slog.Logger
}

// Open starts a node, and returns once its data is loaded.
//
// The directives are those of redis.conf, with the defaults of `cairn serve`, except that port is 0.
// The last value wins. These spellings mean the same, and can be mixed:
//
//	node.Open("maxmemory 1gb")       // one or more lines of redis.conf, with its quotes and comments
//	node.Open("maxmemory", "1gb")    // a name, and then its values as they are: use this for paths and passwords
//	node.Open("maxmemory=1gb")       // a name and one value as it is
//	node.Open("--maxmemory", "1gb")  // the command line of `cairn serve`
//
// A first string that ends in ".conf" names a configuration file.
func Open(directives ...string) (*Node, error) {
	return OpenWith(context.Background(), Options{}, directives...)
}

// OpenWith is [Open] with options. If ctx ends while the data is loading, it gives up. Later ctx has no effect.
func OpenWith(ctx context.Context, options Options, directives ...string) (*Node, error) {
	settings, err := config.Parse([]string{"port 0"}, directives)
	if err != nil {
		return nil, err
	}
	assembly, err := Start(ctx, Plan{Options: recovery.Options{Config: settings, Logger: options.Logger}})
	if err != nil {
		return nil, err
	}
	return assembly.Node, nil
}

var (
	// ErrClosed is the error of a node that has been closed, whether by Close, by SHUTDOWN or by the loss of its log.
	ErrClosed = errors.New("cairn: the node is closed")
	// ErrLogLost says that the disk has failed a write or a sync, so that no more writes can be
	// acknowledged. The node closes itself. Opening it again recovers what was acknowledged.
	ErrLogLost = errors.New("its log is lost")
)
