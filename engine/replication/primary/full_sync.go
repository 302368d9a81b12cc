package primary

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/resp"
)

const (
	// keepAlive is the time between the empty lines that tell a waiting replica that the primary is alive.
	keepAlive = time.Second
	// gatherEvery is how often the writes during a sync are moved out of the backlog.
	gatherEvery = 10 * time.Millisecond
)

var errLeft = errors.New("the replica has left")

// fullSync sends one replica the data and then the writes that were made meanwhile.
// Both pass through spools, so that the replica's pace holds up nothing else:
//
//	cut     → writeFile    → file spool   ┐
//	backlog → gatherWrites → writes spool ┴→ send → the client's driver
type fullSync struct {
	engine  *engine.Engine
	replica *engine.Replica
	out     *resp.Writer

	file, writes *spool.Spool
	workers      sync.WaitGroup
	// based is closed once base is set, and written once fileErr is.
	based, written chan struct{}
	base           *engine.Baseline
	fileErr        error
	// caughtUp is closed to end gatherWrites.
	caughtUp chan struct{}
	tails    bool
}

func beginFullSync(c *engine.Call) *engine.Replica {
	e := c.Engine()
	s := &fullSync{
		engine: e, file: spool.New(e.NewScratch), writes: spool.New(e.NewScratch),
		based: make(chan struct{}), written: make(chan struct{}), caughtUp: make(chan struct{}),
	}
	e.Stats().FullSyncs++
	c.Client.Replies = engine.RepliesOn
	c.Stream(s.run)
	s.replica = c.BecomeReplica()
	return s.replica
}

// run may end inside any write to out, when the replica leaves.
func (s *fullSync) run(out *resp.Writer) {
	s.out = out
	started := time.Now()
	address := s.replica.Client.Address
	s.engine.Logger().Info("a full sync begins", "address", address)
	defer s.close()
	s.workers.Go(s.produce)
	if err := s.send(); err != nil {
		s.locked(func() { s.replica.Drop(err.Error()) })
	} else {
		s.engine.Logger().Info("a full sync is complete", "address", address, "took", time.Since(started).Round(time.Millisecond))
	}
}

func (s *fullSync) locked(work func()) { s.engine.Locked(0, func(*engine.Call) { work() }) }

func (s *fullSync) close() {
	s.workers.Wait()
	s.file.Close()
	s.writes.Close()
	if s.base != nil && s.base.Stream != nil && !s.tails {
		s.base.Stream.Close()
	}
}

func (s *fullSync) produce() {
	s.base = s.replica.Baseline()
	if s.base == nil {
		return
	}
	if s.base.Stream != nil {
		s.workers.Go(s.gatherWrites)
	}
	close(s.based)
	s.fileErr = writeFile(s.engine, s.replica, s.base, s.file)
	close(s.written)
}

func (s *fullSync) send() error {
	if err := s.await(s.based); err != nil {
		return err
	}
	if !s.engine.Commit(s.base.Seq) {
		return errors.New("the log is lost")
	}
	if !s.replica.Silent {
		s.say("+FULLRESYNC %s %d\r\n", s.base.ID, s.base.Offset)
	}
	if err := s.sendFile(); err != nil {
		return err
	}
	if s.base.Stream == nil {
		s.locked(s.replica.Dismiss)
		return nil
	}
	s.locked(s.replica.GoOnline)
	return s.sendWrites()
}

func (s *fullSync) say(format string, args ...any) {
	s.out.Buf = s.out.Flush(fmt.Appendf(s.out.Buf, format, args...))
}

func (s *fullSync) await(event <-chan struct{}) error {
	ticker := time.NewTicker(keepAlive)
	defer ticker.Stop()
	for {
		select {
		case <-event:
			return nil
		case <-s.replica.Gone():
			return errLeft
		case <-ticker.C:
			s.say("\n")
		}
	}
}

func (s *fullSync) sendFile() error {
	if !s.replica.TakesMark {
		if err := s.await(s.written); err != nil || s.fileErr != nil {
			return errors.Join(err, s.fileErr)
		}
		s.say("$%d\r\n", s.file.Len())
		return s.drain(s.file)
	}
	mark := replication.NewID()
	s.say("$EOF:%s\r\n", mark)
	for {
		select {
		case <-s.file.Filled():
			if err := s.drain(s.file); err != nil {
				return err
			}
		case <-s.written:
			if s.fileErr != nil {
				return s.fileErr
			}
			err := s.drain(s.file)
			if err == nil {
				s.say("%s", mark)
			}
			return err
		}
	}
}

// drain sends what the spool holds, until it is empty.
func (s *fullSync) drain(spool *spool.Spool) error {
	for {
		piece, err := spool.Next(s.out.Buf)
		if err != nil || len(piece) == 0 {
			return err
		}
		s.out.Buf = s.out.Flush(piece)
	}
}

func (s *fullSync) sendWrites() error {
	// A replica finds the mark only at the end of what it has read, so nothing may follow until it answers.
	if s.replica.TakesMark {
		select {
		case <-s.replica.Greeted():
		case <-s.replica.Gone():
			return errLeft
		}
	}
	if err := s.drain(s.writes); err != nil {
		return err
	}
	close(s.caughtUp)
	s.workers.Wait()
	if err := s.drain(s.writes); err != nil {
		return err
	}
	s.locked(func() { s.tails = s.replica.Tail(s.base.Stream) })
	if !s.tails {
		return errLeft
	}
	return nil
}

// gatherWrites keeps the writes of a long sync from filling the replica's output buffer. When
// the spool takes no more, they stay in the backlog, whose limit then drops the replica.
func (s *fullSync) gatherWrites() {
	ticker := time.NewTicker(gatherEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			for safe := s.engine.Safe(); s.mayGather() && s.gather(safe); {
			}
		case <-s.caughtUp:
			return
		case <-s.replica.Gone():
			return
		}
	}
}

// mayGather bounds the spool at twice the data, past which a new full sync is the shorter way.
func (s *fullSync) mayGather() bool {
	limit := s.engine.Config().OutputLimits[config.Replica].Hard
	return limit == 0 || s.writes.Len()-2*s.base.Bytes < limit
}

func (s *fullSync) gather(safe uint64) bool {
	data, _ := s.base.Stream.Peek(safe)
	if len(data) == 0 {
		return false
	}
	n, _ := s.writes.Write(data) // without room it takes nothing
	s.base.Stream.Advance(n)
	return n > 0
}
