package recovery

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/persist/sealed"
	"github.com/cairn/cairn/persist/snapshot"
	"github.com/cairn/cairn/recovery/foreign"
)

// Losses is what a salvage could not save. It is empty if the data is exact.
type Losses struct {
	Damage []string // what is wrong, with file and offset

	// Unknown is set if the extent of a loss cannot be told, so that the counts are lower bounds.
	Unknown bool
	// Keys is how many fewer keys the snapshot gave than it should have.
	Keys int64
	// Doubtful counts keys that may be out of date, or may have been deleted.
	Doubtful         int64
	DoubtfulExamples [][]byte
	// Records are the writes that are missing.
	Records []RecordRange
	// Failed counts commands that were readable, but failed without what was lost before them.
	Failed         int64
	FailedExamples []string
}

// RecordRange is a run of records. Last is 0 if it is not known where the run ends.
type RecordRange struct {
	First uint64 `json:"first"`
	Last  uint64 `json:"last,omitempty"`
}

// Exact reports whether nothing was lost.
func (l *Losses) Exact() bool {
	return !l.Unknown && l.Keys == 0 && l.Doubtful == 0 && len(l.Records) == 0 && l.Failed == 0
}

func (l *Losses) note(err error) { l.Damage = append(l.Damage, err.Error()) }

// salvage is one run of Salvage.
type salvage struct {
	*Node
	Losses
	stopAtGap bool
	gapped    bool // damage in the log has been passed
}

// Salvage is Read for a directory that Read refuses. It takes what is readable
// of the newest snapshot, and all records that are, or with stopAtGap only those before the first that is not.
func Salvage(o Options, stopAtGap bool) (*Node, *Losses, error) {
	s := &salvage{Node: newNode(o), stopAtGap: stopAtGap}
	err := s.identify()
	if err == nil && !s.recoverExactly() {
		err = s.gather()
	}
	if err != nil {
		return nil, nil, errors.Join(err, s.Close())
	}
	for _, torn := range s.End.Torn {
		s.note(fmt.Errorf("%s at byte %d: an unfinished write of %d bytes is left out, as a start would cut it", torn.Path, torn.Offset, torn.Length))
	}
	return s.Node, &s.Losses, nil
}

// identify rebuilds a lost identity from a snapshot, or else from the log.
func (s *salvage) identify() (err error) {
	fsys := s.options.FS
	path := s.options.Config.Dir
	s.Directory, err = persist.ReadDirectory(fsys, path)
	if err == nil || errors.Is(err, persist.ErrNoDirectory) || errors.Is(err, persist.ErrUnfinished) || errors.Is(err, sealed.ErrVersion) {
		return err
	}
	s.note(err)
	s.Directory = &persist.Directory{FS: fsys, Path: path, Identity: persist.Identity{Databases: GenerousDatabases}}
	generations, err := s.Directory.Generations()
	for _, g := range slices.Backward(generations) {
		if d, err := snapshot.ReadDescriptor(fsys, g.Path); err == nil && s.Directory.ID.UnmarshalText([]byte(d.Directory)) == nil {
			s.Directory.HashSeed = d.HashSeed
			return nil
		}
	}
	// No order depends on the seed then, and the zero id accepts whichever the log has.
	return errors.Join(err, s.inventSeed())
}

func (s *salvage) recoverExactly() bool {
	err := s.read(Until{})
	if err != nil {
		s.forgetData()
	}
	return err == nil
}

func (s *salvage) gather() error {
	s.Seq = 0
	generations, err := s.Directory.Generations()
	if err != nil {
		return err
	}
	if newest, found := s.Directory.Newest(generations); found {
		if err := s.gatherSnapshot(newest); err != nil {
			return err
		}
		return s.gatherLog(newest.Number)
	}
	s.fitDatabases(0)
	s.newEngine(s.Directory.HashSeed)
	err = s.gatherLog(0)
	if len(s.Records) > 0 && s.Records[0].First == 1 {
		s.note(fmt.Errorf("%s has no snapshot to stand for the first records; if it had one, all its keys are lost", s.Directory.SnapshotsPath()))
		s.Unknown = true
	}
	return err
}

func (s *salvage) gatherSnapshot(g persist.Generation) error {
	if errors.Is(g.Err, sealed.ErrVersion) {
		return g.Err
	}
	d := g.Descriptor
	if g.Err != nil {
		s.note(fmt.Errorf("%w; without it, any function libraries are lost, and the keys cannot be counted", g.Err))
		s.Unknown = true
		s.Directory.Databases = max(s.Directory.Databases, GenerousDatabases)
		d = &snapshot.Descriptor{Path: g.Path}
	}
	s.Seq = g.Seq
	s.Time = d.Time
	s.fitDatabases(len(d.Keys))
	s.newEngine(s.Directory.HashSeed)
	if err := s.loadLibraries(d); err != nil {
		return err
	}
	var found int64
	decoder := codec.NewDecoder(&s.options.Config.Limits).Exact()
	gaps, err := snapshot.Salvage(s.Directory.FS, d, func(e *snapshot.Entry, doubtful bool) error {
		v, err := e.Decode(decoder)
		if err != nil {
			s.note(fmt.Errorf("key %.100q of database %d is lost: %w", e.Key, e.DB, err))
			return nil
		}
		found++
		if doubtful {
			s.Doubtful++
			if s.Doubtful <= foreign.MaxExamples {
				s.DoubtfulExamples = append(s.DoubtfulExamples, bytes.Clone(e.Key))
			}
		}
		return s.Engine.Import(e.DB, e.Key, e.Deadline, &v)
	})
	for _, gap := range gaps {
		s.Damage = append(s.Damage, gap.String())
	}
	s.Keys = max(d.KeyCount()-found, 0)
	// Doubtful keys that should be gone make up the count for as many that are lost.
	s.Unknown = s.Unknown || s.Doubtful > 0
	return err
}

func (s *salvage) gatherLog(generation uint64) error {
	patched := &patchedDisk{FS: s.Directory.FS}
	log, err := aof.OpenReader(patched, s.Directory.LogPath(), s.Directory.ID, s.Seq)
	if errors.Is(err, aof.ErrNoLog) {
		s.loseTheRest(err)
		return nil
	}
	if err != nil {
		return err
	}
	defer log.Close()
	log.BuildOn(generation)
	defer func() {
		// Without a seal to mark the end, a hole may hide the last records and their witness.
		s.Damage = append(s.Damage, patched.holes...)
		s.Unknown = s.Unknown || len(patched.holes) > 0 && !log.End().Clean
	}()
	for {
		err := log.Replay(s.apply)
		if _, broken := errors.AsType[*aof.BreakError](err); broken {
			s.loseTheRest(err)
			return nil
		}
		if _, damaged := errors.AsType[*aof.Damage](err); !damaged {
			s.End = log.End()
			if err == nil && s.End.Seq > s.Seq {
				s.Records = append(s.Records, RecordRange{s.Seq + 1, s.End.Seq})
			}
			return err
		}
		skipped := log.Skip()
		if errors.Is(skipped, io.EOF) {
			s.loseTheRest(err)
			return nil
		}
		s.note(err)
		if skipped != nil {
			return skipped
		}
		s.gapped = true
	}
}

func (s *salvage) loseTheRest(cause error) {
	s.note(cause)
	s.Unknown = true
	s.Records = append(s.Records, RecordRange{First: s.Seq + 1})
}

// apply replays commands one by one, since any may fail once something before it is lost.
func (s *salvage) apply(commands []aof.Command) error {
	if s.gapped && s.stopAtGap {
		return nil
	}
	for i := range commands {
		c := &commands[i]
		if c.Seq > s.Seq+1 {
			s.Records = append(s.Records, RecordRange{s.Seq + 1, c.Seq - 1})
		}
		s.Seq, s.Time = c.Seq, time.UnixMilli(c.Clock)
		if err := s.Engine.Replay(spec.FromOwnLog, commands[i:i+1]); err != nil {
			s.Failed++
			if s.Failed <= foreign.MaxExamples {
				s.FailedExamples = append(s.FailedExamples, err.Error())
			}
		}
	}
	return nil
}
