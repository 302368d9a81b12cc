// Package analyze finds out, in one pass and bounded memory, what takes the
// room in one or more sources and what could be done about it.
package analyze

import (
	"cmp"
	"slices"
	"time"

	"github.com/cairn/cairn/aof/pipeline"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/analyze/footprint"
	"github.com/cairn/cairn/tools/source"
)

const (
	batchKeys      = 1024
	batchNameBytes = 1 << 20
	waitingBatches = 3
)

// SourceOptions is what a source must be opened with.
var SourceOptions = source.Options{Clip: footprint.Clip}

// Options say how to group keys, and how many to list.
type Options struct {
	Separators string // each of these bytes ends a part of a name
	Top        int    // the length of each list
}

// key is all that the tallies need to know of one.
type key struct {
	rdb.Key // its Name may be cut
	footprint.Size
	source, nameLen    int
	digest             string // of a name that may be cut
	of                 rdb.Type
	typeName, encoding string
}

// batch carries keys from the goroutine that reads them to the one that counts them.
type batch struct {
	keys  []key
	names []byte
	nowMs int64 // the source's time
}

// Analysis adds up the keys of any number of sources.
type Analysis struct {
	options Options
	meter   *footprint.Meter
	sources []source.Info

	counts   counts
	leaders  leaders
	patterns *tree
	seconds  dueSeconds
	checks   []check
}

// New returns an empty analysis.
func New(options Options) *Analysis {
	meter := footprint.NewMeter()
	return &Analysis{
		options: options, meter: meter, leaders: newLeaders(options.Top),
		patterns: newTree(options.Separators), checks: newChecks(meter.Limits, options.Top),
	}
}

// Add reads a source that was opened with SourceOptions.
func (a *Analysis) Add(src *source.Source) error {
	batches := pipeline.Queue[batch]{Depth: waitingBatches}
	b := &batches.Filling
	started := time.Now()
	pass := func() error {
		b.nowMs = src.Time.UnixMilli()
		if src.Time.IsZero() {
			b.nowMs = started.UnixMilli()
		}
		return batches.Pass(a.count)
	}
	err := src.Walk(func(k *source.Key) error {
		if len(b.keys) == batchKeys || len(b.names) >= batchNameBytes {
			if err := pass(); err != nil {
				return err
			}
		}
		return a.measure(k, b)
	})
	err = cmp.Or(err, pass(), batches.Wait())
	a.sources = append(a.sources, src.Info)
	return err
}

func (a *Analysis) measure(from *source.Key, b *batch) error {
	start := len(b.names)
	b.names = append(b.names, startOf(from.Name, longestName)...)
	b.keys = slices.Grow(b.keys, batchKeys-len(b.keys))[:len(b.keys)+1]
	k := &b.keys[len(b.keys)-1]
	v := from.Value
	k.Key, k.nameLen, k.of, k.typeName, k.encoding = from.Key, len(from.Name), v.Type(), v.TypeName(), from.Encoding()
	k.Name = b.names[start:]
	k.source = len(a.sources)
	k.digest = ""
	if len(from.Name) > longestExample {
		k.digest = source.Digest(from.Name)
	}
	err := a.meter.Measure(&from.Key, v, &k.Size)
	if err != nil || v.IsEmpty() {
		b.keys = b.keys[:len(b.keys)-1]
	}
	return err
}

// count adds a batch to the tallies, and empties it.
func (a *Analysis) count(b *batch) error {
	for i := range b.keys {
		k := &b.keys[i]
		a.counts.add(k, b.nowMs)
		a.leaders.add(k)
		a.patterns.add(k)
		if k.Deadline != 0 {
			a.seconds.add(k)
		}
		if isUnusual(k) {
			for c := range a.checks {
				a.checks[c].add(k)
			}
		}
	}
	b.keys = b.keys[:0]
	b.names = b.names[:0]
	return nil
}
