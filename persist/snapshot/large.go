package snapshot

import (
	"io"

	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
)

// largeValues are the payloads that are written piece by piece, and so are never in a record.
type largeValues struct {
	all     []largeValue
	checked int // how many were considered for the scratch file
	scratch *spool.File
}

type largeValue struct {
	bucket   int
	deadline int64
	frozen   value.Value
	spilled  spool.Extent // once frozen is given up
}

func (l *largeValues) add(bucket int, item *keyspace.Item) (index uint32) {
	frozen := value.Value{Kind: item.Value.Kind, Object: item.Value.Object}
	l.all = append(l.all, largeValue{bucket: bucket, deadline: item.Deadline, frozen: frozen})
	return uint32(len(l.all) - 1)
}

// release writes a payload, and lets go of its value.
func (l *largeValues) release(index int, w io.Writer) error {
	large := l.all[index]
	if !large.frozen.Exists() {
		_, err := io.Copy(w, l.scratch.Reader(large.spilled))
		return err
	}
	l.all[index].frozen.Clear()
	return codec.WriteDump(w, &large.frozen)
}

func (s *sorter) emitLarge(headKey []byte, index uint32) error {
	return s.table.setLarge(headKey, s.large.all[index].deadline, func(w io.Writer) error {
		return s.large.release(int(index), s.attentive(w))
	})
}

// spillLargeValues gives up the values that lie beyond the walker's bucket.
// If they were kept, each would keep alive all that its writers have replaced.
func (s *sorter) spillLargeValues() error {
	for l := &s.large; l.checked < len(l.all); l.checked++ {
		if l.all[l.checked].bucket > s.next {
			if err := l.release(l.checked, s.attentive(l.scratch)); err != nil {
				return err
			}
			l.all[l.checked].spilled = l.scratch.EndExtent()
		}
	}
	return nil
}

// attentive files what writers set aside in the buckets, while a payload is written to w.
func (s *sorter) attentive(w io.Writer) io.Writer {
	return &keyspace.AttentiveWriter{To: w, Attend: func() error {
		s.content.Walker.SetAside(s.visit)
		return s.err
	}}
}
