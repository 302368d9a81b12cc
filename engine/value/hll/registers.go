package hll

import (
	"bytes"
	"math"
)

// Registers is the union of any number of sketches: the rank of each register.
type Registers [registers]uint8

// Add adds one element to the union.
func (r *Registers) Add(o Observation) { r[o.index] = max(r[o.index], o.rank) }

// Merge adds a sketch to the union.
func (r *Registers) Merge(s Sketch) error {
	if !s.IsDense() {
		return r.mergeSparse(s)
	}
	r.merge(s.packed())
	return nil
}

// Store raises the registers of a sketch that the union includes to the union's.
func (r *Registers) Store(s Sketch, wantDense bool, maxSparseBytes int64) (Sketch, error) {
	var err error
	for index, rank := range r {
		if wantDense || s.IsDense() {
			return r.writeDense(s), nil
		}
		if rank == 0 {
			continue
		}
		if s, err = s.Add(Observation{index, rank}, maxSparseBytes); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// rankCounts is how many registers have each of some successive ranks.
type rankCounts [4]int

// histogram counts the registers of each rank. Few ranks occur, and vector instructions
// count several at once, so a pass for each few is faster than one that tallies them all.
func (r *Registers) histogram() (total [registerMask + 1]float64) {
	var counts rankCounts
	for first, left := 0, registers; left > 0; first += len(counts) {
		r.countRanks(uint8(first), &counts)
		for i, count := range counts {
			total[first+i] = float64(count)
			left -= count
		}
	}
	return total
}

func (r *Registers) countRanksInTurn(first uint8, counts *rankCounts) {
	for i := range counts {
		counts[i] = bytes.Count(r[:], []byte{first + uint8(i)})
	}
}

// Count estimates the number of distinct elements, by the improved raw
// estimator of Otmar Ertl's "New cardinality estimation algorithms for
// HyperLogLog sketches". Conversions around products stop the compiler from
// fusing them with sums, which would round differently on some processors.
func (r *Registers) Count() int64 {
	const m, alpha = float64(registers), float64(0.5 / math.Ln2)
	counts := r.histogram()
	z := float64(m * tau((m-counts[maxRank])/m))
	for rank := maxRank - 1; rank >= 1; rank-- {
		z = float64((z + counts[rank]) * 0.5)
	}
	z += float64(m * sigma(counts[0]/m))
	estimate := math.Round(alpha * m * m / z)
	if estimate >= 1<<63 { // Only forged registers get here.
		return math.MinInt64
	}
	return int64(estimate)
}

// sigma corrects for the share x of registers that are still zero.
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	sum := x
	for weight, previous := 1.0, -1.0; sum != previous; weight *= 2 {
		x *= x
		previous, sum = sum, sum+float64(x*weight)
	}
	return sum
}

// tau corrects for the share 1-x of registers that are saturated.
func tau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	sum := 1 - x
	for weight, previous := 0.5, -1.0; sum != previous; weight /= 2 {
		x = math.Sqrt(x)
		previous, sum = sum, sum-float64((1-x)*(1-x)*weight)
	}
	return sum / 3
}
