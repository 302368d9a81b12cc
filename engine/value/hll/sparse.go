package hll

import "slices"

// Sparse registers are runs of equal ranks:
//
//	00llllll            1 to 64 zeros
//	01llllll llllllll   1 to 16,384 zeros
//	1rrrrrll            1 to 4 registers of rank 1 to 32
const (
	longZerosTag = 0x40
	rankTag      = 0x80

	maxShortZeros = 64
	maxRankRun    = 4
	maxSparseRank = 32
	// joinSteps is how far past a change Redis looks for runs to join.
	joinSteps = 5
)

// readRun decodes the run at s[at]. One that is cut short has more registers than exist.
func (s Sketch) readRun(at int) (rank uint8, length, size int) {
	switch op := s[at]; {
	case op < longZerosTag:
		return 0, int(op) + 1, 1
	case op >= rankTag:
		return op>>2&31 + 1, int(op&3) + 1, 1
	case at+1 == len(s):
		return 0, registers + 1, 1
	default:
		return 0, int(op-longZerosTag)<<8 + int(s[at+1]) + 1, 2
	}
}

func appendRun(dst []byte, rank uint8, length int) []byte {
	switch {
	case length == 0:
		return dst
	case rank > 0:
		return append(dst, rankTag|(rank-1)<<2|byte(length-1))
	case length <= maxShortZeros:
		return append(dst, byte(length-1))
	}
	return append(dst, longZerosTag|byte((length-1)>>8), byte(length-1))
}

// run is a decoded run and its place.
type run struct {
	rank          uint8
	first, length int // registers
	at, size      int // bytes
	previousAt    int // at, for the first run
}

func (s Sketch) findRun(index int) (run, error) {
	first := 0
	previousAt := headerSize
	for at := headerSize; at < len(s); {
		rank, length, size := s.readRun(at)
		if index < first+length {
			if length > registers {
				break
			}
			return run{rank, first, length, at, size, previousAt}, nil
		}
		first = first + length
		previousAt = at
		at = at + size
	}
	return run{}, ErrCorrupt
}

// addSparse splits the register's run around it, unless the result would not fit.
func (s Sketch) addSparse(o Observation, maxBytes int64) (_ Sketch, fits bool, _ error) {
	old, err := s.findRun(o.index)
	if err != nil || o.rank > maxSparseRank {
		return nil, false, err
	}
	if old.rank >= o.rank {
		return s, true, nil
	}
	runs := appendRun(make([]byte, 0, 5), old.rank, o.index-old.first)
	runs = appendRun(runs, o.rank, 1)
	runs = appendRun(runs, old.rank, old.first+old.length-o.index-1)
	if growth := len(runs) - old.size; growth > 0 && int64(len(s)+growth) > maxBytes {
		return nil, false, nil
	}
	return slices.Replace(s, old.at, old.at+old.size, runs...).joinRuns(old.previousAt), true, nil
}

// joinRuns joins neighbouring runs of one rank near s[at].
func (s Sketch) joinRuns(at int) Sketch {
	for step := 0; step < joinSteps && at+1 < len(s); step++ {
		rank, length, size := s.readRun(at)
		nextRank, nextLength, _ := s.readRun(at + 1)
		if rank == 0 || rank != nextRank || length+nextLength > maxRankRun {
			at += size
			continue
		}
		s = slices.Delete(s, at+1, at+2)
		appendRun(s[:at], rank, length+nextLength)
	}
	return s
}

func (r *Registers) mergeSparse(s Sketch) error {
	index := 0
	for at := headerSize; at < len(s); {
		rank, length, size := s.readRun(at)
		if index+length > registers {
			return ErrCorrupt
		}
		for i := index; rank > 0 && i < index+length; i++ {
			r[i] = max(r[i], rank)
		}
		index = index + length
		at = at + size
	}
	if index != registers {
		return ErrCorrupt
	}
	return nil
}
