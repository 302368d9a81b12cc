package elements

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

// Scan runs HSCAN, SSCAN or ZSCAN.
func Scan(c *engine.Call, want value.Type, view View) error {
	cursor, err := spec.Cursor(c.Args[2])
	if err != nil {
		return err
	}
	k, err := c.UseAs(c.Args[1], want)
	if err != nil {
		return err
	}
	s := scan{cursor: cursor}
	if k.Exists() { // Redis does not look at the options otherwise.
		if s.options, err = spec.ParseScan(c.Command.Group, c.Args[3:]); err != nil {
			return err
		}
	}
	collection := view(&k.Value)
	if c.Long(Work(&k.Value, min(s.options.Count, collection.Len()), collection.Len())) {
		ReplyLazily(c, &k.Value, func(w *resp.Writer, frozen *value.Value) { s.writeLazily(w, view(frozen)) })
		return nil
	}
	start := c.Out.Mark()
	next, n := s.run(collection, func(e pack.Element) { Write(c.Out, e) })
	spec.FinishScan(c.Out, start, next, n)
	return nil
}

type scan struct {
	cursor  uint64
	options spec.ScanOptions
}

// run emits what the scan finds, and returns the next cursor and the number emitted.
func (s *scan) run(from Collection, emit func(pack.Element)) (next uint64, n int) {
	var room pack.Buffer
	next = from.Scan(s.cursor, s.options.Count, func(key, val pack.Element) {
		if !s.options.Matches(key.Text(&room)) {
			return
		}
		emit(key)
		n++
		if val != nil && !s.options.NoValues {
			emit(val)
			n++
		}
	})
	return next, n
}

// writeLazily scans twice, because the reply starts with what is known only at its end.
func (s *scan) writeLazily(w *resp.Writer, from Collection) {
	next, n := s.run(from, func(pack.Element) {})
	w.Array(2)
	w.BulkInt(int64(next))
	w.Array(n)
	s.run(from, func(e pack.Element) { Write(w, e) })
}
