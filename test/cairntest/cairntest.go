// Package cairntest starts a real Cairn server for a Go test, in a few milliseconds and without touching the disk.
//
//	server := cairntest.Start(t)
//	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
//
// The server has every command, with scripts, functions, CLIENT and CONFIG. The test can move its
// clock with [Server.Advance], and cut its power with [Server.Crash]. Tests may run in parallel.
package cairntest

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/arena"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/recovery/node"
)

// segmentSize keeps a start quick, since the log fills each of its files with zeros beforehand.
const segmentSize = 64 << 10

// busyCheck is how often Advance looks for a script that holds it up.
const busyCheck = 10 * time.Millisecond

// Server is a node on a simulated disk, with a clock of its own. Its methods are safe for concurrent use.
type Server struct {
	t       testing.TB
	clock   *clock
	address string
	// socket is the listening socket. Each node gets a duplicate, so the port stays taken between two of them.
	socket *os.File

	// mu keeps a crash apart from all else that needs the node.
	mu       sync.Mutex
	settings settings
	disk     *sim.FS
	node     *node.Assembly
	crashes  uint64
	stopped  bool
	// advancing has the work of each Advance, which outlasts the call while a script is busy.
	advancing sync.WaitGroup
}

// Start returns a server that listens on a free loopback port, and stops it when the test ends.
// It takes directives as [node.Open] does, and fails the test if it cannot start.
// CONFIG REWRITE and ACL SAVE write to temporary copies of the files that those name.
func Start(t testing.TB, directives ...string) *Server {
	t.Helper()
	s := &Server{t: t, settings: settings{directives: slices.Clone(directives)}, clock: newClock(), disk: sim.New(0)}
	t.Cleanup(s.stop)
	if err := s.boot(); err != nil {
		t.Fatalf("cairntest: %v", err)
	}
	return s
}

func (s *Server) bind(port int) error {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return err
	}
	s.address = listener.Addr().String()
	s.socket, err = listener.File()
	return errors.Join(err, listener.Close())
}

// boot starts a node on what the disk has. The first boot takes the port.
func (s *Server) boot() error {
	loaded, err := s.settings.load()
	if err != nil {
		return err
	}
	if s.socket == nil {
		if err := s.bind(loaded.Port); err != nil {
			return err
		}
	}
	// The node must not open the port a second time.
	loaded.Port = 0
	booted, err := node.Start(context.Background(), node.Plan{Options: recovery.Options{
		Config: loaded, FS: s.disk, Clock: s.clock.now, AfterFunc: s.clock.afterFunc, SegmentSize: segmentSize,
	}})
	if err != nil {
		return err
	}
	s.node = booted
	listener, err := net.FileListener(s.socket)
	if err != nil {
		return err
	}
	return booted.ListenOn(listener)
}

// Addr is the host and port on which the server listens, such as "127.0.0.1:41234".
func (s *Server) Addr() string { return s.address }

// Now is the time on the server's clock, from which to reckon a deadline such as EXPIREAT's.
func (s *Server) Now() time.Time { return s.clock.now() }

// Advance makes the server's clock, which otherwise runs as the real one does, jump forward by d.
//
// When it returns, the keys and hash fields whose TTL has run out are gone, and the blocking commands
// whose timeout has passed are answered. Those replies, and the notifications and invalidations, are then on
// their way, ahead of all later output. A command that has yet to reach the server is not affected.
//
// While a script is busy, so that clients get BUSY, only the clock moves. The rest follows when the script has ended.
func (s *Server) Advance(d time.Duration) {
	s.t.Helper()
	if d < 0 {
		s.t.Fatalf("cairntest: the clock cannot go back by %v", -d)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A key lives through the millisecond of its deadline. Without this wait, it could outlast a jump by just its TTL.
	time.Sleep(time.Millisecond)
	running := s.node
	j := &jump{left: d}
	done := make(chan struct{})
	s.advancing.Go(func() {
		defer close(done)
		s.clock.advance(j, running.CatchUp)
	})
	for !running.ScriptIsBusy() {
		select {
		case <-done:
			return
		case <-time.After(busyCheck):
		}
	}
	s.clock.skip(j)
}

// Crash cuts the server's power, and returns once it has recovered and listens at the same address.
//
// Every connection is dropped. The writes that appendfsync promises to keep are kept, which by default is all that were
// acknowledged, and others may be lost. Of the settings, those of Start and those that were saved to its files remain.
// The clock stays as far ahead as it was.
func (s *Server) Crash() {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		s.t.Fatalf("cairntest: Crash is called after the end of the test, which has stopped the server")
		return
	}
	s.node.Disconnect()
	s.crashes++
	s.disk = s.disk.CutPower(s.crashes)
	_ = s.node.Halt() // it fails, since its disk is gone
	if err := s.boot(); err != nil {
		s.t.Fatalf("cairntest: the server does not come back after a crash: %v", err)
	}
}

// stop also follows a start that has failed halfway.
func (s *Server) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	var err error
	if s.node != nil {
		// Nobody will read the data again, so there is no call to wait for replicas or for a script.
		err = s.node.Halt()
	}
	if s.socket != nil {
		err = errors.Join(err, s.socket.Close())
	}
	s.advancing.Wait()
	err = errors.Join(err, s.settings.removeCopies())
	s.clock.stop()
	arena.TrimAll()
	if err != nil {
		s.t.Errorf("cairntest: %v", err)
	}
}
