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

// passedKey is a key that a survey has read.
type passedKey struct {
	from, to     int64
	dbBefore, db int
	name         []byte
}

type surveyor struct {
	Survey
	// wary is set in the second pass.
	wary   bool
	reader *Reader
	prober prober
	recent []passedKey // the latest keys, if nothing else has come since
	// room is how many more keys the file claims for the current database, and hidingGap
	// the latest gap since it said so. Without a claim, room is negative.
	room      int64
	hidingGap int
}

func survey(data []byte, wary bool) *Survey {
	s := &surveyor{wary: wary, Survey: Survey{data: data, Version: Version15}, room: -1}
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
	return &s.Survey
}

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
	var spare []byte
	if len(s.recent) == recentKeys {
		// A key that so many have followed was read in step.
		s.prober.learn(s.recent[0].name)
		spare = s.recent[0].name[:0]
		s.recent = s.recent[:copy(s.recent, s.recent[1:])]
	}
	s.recent = append(s.recent, passedKey{from, r.Offset(), dbBefore, r.Key.DB, append(spare, r.Key.Name...)})
}

func (s *surveyor) count(dbBefore int) {
	switch r := s.reader; {
	case r.Kind == ResizeRecord:
		s.room = int64(min(r.Count, math.MaxUint32))
		s.Claimed += s.room
		s.hidingGap = -1
	case r.Key.DB != dbBefore:
		s.room = -1
	case r.Kind == KeyRecord && s.room >= 0:
		s.room--
		// A key that was read out of step has an odd name, and proves nothing.
		if s.room < 0 && s.hidingGap >= 0 && s.prober.isUsual(r.Key.Name) {
			r.Key.DB++
			s.Gaps[s.hidingGap].NextDB = r.Key.DB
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
	s.WrongChecksum = sum != 0 && sum != CRC64(0, s.data[:offset])
	return true
}

// endsAt reports whether what follows an end mark is only a checksum, and then perhaps an AOF's commands.
func (s *Survey) endsAt(offset int64) bool {
	rest := s.data[offset:]
	if s.Version >= 5 {
		rest = rest[min(len(rest), ChecksumSize):]
	}
	return len(rest) == 0 || bytes.HasPrefix(rest, []byte("*2\r\n$6\r\nSELECT")) || bytes.HasPrefix(rest, []byte("#TS:"))
}

// skipSuspects is skip for a failure where a record should start, which the key before may have caused.
func (s *surveyor) skipSuspects(gap Gap) int64 {
	for len(s.recent) > 0 {
		last := s.recent[len(s.recent)-1]
		s.recent = s.recent[:len(s.recent)-1]
		if !s.prober.isUsual(last.name) {
			gap.From = last.from
			gap.DB = last.dbBefore
			s.Keys--
			if s.room >= 0 {
				s.room++
			}
			continue
		}
		// If its length is damaged, it has swallowed other keys. If zeros end it, they have begun within it.
		inside := s.prober.search(last.from+1, last.to, int64(len(s.data)))
		if inside < last.to || errors.Is(gap.Cause, errZeros) && s.data[last.to-1] == 0 {
			gap.From = last.from
			s.Keys--
			gap.Key = last.name
			gap.DB = last.db
		}
		break
	}
	return s.skip(gap, gap.From+1, -1)
}

// skip finds the end of a gap, at from or later. failedAt, unless -1, is how far the reader got in the gap's key.
func (s *surveyor) skip(gap Gap, from, failedAt int64) int64 {
	size := int64(len(s.data))
	s.reader.Key.DB = gap.DB
	if failedAt >= from && failedAt < size && s.prober.convinces(failedAt, size) {
		gap.To = s.prober.search(from, failedAt, failedAt)
		gap.Clean = gap.To == failedAt
	} else {
		gap.To = s.prober.search(from, size, size)
	}
	gap.NextDB = gap.DB
	if !gap.Clean {
		s.hidingGap = len(s.Gaps)
	}
	s.Gaps = append(s.Gaps, gap)
	if gap.To >= size {
		s.End = max(size, 1)
	}
	return gap.To
}
