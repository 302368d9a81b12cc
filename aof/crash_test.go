package aof

import (
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"

	"github.com/cairn/cairn/aof/disk/sim"
)

// crashStory runs a log through random work and faults, and crashes a copy of the disk before every operation.
type crashStory struct {
	*testing.T
	random       *rand.Rand
	fsys         *sim.FS
	w            *Writer // nil during recovery
	covered      uint64  // by an imaginary snapshot
	safe, synced uint64
}

func TestCrashAtEveryOperation(t *testing.T) {
	for _, seed := range []uint64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 130, 282} { // the last two tear a segment's first frame
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := crashStory{T: t, random: rand.New(rand.NewPCG(seed, 0)), fsys: sim.New(seed)}
			s.fsys.SetDirect(seed%3 > 0)
			check(t, create(t, testOptions(s.fsys, Always)).Close())
			for range 8 {
				s.run()
			}
		})
	}
}

func (s *crashStory) run() {
	end := s.recover(s.fsys, s.synced)
	if s.Failed() {
		return
	}
	s.safe = end.Seq
	s.fsys.Intercept(s.intercept)
	opts := testOptions(s.fsys, Policies[s.random.IntN(3)])
	opts.Random = rand.NewChaCha8([32]byte{byte(s.random.Uint32()), byte(s.random.Uint32())})
	var err error
	if s.w, err = Resume(opts, end); err == nil {
		for steps := s.random.IntN(60); steps > 0 && err == nil; steps-- {
			err = s.step()
		}
		if s.random.IntN(4) == 0 {
			_ = s.w.Close() // it may meet a fault
		}
		s.observe()
		s.w = nil
	}
	if s.random.IntN(2) == 0 {
		s.fsys = s.fsys.CutPower(s.random.Uint64())
	} else {
		s.fsys = s.fsys.Kill(s.random.Uint64())
	}
}

func (s *crashStory) step() error {
	switch n := s.random.IntN(20); {
	case n < 10 && s.w.Admit() == nil:
		for range s.random.IntN(3) {
			add(s.w, 10)
		}
		return s.w.Commit(add(s.w, s.random.IntN(1<<s.random.IntN(15))))
	case n < 16:
		s.w.Tick()
	case n == 16:
		s.w.SetPolicy(Policies[s.random.IntN(3)])
	case n == 17:
		return s.w.Rotate()
	case n == 18:
		_, _ = s.w.Compress(s.Context(), s.w.Synced()) // a failure costs nothing
	default:
		if err := s.w.Sync(s.w.Safe()); err != nil {
			return err
		}
		s.covered += s.random.Uint64N(s.w.Synced() - s.covered + 1)
		_ = s.w.Prune(s.covered) // likewise
	}
	return nil
}

func (s *crashStory) observe() {
	if s.w != nil {
		s.safe, s.synced = s.w.Safe(), s.w.Synced()
	}
}

func (s *crashStory) intercept(op sim.Op) error {
	if !op.Mutates() {
		return nil
	}
	s.observe()
	s.recover(s.fsys.AfterPowerCut(s.random.Uint64()), s.synced)
	s.recover(s.fsys.AfterKill(0), s.safe)
	if s.random.IntN(100) == 0 {
		return []error{syscall.EIO, syscall.ENOSPC}[s.random.IntN(2)]
	}
	return nil
}

func (s *crashStory) recover(fsys *sim.FS, atLeast uint64) End {
	end, err := read(s, fsys, testDir, s.covered)
	if err != nil || end.Seq < atLeast {
		s.Errorf("recovered %d records of %d: %v\n%v", end.Seq, atLeast, err, files(s, fsys, ""))
		s.fsys.Intercept(nil)
	}
	return end
}
