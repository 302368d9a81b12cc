package primary

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/journal"
	"github.com/cairn/cairn/engine/replication/feed"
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
	replica *Replica
	out     *resp.Writer

	file, writes *spool.Spool
	workers      sync.WaitGroup
	// based is closed once base is set, and written once fileErr is.
	based, written chan struct{}
	base           *baseline
	fileErr        error
	// caughtUp is closed to end gatherWrites.
	caughtUp chan struct{}
	tails    bool
}

// BeginFullSync makes a client a replica that is sent all the data.
func (s *Side) BeginFullSync(client *engine.Client) *Replica {
	e := s.engine
	job := &fullSync{
		engine: e, file: spool.New(e.NewScratch), writes: spool.New(e.NewScratch),
		based: make(chan struct{}), written: make(chan struct{}), caughtUp: make(chan struct{}),
	}
	e.Stats.FullSyncs++
	job.replica = s.add(client)
	client.ReplyLazily(job.run, nil)
	return job.replica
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
		s.locked(func() { s.replica.side.Drop(s.replica.Client, err.Error()) })
	} else {
		s.engine.Logger().Info("a full sync is complete", "address", address, "took", time.Since(started).Round(time.Millisecond))
	}
}

func (s *fullSync) locked(work func()) {
	s.engine.Lock()
	defer s.engine.Unlock()
	work()
}

func (s *fullSync) close() {
	s.workers.Wait()
	s.file.Close()
	s.writes.Close()
	if s.base != nil && s.base.feed != nil && !s.tails {
		s.base.feed.Close()
	}
}

func (s *fullSync) produce() {
	s.base = s.replica.takeBaseline()
	if s.base == nil {
		return
	}
	if s.base.feed != nil {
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
	if s.replica.Member == "" && !s.engine.Journal.Commit(s.base.seq) {
		return journal.ErrLost
	}
	if !s.replica.Silent {
		s.say("+FULLRESYNC %s %d\r\n", s.base.ID, s.base.Offset)
	}
	if err := s.sendFile(); err != nil {
		return err
	}
	if s.base.feed == nil {
		s.locked(s.replica.dismiss)
		return nil
	}
	s.locked(s.replica.goOnline)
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
		case <-s.replica.gone:
			return errLeft
		case <-ticker.C:
			s.say("\n")
		}
	}
}

func (s *fullSync) sendFile() error {
	if !s.replica.TakesMark {
		if err := s.await(s.written); err != nil {
			return err
		}
		if s.fileErr != nil {
			return s.fileErr
		}
		s.say("$%d\r\n", s.file.Len())
		return s.drain(s.file)
	}
	mark := feed.NewID()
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
		case <-s.replica.greeted:
		case <-s.replica.gone:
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
	s.locked(func() { s.tails = s.replica.tail(s.base.feed) })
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
			for safe := s.engine.Journal.Safe(); s.mayGather() && s.gather(safe); {
			}
		case <-s.caughtUp:
			return
		case <-s.replica.gone:
			return
		}
	}
}

// mayGather bounds the spool at twice the data, past which a new full sync is the shorter way.
func (s *fullSync) mayGather() bool {
	limit := s.engine.Config().OutputLimits[config.Replica].Hard
	return limit == 0 || s.writes.Len()-2*s.base.bytes < limit
}

func (s *fullSync) gather(safe uint64) bool {
	data, _ := s.base.feed.Peek(safe)
	if len(data) == 0 {
		return false
	}
	n, _ := s.writes.Write(data) // without room it takes nothing
	s.base.feed.Advance(n)
	return n > 0
}
