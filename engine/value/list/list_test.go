package list

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

var defaults = &value.Limits{ListSize: -2}

func textOf(e pack.Element) string { return string(e.Text(new(pack.Buffer))) }

// pair is a list beside the slice that it must equal.
type pair struct {
	value value.Value
	model []string
}

func (p *pair) check(t *testing.T) {
	t.Helper()
	l := Of(&p.value)
	var got []string
	for e := range l.All() {
		got = append(got, textOf(e))
	}
	if !slices.Equal(got, p.model) || l.Len() != len(p.model) || p.value.Exists() != (len(got) > 0) {
		t.Fatalf("the list has %d elements and differs from its model, which has %d", len(got), len(p.model))
	}
	if l.Object == nil {
		return
	}
	c, allocated := l.chain(), 0
	for i := range c.nodes {
		n := &c.nodes[i]
		if run := n.appendRun(nil, 0, int(n.count)); n.count == 0 || weighRun(run) != n.weight {
			t.Fatalf("node %d of %d elements weighs %d, not %d", i, n.count, weighRun(run), n.weight)
		}
		allocated += n.allocated()
	}
	if allocated != c.allocated || (l.Kind == value.ListListpack && len(c.nodes) != 1) {
		t.Fatalf("%d nodes of a %s hold %d bytes, not %d", len(c.nodes), l.Kind.Encoding(), allocated, c.allocated)
	}
}

// trial is one random series of changes to a list and its clones.
type trial struct {
	*rand.Rand
	t      *testing.T
	limits *value.Limits
	style  int
}

func (r *trial) text() string {
	style := r.style
	if r.IntN(400) == 0 {
		style = r.IntN(10)
	}
	switch style {
	case 0:
		return fmt.Sprintf("item:%05d:done", r.IntN(300))
	case 1:
		return fmt.Sprint("aa", r.IntN(1<<r.IntN(20)), "a")
	case 2:
		return fmt.Sprint(r.Int64() >> r.IntN(64) * int64(1-2*r.IntN(2)))
	case 3:
		return fmt.Sprint(70000 + r.IntN(500))
	case 4:
		return strings.Repeat("x", r.IntN(2)*r.IntN(4))
	case 5:
		return string([]byte{'s', byte(r.IntN(256)), 'a', 'm', 'e', byte(r.IntN(4) * 5), 0, 0, 0, 0, 0, 0, 0, byte(r.IntN(2) << 7)})
	case 6:
		return strings.Repeat("y", r.IntN(400))
	case 7:
		return fmt.Sprintf("%016x-%016x", r.Uint64(), r.Uint64())
	case 8:
		return "7"
	}
	return strings.Repeat("z", r.IntN(1<<r.IntN(18)))
}

func (r *trial) amount() int { return 1 + r.IntN(1<<r.IntN(10)) }

func (r *trial) push(p *pair, end End) {
	var texts [][]byte
	var added []string
	for range r.amount() {
		added = append(added, r.text())
		texts = append(texts, []byte(added[len(added)-1]))
	}
	Of(&p.value).Push(end, r.limits, texts...)
	if end == Front {
		slices.Reverse(added)
	}
	p.model = slices.Insert(p.model, int(end)*len(p.model), added...)
}

func (r *trial) take(p *pair, end End, got string) {
	at := int(end) * (len(p.model) - 1)
	if got != p.model[at] {
		r.t.Fatalf("popped %.30q, want %.30q", got, p.model[at])
	}
	p.model = slices.Delete(p.model, at, at+1)
}

// matches lists the indexes of text in the model, in order from one end.
func (p *pair) matches(text string, end End) (indexes []int) {
	for i, element := range p.model {
		if element == text {
			indexes = append(indexes, i)
		}
	}
	if end == Back {
		slices.Reverse(indexes)
	}
	return indexes
}

func (r *trial) change(p *pair) {
	l := Of(&p.value)
	end := End(r.IntN(2))
	text := r.text()
	if len(p.model) == 0 {
		r.push(p, end)
		return
	}
	switch index := r.IntN(len(p.model)); r.IntN(10) {
	case 0, 1:
		r.push(p, end)
	case 2, 3:
		for range min(r.amount(), len(p.model)) {
			l.Pop(end, r.limits, func(e pack.Element) { r.take(p, end, textOf(e)) })
		}
	case 4:
		to := End(r.IntN(2))
		moved := string(l.Rotate(nil, end, to, r.limits))
		r.take(p, end, moved)
		p.model = slices.Insert(p.model, int(to)*len(p.model), moved)
	case 5:
		front := min(r.amount()-1, len(p.model))
		back := min(r.amount()-1, len(p.model)-front)
		l.Trim(front, back, r.limits)
		p.model = p.model[front : len(p.model)-back]
	case 6, 7:
		l.Insert(index, end, []byte(text), r.limits)
		p.model = slices.Insert(p.model, index+int(end), text)
	case 8:
		l.Set(index, []byte(text), r.limits)
		p.model[index] = text
	case 9:
		limit := r.amount()
		doomed := p.matches(p.model[index], end)
		doomed = doomed[:min(limit, len(doomed))]
		if got := l.Remove(pack.Append(nil, []byte(p.model[index])), end, limit, r.limits); got != len(doomed) {
			r.t.Fatalf("removed %d, want %d", got, len(doomed))
		}
		slices.Sort(doomed)
		for _, at := range slices.Backward(doomed) {
			p.model = slices.Delete(p.model, at, at+1)
		}
	}
}

func (r *trial) read(p *pair) {
	if len(p.model) == 0 {
		return
	}
	l := Of(&p.value)
	end := End(r.IntN(2))
	from := r.IntN(len(p.model))
	var found []int
	l.Search(pack.Append(nil, []byte(p.model[from])), end, math.MaxInt, func(i int) bool { found = append(found, i); return true })
	if !slices.Equal(found, p.matches(p.model[from], end)) {
		r.t.Fatalf("found %.30q at %v", p.model[from], found)
	}
	want := p.model[from:min(from+r.amount(), len(p.model))]
	if r.IntN(4) == 0 {
		l, from = l.Freeze(from, len(want))
	}
	var got []string
	l.Walk(from, len(want), end, func(e pack.Element) bool { got = append(got, textOf(e)); return true })
	if end == Back {
		slices.Reverse(got)
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("%d elements from %d differ", len(want), from)
	}
}

func build(limits *value.Limits, texts []string) value.Value {
	var builder Builder
	builder.Reset(limits, math.MaxInt)
	for _, text := range texts {
		builder.Add([]byte(text))
	}
	return builder.Value()
}

func TestListsAndTheirClonesMatchModels(t *testing.T) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	for range 200 {
		sizes := []int64{-5, -2, -1, -1, 0, 3, 40, 128}
		r := trial{random, t, &value.Limits{ListSize: sizes[random.IntN(len(sizes))]}, random.IntN(9)}
		pairs := []*pair{{}}
		for range 150 {
			p := pairs[max(0, r.IntN(8*len(pairs))-7*len(pairs))]
			switch r.IntN(40) {
			case 0:
				pairs = append(pairs, &pair{p.value.Clone(), slices.Clone(p.model)})
			case 1:
				p.check(t)
				p.value = build(r.limits, p.model)
			case 2, 3, 4, 5:
				r.read(p)
			}
			r.change(p)
		}
		for _, p := range pairs {
			p.check(t)
		}
	}
}

func TestEncodingChangesWhereRedissDoes(t *testing.T) {
	var v value.Value
	l := Of(&v)
	limits := &value.Limits{ListSize: 6}
	expect := func(length int, encoding string) {
		t.Helper()
		if l.Len() != length || v.Kind.Encoding() != encoding {
			t.Fatalf("a %s of %d, want a %s of %d", v.Kind.Encoding(), l.Len(), encoding, length)
		}
	}
	l.Push(Back, limits, slices.Repeat([][]byte{[]byte("a")}, 6)...)
	expect(6, "listpack")
	l.Push(Back, limits, []byte("b"))
	expect(7, "quicklist")
	clone := v.Clone()
	l.Trim(0, 3, limits)
	expect(4, "quicklist")
	l.Trim(0, 1, limits)
	expect(3, "listpack")
	v = clone
	l.Trim(5, 0, limits)
	expect(2, "quicklist") // in two nodes
	l.Trim(1, 0, limits)
	expect(1, "listpack")
	l.Set(0, make([]byte, 9000), limits)
	expect(1, "quicklist")
}

func TestLoadedListKeepsRedissNodes(t *testing.T) {
	var builder Builder
	builder.Reset(defaults, 0)
	for range 2 {
		builder.StartNode()
		builder.Add([]byte("a"))
	}
	v := builder.Value()
	if v.Kind != value.ListQuicklist {
		t.Errorf("two nodes make a %s", v.Kind.Encoding())
	}
	Of(&v).Trim(1, 0, defaults)
	if v.Kind != value.ListListpack {
		t.Errorf("one small node is a %s", v.Kind.Encoding())
	}
}

func TestQueuesAndTimelinesMakeNoGarbage(t *testing.T) {
	text := []byte("event:000000000000001")
	for _, length := range []int{100, 1000, 20_000} {
		for _, end := range []End{Front, Back} {
			l := new(List)
			l.Push(end, defaults, slices.Repeat([][]byte{text}, length)...)
			cycle := func() {
				for range 25_000 {
					l.Push(end, defaults, text)
					l.Trim(int(end), int(1-end), defaults)
				}
			}
			if allocations := testing.AllocsPerRun(1, cycle); allocations > 2 {
				t.Errorf("a list of %d fed at end %d allocates %v times", length, end, allocations)
			}
		}
	}
}

func TestLongListsAreSmallAndShrink(t *testing.T) {
	const count = 200_000
	noise := rand.NewChaCha8([32]byte{})
	text := make([]byte, 21)
	for _, row := range []struct {
		text func(i int) []byte
		size float64
	}{
		{func(i int) []byte { return fmt.Appendf(nil, "event:%015d", i) }, 2.5},
		{func(i int) []byte { return fmt.Appendf(nil, "x%016x%04x", uint64(i)*0x9E3779B97F4A7C15, i&0xFFFF) }, 17},
		{func(int) []byte { _, _ = noise.Read(text); return text }, 22.3},
		{func(i int) []byte { return fmt.Appendf(nil, "visitor:%d:signed-in", uint32(i)*0x9E3779B9>>12) }, 8.5},
	} {
		l := new(List)
		for i := range count {
			l.Push(Back, defaults, row.text(i))
		}
		if size := float64(l.Object.Size()) / count; size > row.size {
			t.Errorf("%s takes %.1f bytes, want at most %.1f", row.text(1), size, row.size)
		}
		l.Trim(count-100, 0, defaults)
		if l.Object.Size() > 32<<10 {
			t.Errorf("100 elements take %d bytes", l.Object.Size())
		}
		l.Trim(90, 0, defaults)
		if l.Object != nil {
			t.Error("10 elements are not packed")
		}
	}
}

func BenchmarkBuilder(b *testing.B) {
	texts := make([][]byte, 1024)
	for i := range texts {
		texts[i] = fmt.Appendf(nil, "event:%06d:%08x", i, uint32(i)*0x9E3779B9)
	}
	var builder Builder
	builder.Reset(defaults, 0)
	for i := range b.N {
		builder.Add(texts[i%1024])
	}
}
