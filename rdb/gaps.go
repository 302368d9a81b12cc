package rdb

import (
	"errors"
	"slices"
)

// This file decides where a gap starts and ends.

// takeBackTails is step 5. A zero byte and the last two elements of a collection are a sound string key, with real keys after it.
func (s *surveyor) takeBackTails() {
	surplus := s.Keys - s.Claimed
	for i := range s.Gaps {
		if s.Gaps[i].Key != nil {
			surplus++
		}
	}
	for i := range s.Gaps {
		tail, found := s.tails[i]
		gap := &s.Gaps[i]
		isTakenBack := i+1 < len(s.Gaps) && s.Gaps[i+1].From < tail.to
		if !found || isTakenBack || !s.prober.standsOut(tail.name, s.Keys, 1) && (s.Claimed == 0 || surplus != 1 || len(s.Gaps) > 1) {
			continue
		}
		gap.To = tail.to
		gap.Tail = tail.name
		s.Keys--
	}
}

// uncount takes back a key that pass has counted.
func (s *surveyor) uncount(name []byte) {
	s.prober.forget(name)
	s.island = s.island[:max(len(s.island)-1, 0)]
	s.Keys--
	s.room++
}

// skipSuspects is skip for a failure where a record should start, which the key before may have caused.
func (s *surveyor) skipSuspects(gap Gap) int64 {
	for len(s.recent) > 0 {
		last := s.recent[len(s.recent)-1]
		s.recent = s.recent[:len(s.recent)-1]
		mayBeElement := !last.isLoose && slices.ContainsFunc(s.recent, func(k passedKey) bool { return k.isLoose })
		if !s.prober.isUsual(last.name) || mayBeElement && s.prober.standsOut(last.name, s.Keys, recentKeys) {
			gap.From = last.from
			gap.DB = last.dbBefore
			s.uncount(last.name)
			continue
		}
		// If its length is damaged, it has swallowed other keys. If zeros end it, they have begun within it.
		inside := s.prober.search(last.from+1, last.to, int64(len(s.data)))
		if inside < last.to || errors.Is(gap.Cause, errZeros) && s.data[last.to-1] == 0 {
			gap.From = last.from
			s.uncount(last.name)
			gap.Key = last.name
			gap.DB = last.db
		}
		break
	}
	return s.skip(gap, gap.From+1, -1)
}

// endsIsland reports whether the few keys since the last gap are unlike the file's others, so that the new gap is more of that one.
func (s *surveyor) endsIsland(gap Gap) bool {
	if len(s.Gaps) == 0 || s.Gaps[len(s.Gaps)-1].Clean || len(s.island) > maxIsland || len(s.island) == 0 {
		return false
	}
	hasItsLike := func(name []byte) bool { return !s.prober.standsOut(name, s.Keys, int64(len(s.island))) }
	return !slices.ContainsFunc(s.island, hasItsLike) && (gap.Key == nil || !hasItsLike(gap.Key)) && gap.DB == s.Gaps[len(s.Gaps)-1].DB
}

// skip finds the end of a gap, at from or later. failedAt, unless -1, is how far the reader got in the gap's key.
func (s *surveyor) skip(gap Gap, from, failedAt int64) int64 {
	size := int64(len(s.data))
	if s.endsIsland(gap) {
		for _, name := range slices.Backward(s.island) {
			s.uncount(name)
		}
		last := len(s.Gaps) - 1
		gap = s.Gaps[last]
		s.Gaps = s.Gaps[:last]
		delete(s.tails, last)
		failedAt = -1
	}
	s.island = s.island[:0]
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
