package keyspace

import (
	"testing"

	"github.com/cairn/cairn/engine/value"
)

const pinnedSize = 1 << 20

type sizedObject struct{ size int64 }

func (o *sizedObject) Clone() value.Object { return &sizedObject{o.size} }
func (o *sizedObject) Size() int64         { return o.size }

func newSizedEntry(s *Space) *Entry {
	e := &Entry{Name: []byte("k"), Hash: s.Hash([]byte("k"))}
	e.Value = value.Value{Kind: value.StringRaw, Object: &sizedObject{pinnedSize}}
	s.Table(0).Put(e)
	return e
}

func TestClonesKeepWhatTheirKeyGivesUp(t *testing.T) {
	for name, test := range map[string]struct {
		change func(s *Space, e *Entry)
		kept   int64
	}{
		"nothing":  {func(*Space, *Entry) {}, 0},
		"edit":     {func(s *Space, e *Entry) { s.Table(0).Put(e) }, copiedPerEdit},
		"deadline": {func(s *Space, e *Entry) { e.Deadline = 1 << 50; s.Table(0).Put(e) }, copiedPerEdit},
		"replace":  {func(s *Space, _ *Entry) { newSizedEntry(s) }, pinnedSize},
		"delete":   {func(s *Space, e *Entry) { s.Table(0).Delete(e) }, pinnedSize},
		"flush":    {func(s *Space, _ *Entry) { s.Flush(0) }, pinnedSize},
	} {
		s := New(1, 1)
		table := s.Table(0)
		e := newSizedEntry(s)
		first, _ := table.Pin(e)
		second, _ := table.Pin(e)
		test.change(s, e)
		var kept Kept
		kept.Add(first)
		kept.Add(second)
		first.Release()
		second.Release()
		if kept.Bytes() != test.kept || len(table.objects.pinned) != 0 {
			t.Errorf("%s: two clones keep %d bytes, and %d objects stay pinned", name, kept.Bytes(), len(table.objects.pinned))
		}
		s.Flush(0)
	}
}

func TestAnObjectThatOnlyACutKeepsWeighsItsSize(t *testing.T) {
	s := New(1, 1)
	defer s.Flush(0)
	e := newSizedEntry(s)
	cut := s.Cut(true)
	s.Table(0).Delete(e)
	if s.SetAside() < pinnedSize {
		t.Errorf("%d bytes are set aside", s.SetAside())
	}
	for more := true; more; {
		_, more = cut.Advance()
	}
}
