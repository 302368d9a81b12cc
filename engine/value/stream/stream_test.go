package stream

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

type plainEntry struct {
	id     ID
	fields string
}

// modelled is a stream beside a plain list of its entries.
type modelled struct {
	*Stream
	entries []plainEntry
}

func (m *modelled) change(random *rand.Rand, limits *value.Limits) {
	switch choice := random.IntN(100); {
	case choice < 65 || len(m.entries) == 0:
		id, _ := m.LastID.Next()
		if random.IntN(3) == 0 {
			id = ID{Ms: id.Ms + 1<<random.IntN(30), Seq: uint64(random.IntN(300))}
		}
		fields := [...]string{"f ", "f 1", "7 x g y"}[random.IntN(3)] + strings.Repeat("0", random.IntN(1<<random.IntN(14)))
		m.Add(id, bytes.Split([]byte(fields), []byte(" ")), limits)
		m.entries = append(m.entries, plainEntry{id, fields})
	case choice < 97:
		at := max(len(m.entries)-1-random.IntN(1<<random.IntN(10)), 0)
		m.Delete(m.entries[at].id)
		m.entries = slices.Delete(m.entries, at, at+1)
	default:
		removed, _ := m.Trim(&Trimming{MaxLen: max(len(m.entries)-random.IntN(16), 0), Approximate: choice == 99, Policy: Policy(choice % 3)})
		m.entries = m.entries[removed:]
	}
}

func (m *modelled) check(t *testing.T, r Range) {
	t.Helper()
	want := slices.DeleteFunc(slices.Clone(m.entries), func(e plainEntry) bool { return e.id.Before(r.First) || r.Last.Before(e.id) })
	if r.Reverse {
		slices.Reverse(want)
	}
	want = want[:min(len(want), r.Limit)]
	var got []plainEntry
	m.Each(r, func(e Entry) bool {
		var words []string
		var room pack.Buffer
		for field, val := range e.Fields {
			words = append(words, string(field.Text(&room)), string(val.Text(&room)))
		}
		got = append(got, plainEntry{e.ID, strings.Join(words, " ")})
		return len(words) == e.Len() && m.Has(e.ID)
	})
	if count, _ := m.Measure(r); count != len(want) || m.Len() != len(m.entries) || !slices.Equal(got, want) {
		t.Fatalf("%+v has %d entries and measures %d, want %d", r, len(got), count, len(want))
	}
}

func TestClonesChangeIndependently(t *testing.T) {
	random := seeded(t)
	streams := [3]modelled{{Stream: new(Stream)}, {Stream: new(Stream)}, {Stream: new(Stream)}}
	for range 400 {
		limits := value.Limits{StreamEntries: int64(random.IntN(40)), StreamBytes: 4096 * int64(random.IntN(2))}
		m := &streams[random.IntN(3)]
		if random.IntN(4) == 0 {
			streams[random.IntN(3)] = modelled{m.Frozen(), slices.Clone(m.entries)}
		}
		for range random.IntN(40) {
			m.change(random, &limits)
		}
		for _, m := range streams {
			m.check(t, m.Whole())
			end := func() ID { return ID{Ms: random.Uint64N(m.LastID.Ms + 2)} }
			m.check(t, Range{First: end(), Last: end(), Limit: random.IntN(200), Reverse: random.IntN(2) == 0})
		}
	}
}

func busyStream() *Stream {
	s := new(Stream)
	g := s.CreateGroup([]byte("g"), ID{}, 0)
	for i := range uint64(3000) {
		id, who := ID{Ms: i + 1}, strconv.AppendUint(nil, i%70, 10)
		s.Add(id, [][]byte{[]byte("f"), who}, &value.Limits{StreamEntries: 10})
		consumer, _ := g.See(who, 5)
		g.Assign(id, consumer, int64(i%9), 1)
		s.Remember(who, strconv.AppendUint(nil, i, 10), id)
	}
	return s
}

func TestGroupsAndProducersOfACloneStayAsTheyWere(t *testing.T) {
	s := busyStream()
	frozen := s.Frozen()
	want := busyStream().State()
	g := s.EditGroup([]byte("g"))
	g.Assign(ID{Ms: 8}, nil, 0, 0)
	g.See([]byte("3"), 99)
	if owed := g.DeleteConsumer([]byte("1")); owed != 43 || g.PendingCount() != 3000-43 || g.ReleasedCount() != 1 {
		t.Errorf("%d were owed, and %d are pending", owed, g.PendingCount())
	}
	s.Trim(&Trimming{MaxLen: 5, Policy: DelRef})
	s.ForgetOld(1 << 40)
	s.CountDuplicate()
	if !reflect.DeepEqual(frozen.State(), want) {
		t.Error("the clone has changed")
	}
}

func TestSizeFallsBackToThatOfAnEmptyStream(t *testing.T) {
	s := busyStream()
	full := s.Size()
	s.Trim(&Trimming{MaxLen: 1995})
	s.Delete(ID{Ms: 2005})
	s.Trim(&Trimming{})
	s.EditGroup([]byte("g")).DeleteConsumer([]byte("1"))
	s.DestroyGroup([]byte("g"))
	for range 3000 {
		s.ForgetOld(1 << 40)
	}
	if want := int64(unsafe.Sizeof(*s) + unsafe.Sizeof(*s.producers)); s.Size() != want+int64(cap(s.tail.data)) || full < 3000*pendingSize {
		t.Errorf("the size went from %d to %d, want %d and a buffer", full, s.Size(), want)
	}
}

func TestEntryMayFollowALastIDThatWasSetBack(t *testing.T) {
	m := modelled{Stream: new(Stream)}
	limits := value.Limits{StreamEntries: 2}
	for _, ms := range []uint64{1, 9, 2, 3, 4} {
		m.Add(ID{Ms: ms}, [][]byte{{'f'}, {'v'}}, &limits)
		if ms == 9 {
			m.Delete(ID{Ms: ms})
		} else {
			m.entries = append(m.entries, plainEntry{ID{Ms: ms}, "f v"})
		}
	}
	m.check(t, m.Whole())
}
