package hyperloglog

import (
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/hll"
	"github.com/cairn/cairn/engine/value/str"
)

const (
	errNotSketch spec.Error = "WRONGTYPE Key is not a valid HyperLogLog string value."
	errCorrupt   spec.Error = "INVALIDOBJ Corrupted HLL object detected"
)

// empty is what a missing key reads as. It is never changed.
var empty = hll.AppendEmpty(nil)

// target is the sketch of one key.
type target struct {
	c                *engine.Call
	k                *engine.Key
	sketch           hll.Sketch
	wasDense, edited bool
}

func open(c *engine.Call, k *engine.Key) (target, error) {
	if !k.Exists() {
		return target{c: c, k: k, sketch: empty}, nil
	}
	if k.Type() != value.String {
		return target{}, spec.ErrWrongType
	}
	text := str.Of(&k.Value)
	if text.Len() > str.MaxPacked {
		// Only the start is looked at first, since the whole of a sparse bitmap takes far more memory than it is counted as.
		var start [64]byte
		text.Read(start[:], 0)
		if _, ok := hll.Parse(start[:]); !ok {
			return target{}, errNotSketch
		}
	}
	sketch, ok := hll.Parse(text.Bytes(nil))
	if !ok {
		return target{}, errNotSketch
	}
	return target{c: c, k: k, sketch: sketch, wasDense: sketch.IsDense()}, nil
}

// edit makes the sketch safe to change. A dense one cannot fail or grow, so it
// is changed where it lies; any other is a copy until store.
func (t *target) edit() {
	switch {
	case t.edited:
	case t.k.Value.Object != nil:
		t.sketch = append(hll.Sketch(nil), t.sketch...)
	case t.wasDense:
		t.sketch = t.c.EditInPlace(t.k).Packed
	default:
		t.sketch = append(t.c.Edit(t.k).Packed[:0], t.sketch...)
	}
	t.edited = true
}

func (t *target) add(o hll.Observation) error {
	// Most elements change nothing, and then the key is not written.
	if !t.edited {
		if known, err := t.sketch.Knows(o); known || err != nil {
			return err
		}
		t.edit()
	}
	var err error
	t.sketch, err = t.sketch.Add(o, maxSparseBytes(t.c))
	return err
}

// maxSparseBytes is no limit in replay: the log says when a sketch turned dense, unless it is Redis's.
func maxSparseBytes(c *engine.Call) int64 {
	if c.Source == spec.FromOwnLog {
		return math.MaxInt64
	}
	return c.Config().HLLSparseMaxBytes
}

func (t *target) store(event string) {
	t.k.Value = str.MakeText(t.sketch)
	t.k.Value.Kind = value.StringRaw
	// The moment depends on a setting and shows in the bytes, so log those.
	if t.sketch.IsDense() && !t.wasDense {
		t.c.LogAs([]byte("SET"), t.k.Name, t.sketch, []byte("KEEPTTL"))
	}
	t.c.Store(t.k, event)
}
