package crashtest

import (
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/recovery/node"
)

// simulatedTarget is a node with all its goroutines on a simulated disk. A crash
// takes an image of the disk and cuts the clients off; the old node is then closed in peace.
type simulatedTarget struct {
	*tale
	fsys    *sim.FS
	image   *sim.FS // as the last crash left it
	policy  aof.Policy
	node    *node.Assembly
	crashed *atomic.Bool
}

func newSimulatedTarget(t *tale) *simulatedTarget {
	s := &simulatedTarget{tale: t, image: sim.New(t.Story.Seed)}
	s.image.SetDirect(!t.oneIn(3))
	return s
}

func (s *simulatedTarget) size() crowdSize { return crowdSize{rounds: 6, lanes: 3, ballast: 20} }

func (s *simulatedTarget) start() (err error) {
	s.stop()
	s.fsys, s.policy, s.crashed = s.image.AfterKill(0), s.pickPolicy(), new(atomic.Bool)
	options := nodeOptions(s.fsys, simulatedConfig(directives(s.random, s.policy)...), s.random)
	options.Manual = false
	if s.node, err = openNode(options); err != nil {
		return failf("After a crash, the server refuses to start: %v", err)
	}
	return nil
}

func (s *simulatedTarget) stop() {
	if s.node != nil {
		_ = s.node.Halt() // its disk is no longer the story's
		s.node = nil
	}
}

func (s *simulatedTarget) connect() (client, error) {
	return doomedClient{connect(s.node), s.crashed}, nil
}

func (s *simulatedTarget) crash() {
	// Only Always promises that what was acknowledged survives a power cut.
	powerCut, seed := s.policy == aof.Always && !s.oneIn(4), s.random.Uint64()
	snapshotAt := s.random.Int64N(100)
	crashAt := 1 + s.random.Int64N(150)
	var operations atomic.Int64
	done := make(chan struct{})
	node := s.node
	fsys := s.fsys
	crashed := s.crashed
	strike := func() {
		if crashed.CompareAndSwap(false, true) {
			s.image = crashImage(fsys, powerCut, seed)
			close(done)
		}
	}
	fsys.Intercept(func(op sim.Op) error {
		if !op.Mutates() {
			return nil
		}
		// A disk that takes its time lets other clients see what is not safe yet, if the server allows it.
		for range rand.IntN(4) {
			runtime.Gosched()
		}
		if n := operations.Add(1); n == crashAt {
			strike()
		} else if n == snapshotAt {
			node.Parts.Snapshots.Request(nil)
		}
		return nil
	})
	select {
	case <-done:
	case <-time.After(time.Second): // no client is working
		strike()
		<-done
	}
	s.countPoint(powerCut)
}

func (s *simulatedTarget) finish(outcome error) error {
	s.stop()
	return s.withEvidence(outcome, s.image)
}

func crashImage(fsys *sim.FS, powerCut bool, seed uint64) *sim.FS {
	if powerCut {
		return fsys.AfterPowerCut(seed)
	}
	return fsys.AfterKill(seed)
}

// doomedClient gets no reply once the crash has begun.
type doomedClient struct {
	localClient
	crashed *atomic.Bool
}

func (c doomedClient) exchange(commands ...[]string) (replies []resp.Reply, err error) {
	runtime.Gosched() // as a socket would
	for _, command := range commands {
		reply := c.Do(command...)
		if c.crashed.Load() {
			return replies, sim.ErrCrashed
		}
		replies = append(replies, reply)
	}
	return replies, nil
}
