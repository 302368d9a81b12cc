package hash_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/hash"
	"github.com/cairn/cairn/engine/value/pack"
)

func element(text string) pack.Element { return pack.Append(nil, []byte(text)) }

func text(e pack.Element) string { return string(e.Text(new(pack.Buffer))) }

type field struct {
	name, val string
	deadline  int64
}

// modelled is a hash beside the fields that it must hold, in a listpack's order.
type modelled struct {
	v      value.Value
	limits *value.Limits
	fields []field
	kind   value.Kind
}

func (m *modelled) growTo(kind value.Kind) {
	if m.kind == value.Missing || kind.Outgrows(m.kind) {
		m.kind = kind
	}
}

func (m *modelled) take(name string) (field, bool) {
	i := slices.IndexFunc(m.fields, func(f field) bool { return f.name == name })
	if i < 0 {
		return field{}, false
	}
	f := m.fields[i]
	m.fields = slices.Delete(m.fields, i, i+1)
	return f, true
}

func (m *modelled) set(name, val string) bool {
	i := slices.IndexFunc(m.fields, func(f field) bool { return f.name == name })
	if i < 0 {
		m.fields = append(m.fields, field{name: name, val: val})
	} else {
		m.fields[i].val = val
	}
	m.growTo(value.HashListpack)
	if int64(len(m.fields)) > m.limits.HashEntries || int64(max(len(name), len(val))) > m.limits.HashValue {
		m.kind = value.HashHashtable
	}
	return hash.Of(&m.v).Set(element(name), element(val), m.limits) == (i < 0)
}

func (m *modelled) remove(name string) bool {
	_, had := m.take(name)
	if len(m.fields) == 0 {
		m.kind = value.Missing
	}
	return hash.Of(&m.v).Delete(element(name)) == had
}

func (m *modelled) expire(name string, deadline int64) bool {
	h := hash.Of(&m.v)
	f, had := m.take(name)
	if had {
		f.deadline = deadline
		m.growTo(value.HashListpackEx)
		earlier := func(f field) bool { return f.deadline != 0 && f.deadline < deadline }
		rank := 0
		for rank < len(m.fields) && earlier(m.fields[rank]) {
			rank++
		}
		m.fields = slices.Insert(m.fields, rank, f)
		h.SetDeadline(element(name), deadline)
	}
	return (h.Get(element(name)) != nil) == had
}

func (m *modelled) persist(name string) bool {
	had := slices.ContainsFunc(m.fields, func(f field) bool { return f.name == name && f.deadline != 0 })
	if had {
		f, _ := m.take(name)
		m.fields = append(m.fields, field{name: f.name, val: f.val})
	}
	return hash.Of(&m.v).Persist(element(name)) == had
}

func (m *modelled) removeBefore(deadline int64) {
	m.fields = slices.DeleteFunc(m.fields, func(f field) bool { return f.deadline != 0 && f.deadline < deadline })
	if len(m.fields) == 0 {
		m.kind = value.Missing
	}
	if h := hash.Of(&m.v); h.CountBefore(deadline) > 0 {
		h.DeleteEarliest(h.CountBefore(deadline))
	}
}

func (m *modelled) change(t *testing.T, rng *rand.Rand, names, longest int, growing bool) {
	t.Helper()
	n := rng.IntN(names)
	name := strings.Repeat("f", n%3) + strconv.Itoa(n)
	var ok bool
	switch choice := rng.IntN(10); {
	case choice == 0:
		ok = m.persist(name)
	case choice == 1:
		ok = m.expire(name, 1+rng.Int64N(20))
	case choice == 2 || !growing:
		ok = m.remove(name)
	default:
		ok = m.set(name, strings.Repeat("v", rng.IntN(2)*rng.IntN(longest))+strconv.Itoa(rng.IntN(500)))
	}
	if !ok {
		t.Fatalf("a change to %q misreports whether it was there", name)
	}
}

func (m *modelled) check(t *testing.T) {
	t.Helper()
	h := hash.Of(&m.v)
	want := slices.Clone(m.fields)
	var got []field
	var next int64
	due := 0
	for name, val := range h.All {
		f := field{text(name), text(h.Get(name)), h.Deadline(name)}
		got = append(got, f)
		if !val.Equal(element(f.val)) {
			t.Fatalf("Get and All disagree on %q", f.name)
		}
		if f.deadline != 0 && (next == 0 || f.deadline < next) {
			next = f.deadline
		}
		if f.deadline != 0 && f.deadline < 10 {
			due++
		}
	}
	if m.kind == value.HashHashtable {
		byName := func(a, b field) int { return strings.Compare(a.name, b.name) }
		slices.SortFunc(got, byName)
		slices.SortFunc(want, byName)
	}
	if !slices.Equal(got, want) || h.Len() != len(want) || h.Kind != m.kind {
		t.Fatalf("got %s %v\nwant %s %v", h.Kind.Encoding(), got, m.kind.Encoding(), want)
	}
	if h.NextDeadline() != next || h.CountBefore(10) != due {
		t.Fatalf("next deadline %d with %d due, want %d with %d", h.NextDeadline(), h.CountBefore(10), next, due)
	}
}

func (m *modelled) rebuild(t *testing.T, b *hash.Builder) {
	t.Helper()
	b.Reset(m.limits, 0)
	b.AtLeast(m.kind)
	for _, f := range m.fields {
		b.Add(element(f.name), element(f.val), f.deadline)
	}
	v, ok := b.Value()
	if !ok {
		t.Fatal("the builder saw a repeated field")
	}
	m.v = v.Clone()
}

func TestHashesAndTheirClonesFollowTheModel(t *testing.T) {
	var builder hash.Builder
	for seed := range 36 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(uint64(seed), 0))
			names := []int{4, 40, 200, 400}[seed%4]
			longest := []int{5, 60, 700}[seed%3]
			m := &modelled{limits: &value.Limits{HashEntries: []int64{512, 20, 0}[seed/12], HashValue: 64}}
			var clones []*modelled
			for round := range 24 {
				for range names {
					m.change(t, rng, names, longest, round%12 < 3)
				}
				m.removeBefore(rng.Int64N(25) * int64(round%2))
				m.check(t)
				clone := &modelled{m.v.Clone(), m.limits, slices.Clone(m.fields), m.kind}
				clones = append(clones, clone)
				clones[rng.IntN(len(clones))].change(t, rng, names, longest, true)
				if round%5 == 1 {
					m.rebuild(t, &builder)
				}
			}
			for _, clone := range clones {
				clone.check(t)
			}
		})
	}
}

func TestBuilderOrdersByDeadlineAndRefusesRepeats(t *testing.T) {
	var b hash.Builder
	m := modelled{limits: &value.Limits{HashEntries: 512, HashValue: 64}, kind: value.HashListpackEx}
	m.fields = []field{{"never", "1", 0}, {"late", "2", 30}, {"soon", "3", 20}}
	m.rebuild(t, &b)
	slices.Reverse(m.fields)
	m.check(t)
	for _, count := range []int{1, 20, 600} {
		b.Reset(m.limits, count)
		for i := range count + 1 {
			b.Add(element(strconv.Itoa(i%count)), element("v"), int64(i%2))
		}
		if _, ok := b.Value(); ok {
			t.Errorf("a repeat among %d fields was accepted", count)
		}
	}
}

// share asks until the hash has the shared form, in which it takes only its values and three bytes at most.
func (m *modelled) share(t *testing.T) {
	t.Helper()
	h := hash.Of(&m.v)
	for i := 0; !h.MayShare() && i < 10_000; i++ {
		h.Share()
	}
	size := 3
	for _, f := range m.fields {
		size += len(element(f.val))
	}
	if len(m.v.Packed) > size {
		t.Fatalf("%d fields take %d bytes, want %d", len(m.fields), len(m.v.Packed), size)
	}
}

func TestASharedHashFollowsTheModel(t *testing.T) {
	for seed := range uint64(600) {
		rng := rand.New(rand.NewPCG(seed, 0))
		names := []int{1, 4, 30, 64}[seed%4]
		m := &modelled{limits: &value.Limits{HashEntries: 512, HashValue: 64}}
		for n := range names {
			m.set(strings.Repeat("f", n%3)+strconv.Itoa(n), strconv.Itoa(n))
		}
		if names <= 30 && seed%3 == 0 {
			m.set("0", strings.Repeat("long", 30))
		}
		m.share(t)
		m.check(t)
		h := hash.Of(&m.v)
		visited := 0
		h.Scan(0, 1, func(_, _ pack.Element) { visited++ })
		if name, val := h.Random(rng, new(pack.Buffer)); visited != names || !h.Get(name).Equal(val) {
			t.Fatalf("seed %d: a scan visits %d fields, and %q is drawn with %q", seed, visited, name, val)
		}
		if seed%7 == 0 {
			m.limits.HashEntries = 2
			m.set("0", "under a lower limit")
		}
		for range 6 {
			m.change(t, rng, names+1, []int{5, 60, 1100}[seed%5%3], true)
			m.check(t)
		}
	}
}

func TestABuilderThatKnowsTheFieldsGivesWhatANewOneDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	build := func(b *hash.Builder, limits *value.Limits, fields []field) (value.Value, bool) {
		b.Reset(limits, 0)
		for _, f := range fields {
			b.Add(element(f.name), element(f.val), f.deadline)
		}
		return b.Value()
	}
	var used hash.Builder
	for round := range 5000 {
		limits := &value.Limits{HashEntries: 512, HashValue: 64}
		var fields []field
		for n := range 40 {
			fields = append(fields, field{name: "known" + strconv.Itoa(n), val: strconv.Itoa(rng.IntN(1000))})
		}
		odd := rng.IntN(len(fields))
		switch rng.IntN(16) {
		case 0:
			fields = fields[:odd+1]
		case 1:
			fields = append(fields, fields[odd])
		case 2:
			fields[odd].name = "known" + strconv.Itoa(rng.IntN(80))
		case 3:
			fields[odd].val = strings.Repeat("v", 60+rng.IntN(10))
		case 4:
			fields[odd].deadline = 5
		case 5:
			limits.HashEntries = int64(38 + rng.IntN(4))
		case 6:
			limits.HashValue = 10_000
			fields[odd].val = strings.Repeat("v", rng.IntN(10_000))
		}
		got, distinct := build(&used, limits, fields)
		want, wantDistinct := build(new(hash.Builder), limits, fields)
		if distinct != wantDistinct || distinct && (got.Kind != want.Kind || (got.Object == nil) != (want.Object == nil)) {
			t.Fatalf("round %d: kind %v and distinct %v, want %v and %v", round, got.Kind, distinct, want.Kind, wantDistinct)
		}
		for _, f := range fields {
			if distinct && (hash.Of(&got).Len() != len(fields) || !hash.Of(&got).Get(element(f.name)).Equal(element(f.val))) {
				t.Fatalf("round %d: field %s is wrong", round, f.name)
			}
		}
	}
}
