//go:build !amd64

package hll

func (r *Registers) merge(from *packed) { r.mergeByWords(from) }
func (r *Registers) pack(to *packed)    { r.packByWords(to) }

func (r *Registers) countRanks(first uint8, counts *rankCounts) { r.countRanksInTurn(first, counts) }
