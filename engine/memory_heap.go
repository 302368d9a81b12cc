package engine

import "github.com/cairn/cairn/engine/config"

const (
	// Gaps of up to one part in freeGapsPart of maxmemory, and leastFreeGaps, fit below ResidentBound.
	freeGapsPart  = 32
	leastFreeGaps = 4 << 20
	// Evicting makes gaps too, so no more than one part in mostGapsPart of maxmemory is given up for them.
	mostGapsPart = 3
)

// HeapBytes is the size of the values and the scripts on Go's heap. It takes the lock.
func (e *Engine) HeapBytes() int64 {
	e.lockEvenIfBusy()
	defer e.unlock()
	return e.space.Usage().HeapBytes + e.Charged(ForScripts)
}

// NoteHeapGaps tells the engine how much of Go's heap lies unused between objects. It needs no lock.
//
// Nothing moves those objects. When the sizes of values change, the old sizes' pages stay until
// their last value goes, so a cache has to hold fewer keys meanwhile. Without eviction
// nothing is charged, because only new writes would fill the gaps.
func (e *Engine) NoteHeapGaps(bytes int64) {
	settings := e.Config()
	if settings.MaxMemoryPolicy == config.NoEviction {
		bytes = 0
	}
	bytes -= leastFreeGaps + settings.MaxMemory/freeGapsPart
	e.SetCharge(forGaps, min(max(bytes, 0), settings.MaxMemory/mostGapsPart))
}

// HeapGaps is the part of UsedMemory that NoteHeapGaps has charged.
func (e *Engine) HeapGaps() int64 { return e.Charged(forGaps) }
