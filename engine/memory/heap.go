package memory

import "github.com/cairn/cairn/engine/config"

const (
	// Gaps of up to one part in freeGapsPart of maxmemory, and leastFreeGaps, fit below ResidentBound.
	freeGapsPart  = 32
	leastFreeGaps = 4 << 20
	// Evicting makes gaps too, so no more than one part in mostGapsPart of maxmemory is given up for them.
	mostGapsPart = 3
)

// HeapBytes is the size of the values and the scripts on Go's heap.
func (a *Account) HeapBytes() int64 { return a.space.Usage().HeapBytes + a.Charged(ForScripts) }

// NoteHeapGaps tells the account how much of Go's heap lies unused between objects. It needs no lock.
//
// Nothing moves those objects. When the sizes of values change, the old sizes' pages stay until
// their last value goes, so a cache has to hold fewer keys meanwhile. Without eviction
// nothing is charged, because only new writes would fill the gaps.
func (a *Account) NoteHeapGaps(bytes int64) {
	settings := a.settings.Get()
	if settings.MaxMemoryPolicy == config.NoEviction {
		bytes = 0
	}
	bytes -= leastFreeGaps + settings.MaxMemory/freeGapsPart
	a.SetCharge(ForGaps, min(max(bytes, 0), settings.MaxMemory/mostGapsPart))
}
