package hll

import "golang.org/x/sys/cpu"

var (
	hasAVX2   = cpu.X86.HasAVX2
	hasAVX512 = cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI
)

//go:noescape
func mergeAVX512(r *Registers, from *packed)

//go:noescape
func mergeAVX2(r *Registers, from *packed)

//go:noescape
func packAVX2(r *Registers, to *packed)

//go:noescape
func countRanksAVX2(r *Registers, first uint8, counts *rankCounts)

func (r *Registers) merge(from *packed) {
	switch {
	case hasAVX512:
		mergeAVX512(r, from)
	case hasAVX2:
		mergeAVX2(r, from)
	default:
		r.mergeByWords(from)
	}
}

func (r *Registers) pack(to *packed) {
	if hasAVX2 {
		packAVX2(r, to)
	} else {
		r.packByWords(to)
	}
}

func (r *Registers) countRanks(first uint8, counts *rankCounts) {
	if hasAVX2 {
		countRanksAVX2(r, first, counts)
	} else {
		r.countRanksInTurn(first, counts)
	}
}
