package rdb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// recentKeys bounds step 2.
const recentKeys = 4

// maxIsland is the most keys between two gaps that may all be elements of one damaged collection.
const maxIsland = 16

// passedKey is a key that a survey has read.
type passedKey struct {
	from, to     int64
	dbBefore, db int
	name         []byte
	// isLoose says that its value is a run of elements, which damage can end early.
	isLoose bool
}

type surveyor struct {
	Survey
	// wary is set in the second pass.
	wary   bool
	reader *Reader
	prober prober
	recent []passedKey // the latest keys, if nothing else has come since
	// room is how many more keys the file claims for the current database, and hidingGap
	// the latest gap since it said so, or -1.
	room      int64
	hasClaim  bool
	hidingGap int
	// tails are the strings that come first after a gap, by its index.
	tails map[int]passedKey
	// island is the names since the last gap, or as many as show that they are no island.
	island [][]byte
	// isCutShort says that the file lacks an end.
	isCutShort bool
}

func survey(data []byte, wary bool) *Survey {
	s := &surveyor{wary: wary, Survey: Survey{data: data, Version: Version15}, tails: map[int]passedKey{}, isCutShort: isCutShort(data)}
	whole, err := NewReader(bytes.NewReader(data))
	if err == nil {
		s.Version = whole.Version
	} else if bytes.Contains(data[:min(len(data), 256)], []byte("valkey-ver")) {
		s.Version = Valkey81
	}
	s.reader = s.newReader()
	s.prober = newProber(&s.Survey, s.reader)
	at := int64(HeaderSize)
	if err != nil {
		at = s.skip(Gap{Cause: errors.Unwrap(err)}, HeaderSize, -1)
	}
	for s.End == 0 {
		at = s.readFrom(at)
	}
	s.takeBackTails()
	return &s.Survey
}

// isCutShort reports whether a file neither ends as an RDB file does, nor goes on with an AOF's commands.
func isCutShort(data []byte) bool {
	end := data[max(len(data)-ChecksumSize-1, 0):]
	return !bytes.HasPrefix(end, []byte{opEnd}) && !bytes.HasSuffix(end, []byte{opEnd}) && !bytes.Contains(data, firstCommand)
}

// firstCommand is how Redis starts the commands of an AOF.
var firstCommand = []byte("*2\r\n$6\r\nSELECT")

var (
	errZeros    = fmt.Errorf("%w: a run of zeros", ErrFormat)
	errSwallows = fmt.Errorf("%w: a length that takes in other keys", ErrFormat)
)

// readFrom reads up to the end or to the next gap, and returns the offset after that.
func (s *surveyor) readFrom(at int64) int64 {
	r := s.reader
	s.recent = s.recent[:0]
	for r.seek(s.data, at); ; at = r.Offset() {
		db := r.Key.DB
		// Zeros would pass for any number of keys with an empty name and value.
		if bytes.HasPrefix(s.data[at:], zeros[:6]) {
			return s.skipSuspects(Gap{From: at, DB: db, Cause: errZeros})
		}
		sound := r.Next() && (r.Kind != KeyRecord || r.Value.Skip() == nil)
		switch failure, _ := errors.AsType[*Error](r.Err()); {
		case sound && s.wary && s.swallows(at):
			gap := Gap{From: at, DB: db, Cause: errSwallows}
			if s.prober.isUsual(r.Key.Name) {
				gap.Key = bytes.Clone(r.Key.Name)
				gap.DB = r.Key.DB
			}
			return s.skip(gap, at+1, -1)
		case sound:
			s.pass(at, db)
		case failure == nil && s.finish(r.Offset()):
			return s.End
		case failure == nil:
			return s.skipSuspects(Gap{From: at, DB: db, Cause: fmt.Errorf("%w: an end mark before the end", ErrFormat)})
		case failure.Key != nil && s.prober.isUsual(failure.Key):
			gap := Gap{From: at, Key: bytes.Clone(failure.Key), DB: r.Key.DB, Cause: failure.Err}
			if s.isCutShort && errors.Is(failure.Err, ErrTruncated) {
				// The rest is this key's value, whatever it looks like.
				return s.skip(gap, int64(len(s.data)), -1)
			}
			return s.skip(gap, at+1, failure.Offset)
		default:
			return s.skipSuspects(Gap{From: at, DB: db, Cause: failure.Err})
		}
	}
}

// swallows reports whether the record that has just been read has others inside it, which go on to its end.
func (s *surveyor) swallows(from int64) bool {
	const timesTheMean, reach = 3, 64 << 10
	to := s.reader.Offset()
	if (to-from)*s.Keys < timesTheMean*from && s.Keys > 0 || s.reader.Kind != KeyRecord {
		return false
	}
	end := min(to, from+reach)
	inside := s.prober.search(from+1, end, to)
	return inside < end && s.prober.reaches(inside, to)
}

func (s *surveyor) pass(from int64, dbBefore int) {
	r := s.reader
	s.count(dbBefore)
	if r.Kind != KeyRecord {
		s.recent = s.recent[:0]
		return
	}
	s.Keys++
	s.prober.count(r.Key.Name)
	if len(s.Gaps) > 0 && len(s.island) <= maxIsland+recentKeys {
		s.island = append(s.island, bytes.Clone(r.Key.Name))
	}
	if last := len(s.Gaps) - 1; last >= 0 && s.Gaps[last].To == from && !s.Gaps[last].Clean && s.data[from] == 0 {
		s.tails[last] = passedKey{to: r.Offset(), name: bytes.Clone(r.Key.Name)}
	}
	var spare []byte
	if len(s.recent) == recentKeys {
		// A key that so many have followed was read in step.
		s.prober.learn(s.recent[0].name)
		spare = s.recent[0].name[:0]
		s.recent = s.recent[:copy(s.recent, s.recent[1:])]
	}
	isLoose := r.Value.Type() != String && layouts[r.Value.Format].packing == 0
	s.recent = append(s.recent, passedKey{from, r.Offset(), dbBefore, r.Key.DB, append(spare, r.Key.Name...), isLoose})
}

func (s *surveyor) count(dbBefore int) {
	switch r := s.reader; {
	case r.Kind == ResizeRecord:
		s.room = int64(min(r.Count, math.MaxUint32))
		s.Claimed += s.room
		s.hasClaim = true
		s.hidingGap = -1
	case r.Key.DB != dbBefore:
		s.hasClaim = false
	case r.Kind == KeyRecord && s.hasClaim:
		s.room--
		// Each gap may have given one false key. A key that was read out of step has an odd name, and proves nothing.
		if s.room < -int64(len(s.Gaps)) && s.hidingGap >= 0 && s.prober.isUsual(r.Key.Name) {
			r.Key.DB++
			s.Gaps[s.hidingGap].NextDB = r.Key.DB
			s.hasClaim = false
		}
	}
}

// finish reports whether an end mark, before that offset, is the file's own.
func (s *surveyor) finish(offset int64) bool {
	end := offset
	matches := false
	if s.Version >= 5 {
		end = min(offset+ChecksumSize, int64(len(s.data)))
	}
	var stored [ChecksumSize]byte
	copy(stored[:], s.data[offset:end])
	sum := binary.LittleEndian.Uint64(stored[:])
	if len(s.Gaps) == 0 {
		matches = sum == CRC64(0, s.data[:offset])
	}
	if !matches && !s.endsAt(offset) {
		return false
	}
	s.End = end
	switch {
	case s.Version >= 5 && end-offset < ChecksumSize:
		s.Checksum = ChecksumCutOff
	case sum == 0:
		s.Checksum = ChecksumUnused
	case matches || sum == CRC64(0, s.data[:offset]):
		s.Checksum = ChecksumRight
	default:
		s.Checksum = ChecksumWrong
	}
	return true
}

// endsAt reports whether what follows an end mark is only a checksum, and then perhaps an AOF's commands.
func (s *Survey) endsAt(offset int64) bool {
	rest := s.data[offset:]
	if s.Version >= 5 {
		rest = rest[min(len(rest), ChecksumSize):]
	}
	return len(rest) == 0 || bytes.HasPrefix(rest, firstCommand) || bytes.HasPrefix(rest, []byte("#TS:"))
}
