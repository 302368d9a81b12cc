package journal

const (
	// stripes is the number of groups of keys whose last write is remembered.
	stripes    = 1 << 15
	maxUnfiled = 1 << 10
)

// lastWrites knows the last record that wrote to each stripe of key hashes, if that is not safe yet.
//
// Writes are filed under their stripes only when a read asks. Each filing
// misses the processor's cache, which costs far less for many in a row.
type lastWrites struct {
	byStripe *[stripes]uint64
	unfiled  []stripeWrite
}

type stripeWrite struct{ hash, seq uint64 }

func (w *lastWrites) note(hash, seq uint64) {
	w.unfiled = append(w.unfiled, stripeWrite{hash, seq})
	if len(w.unfiled) == maxUnfiled {
		w.file()
	}
}

func (w *lastWrites) file() {
	for _, write := range w.unfiled {
		w.byStripe[write.hash%stripes] = write.seq
	}
	w.unfiled = w.unfiled[:0]
}

// allSafe says that no read has to wait for any write so far.
func (w *lastWrites) allSafe() { w.unfiled = w.unfiled[:0] }

func (w *lastWrites) of(hash uint64) uint64 {
	w.file()
	return w.byStripe[hash%stripes]
}
