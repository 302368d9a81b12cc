package dict

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/cairn/cairn/engine/value/pack"
)

func element(text string) pack.Element { return pack.Append(nil, []byte(text)) }

func member(i int) pack.Element { return element("member:" + strconv.Itoa(i)) }

// sample returns entries from which a table takes a prefix.
func sample(shape Shape, prefix string) (run []byte) {
	for i := range minSample * int(shape) {
		run = pack.Append(run, []byte(prefix+strconv.Itoa(1000+i)))
	}
	return run
}

func filled(n int) *Dict {
	d := New(Keys, sample(Keys, "member:"))
	for i := range n {
		d.Put(member(i), nil)
	}
	return d
}

// modelled is a table beside the map that it must equal. Both hold encoded elements.
type modelled struct {
	*Dict
	want map[string]string
}

func (m modelled) check(t *testing.T) {
	t.Helper()
	got := map[string]string{}
	for key, val := range m.All {
		got[string(key)] = string(val)
		if found, ok := m.Get(key); !ok || !found.Equal(val) {
			t.Fatalf("Get(%q) = %q, %v; All gave %q", key, found, ok, val)
		}
	}
	if !maps.Equal(got, m.want) || m.Len() != len(m.want) {
		t.Fatalf("Len is %d, All gives %d entries, the model has %d, or they differ", m.Len(), len(got), len(m.want))
	}
	var allocated int64
	for i := range m.pages.Len {
		p := m.pages.At(i)
		allocated += int64(cap(p.data))
		if int(p.count)*int(m.shape) != pack.Count(p.data) || int(p.count) > m.fullest {
			t.Fatalf("page %d miscounts its entries", i)
		}
	}
	for i := range m.spills.Len {
		allocated += int64(cap(m.spills.At(i).entry))
	}
	if allocated != m.allocated {
		t.Fatalf("allocated = %d, want %d", m.allocated, allocated)
	}
}

func randomEntry(rng *rand.Rand, shape Shape, keys int) (key, val pack.Element) {
	n := rng.IntN(keys)
	key = element(strings.Repeat("k", []int{0, 3, 2, 47, 9, 5, 200, 600}[n%8]) + strconv.Itoa(n))
	if shape == Pairs {
		val = element(strings.Repeat("v", []int{0, 0, 5, 30, 300, 700}[rng.IntN(6)]) + strconv.Itoa(rng.IntN(999)))
	}
	return key, val
}

func (m modelled) change(t *testing.T, rng *rand.Rand, keys, putPercent int) {
	t.Helper()
	key, val := randomEntry(rng, m.shape, keys)
	_, had := m.want[string(key)]
	if rng.IntN(100) < putPercent {
		m.want[string(key)] = string(val)
		if m.Put(key, val) == had {
			t.Fatalf("Put(%q) misreports; the key was there: %v", key, had)
		}
		return
	}
	delete(m.want, string(key))
	if m.Delete(key) != had {
		t.Fatalf("Delete(%q) misreports; the key was there: %v", key, had)
	}
}

func (m modelled) rebuilt(t *testing.T) modelled {
	t.Helper()
	var b Builder
	b.Reset(m.shape, sample(m.shape, "kkkkk"))
	for key, val := range m.All {
		b.Add(key, val)
	}
	d, ok := b.Finish()
	if !ok {
		t.Fatal("the builder saw a repeated key")
	}
	return modelled{d, maps.Clone(m.want)}
}

func TestTablesAndTheirClonesFollowTheModel(t *testing.T) {
	for seed, keys := range []int{40, 300, 3000, 3000, 20000, 20000} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(uint64(seed), 0))
			shape := Shape(1 + seed%2)
			tables := []modelled{{New(shape, sample(shape, "kkk")), map[string]string{}}}
			for round, putPercent := range []int{100, 90, 50, 0, 0, 0, 0, 70} {
				for range keys {
					tables[0].change(t, rng, keys, putPercent)
				}
				for _, m := range tables {
					m.change(t, rng, keys, 50)
				}
				tables = append(tables, modelled{tables[0].Copy(), maps.Clone(tables[0].want)})
				if round%3 == 1 {
					tables[0].check(t)
					tables[0] = tables[0].rebuilt(t)
				}
			}
			for _, m := range tables {
				m.check(t)
			}
		})
	}
}

func TestAPageHeaderFillsOneCacheLine(t *testing.T) {
	if size := unsafe.Sizeof(page{}); size != 64 {
		t.Errorf("a page header has %d bytes", size)
	}
}

func TestScanMeetsEveryKeyThatStays(t *testing.T) {
	const stay, churn = 500, 6000
	d := filled(stay)
	seen := map[string]bool{}
	for cursor, step := uint64(0), 0; step == 0 || cursor != 0; step++ {
		cursor = d.Scan(cursor, 60, func(key, _ pack.Element) { seen[string(key)] = true })
		if cursor >= 1<<53 {
			t.Fatalf("cursor %d is too large for a double", cursor)
		}
		for i := stay; i < churn; i++ {
			switch step % 3 {
			case 0:
				d.Put(member(i), nil)
			case 1:
				d.Delete(member(i))
			}
		}
	}
	for i := range stay {
		if !seen[string(member(i))] {
			t.Fatalf("the scan missed member %d", i)
		}
	}
}

func TestDrainingInScanOrderKeepsPagesSmallAndFreesThem(t *testing.T) {
	d := filled(50000)
	for cursor := uint64(0); d.Len() > 0; {
		var keys []string
		cursor = d.Scan(cursor, 100, func(key, _ pack.Element) { keys = append(keys, string(key)) })
		for _, key := range keys {
			d.Delete(pack.Element(key))
		}
		if d.pages.Len > d.Len()/(maxPageEntries/4)+16 {
			t.Fatalf("%d pages hold %d keys", d.pages.Len, d.Len())
		}
	}
	if d.Size() > New(Keys, sample(Keys, "member:")).Size() || d.fullest > maxPageEntries+1 {
		t.Errorf("the empty table holds %d bytes; its fullest page had %d keys", d.Size(), d.fullest)
	}
}

func TestOverheadIsSmall(t *testing.T) {
	d, packed := filled(100000), 0
	for key := range d.All {
		packed += 2 + (key.Len()-len("member:"))/2
	}
	if over := float64(d.Size()-int64(packed)) / float64(d.Len()); over > 2.5 {
		t.Errorf("%.2f bytes of overhead per key", over)
	}
}

func TestEveryKindOfTailComesBack(t *testing.T) {
	m := modelled{New(Keys, sample(Keys, "id:")), map[string]string{}}
	add := func(tail string) {
		key := element("id:" + tail)
		_, had := m.want[string(key)]
		m.want[string(key)] = ""
		if m.Put(key, nil) == had {
			t.Fatalf("Put(%q) misreports; the key was there: %v", key, had)
		}
	}
	for length := range pack.MaxTail + 3 {
		add(strings.Repeat("0", length))
		add(strings.Repeat(hexDigits, 4)[length%16:][:length])
	}
	for c := range 256 {
		for _, format := range []string{"%s", "%s1", "1%s", "%s\x12", "12%s", "a%sf"} {
			add(fmt.Sprintf(format, []byte{byte(c)}))
		}
	}
	m.check(t)
}

func TestRandomIsUniform(t *testing.T) {
	const keys, each = 1000, 200
	d := filled(keys)
	rng := rand.New(rand.NewPCG(1, 2))
	counts := map[string]float64{}
	for range keys * each {
		key, _ := d.Random(rng, new(pack.Buffer))
		counts[string(key)]++
	}
	chiSquare := 0.0
	for i := range keys {
		off := counts[string(member(i))] - each
		chiSquare += off * off / each
	}
	if chiSquare > 1330 { // Seven standard deviations above the mean.
		t.Errorf("chi-square is %.0f", chiSquare)
	}
}

func TestSiftPartsKeysWhateverThePrefixes(t *testing.T) {
	const size = 3000
	source := filled(size)
	for _, prefix := range []string{"member:", "mem", "other", ""} {
		other := New(Keys, sample(Keys, prefix))
		for i := size / 3; i < 20*size; i++ {
			other.Put(member(i), nil)
		}
		for wantShared, want := range map[bool]int{true: size * 2 / 3, false: size / 3} {
			got := 0
			source.Sift(other, wantShared, func(key pack.Element) bool {
				if _, shared := other.Get(key); shared != wantShared {
					t.Fatalf("prefix %q: %q is on the wrong side", prefix, key)
				}
				got++
				return true
			})
			if got != want {
				t.Errorf("prefix %q: %d keys, want %d", prefix, got, want)
			}
		}
	}
}

func TestBuilderRefusesRepeatedKeys(t *testing.T) {
	small := element("v")
	large := element(strings.Repeat("v", 1000))
	for name, values := range map[string][]pack.Element{
		"inline": {small, small}, "spilled": {large, large}, "mixed": {large, small}, "flood": make([]pack.Element, 70000),
	} {
		var b Builder
		b.Reset(Pairs, sample(Pairs, "a"))
		for i := range 1000 {
			b.Add(member(i), small)
		}
		for _, val := range values {
			if val == nil {
				val = small
			}
			b.Add(element("again"), val)
		}
		if _, ok := b.Finish(); ok {
			t.Errorf("%s: a repeated key was accepted", name)
		}
	}
}
