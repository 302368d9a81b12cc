package set_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/set"
)

var defaults = &value.Limits{SetIntEntries: 512, SetEntries: 128, SetValue: 64}

func element(text string) pack.Element { return pack.Append(nil, []byte(text)) }

// modelled is a set beside the members that it must hold, in Redis's order.
type modelled struct {
	v       value.Value
	members []string
	kind    value.Kind
}

func numerically(a, b string) int {
	x, _ := strconv.ParseInt(a, 10, 64)
	y, _ := strconv.ParseInt(b, 10, 64)
	return cmp.Compare(x, y)
}

func (m *modelled) growTo(kind value.Kind) {
	if m.kind == value.Missing || kind.Outgrows(m.kind) {
		m.kind = kind
	}
}

func (m *modelled) add(member string) {
	m.members = append(m.members, member)
	m.growTo(value.SetIntset)
	if _, isInt := element(member).Int(); !isInt {
		m.growTo(value.SetListpack)
	}
	if m.kind == value.SetIntset {
		rank, _ := slices.BinarySearchFunc(m.members[:len(m.members)-1], member, numerically)
		m.members = slices.Insert(m.members[:len(m.members)-1], rank, member)
	}
	if len(m.members) > 512 || m.kind == value.SetListpack && (len(m.members) > 128 || len(member) > 64) {
		m.kind = value.SetHashtable
	}
}

func (m *modelled) change(t *testing.T, member string, add bool) {
	t.Helper()
	s := set.Of(&m.v)
	at := slices.Index(m.members, member)
	if s.Has(element(member)) != (at >= 0) {
		t.Fatalf("Has(%q) is wrong", member)
	}
	if add && s.Add(element(member), defaults) != (at < 0) || !add && s.Remove(element(member)) != (at >= 0) {
		t.Fatalf("a change to %q misreports whether it was there", member)
	}
	if add && at < 0 {
		m.add(member)
	} else if !add && at >= 0 {
		m.members = slices.Delete(m.members, at, at+1)
	}
	if len(m.members) == 0 {
		m.kind = value.Missing
	}
}

func (m *modelled) check(t *testing.T) {
	t.Helper()
	s := set.Of(&m.v)
	want := slices.Clone(m.members)
	var got []string
	var room pack.Buffer
	s.Scan(0, 1<<30, func(member pack.Element) { got = append(got, string(member.Text(&room))) })
	if m.kind == value.SetHashtable {
		slices.Sort(got)
		slices.Sort(want)
	}
	if !slices.Equal(got, want) || s.Len() != len(want) || s.Kind != m.kind {
		t.Fatalf("got %s %v\nwant %s %v", s.Kind.Encoding(), got, m.kind.Encoding(), want)
	}
}

// universe returns integers of every width, and then some text.
func universe(rng *rand.Rand, ints, texts, longest int) []string {
	var members []string
	for i := range ints {
		members = append(members, strconv.FormatInt(int64(rng.Uint64())>>(63-i*64/ints), 10))
	}
	for i := range texts {
		members = append(members, strings.Repeat("m", 1+rng.IntN(longest))+strconv.Itoa(i))
	}
	return members
}

func TestSetsAndTheirClonesFollowTheModel(t *testing.T) {
	for seed := range 40 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(uint64(seed), 0))
			members := universe(rng, []int{3, 90, 400, 900}[seed%4], []int{0, 0, 1, 50, 150}[seed%5], []int{20, 600}[seed/20])
			m := &modelled{}
			clones := []*modelled(nil)
			for round := range 16 {
				for range members {
					m.change(t, members[rng.IntN(len(members))], round%10 < 3)
				}
				m.check(t)
				clones = append(clones, &modelled{m.v.Clone(), slices.Clone(m.members), m.kind})
				clones[rng.IntN(len(clones))].change(t, members[rng.IntN(len(members))], true)
			}
			for _, clone := range clones {
				clone.check(t)
			}
		})
	}
}

func TestBuilderGivesWhatAddingGives(t *testing.T) {
	var b set.Builder
	for seed := range 24 {
		members := universe(rand.New(rand.NewPCG(uint64(seed), 1)), []int{1, 20, 400, 900}[seed%4], seed%3*20, []int{20, 99}[seed/12])
		m := &modelled{}
		b.Reset(defaults, 0)
		for _, member := range members {
			if !slices.Contains(m.members, member) {
				m.add(member)
				b.Add(element(member))
			}
		}
		var ok bool
		m.v, ok = b.Value()
		if !ok {
			t.Fatalf("seed %d: the builder saw a repeated member", seed)
		}
		m.check(t)
		b.Reset(defaults, 0)
		for _, member := range append(m.members, members[0]) {
			b.Add(element(member))
		}
		if _, ok := b.Value(); ok {
			t.Errorf("seed %d: a repeated member was accepted", seed)
		}
	}
}

func TestAShrunkenTableIsPackedAgain(t *testing.T) {
	var s set.Set
	for i := range 5000 {
		s.Add(element("m"+strconv.Itoa(i)), defaults)
	}
	for i := range 4995 {
		s.Remove(element("m" + strconv.Itoa(i)))
	}
	if s.Object != nil || s.Len() != 5 || s.Kind != value.SetHashtable {
		t.Errorf("got a %s of %d members with object %T", s.Kind.Encoding(), s.Len(), s.Object)
	}
}
