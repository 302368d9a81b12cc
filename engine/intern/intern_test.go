package intern

import (
	"fmt"
	"sync"
	"testing"
)

func length(text []byte) int { return len(text) }

// insist asks for a text as often as any needs, and returns its entry or nil.
func insist(table *Table[int], text []byte) (e *Entry[int]) {
	for i := 0; e == nil && i < 2*patience*(1+maxEntries/oneByte); i++ {
		e = table.Find(text, length)
	}
	return e
}

func TestAFrequentTextWinsAmongRareOnes(t *testing.T) {
	table := new(Table[int])
	var frequent *Entry[int]
	for i := range 200 * patience {
		if i%50 == 0 {
			frequent = table.Find([]byte("frequent"), length)
		}
		table.Find(fmt.Append(nil, "rare", i), length)
	}
	if frequent == nil || table.count.Load() != 1 {
		t.Errorf("%d texts have numbers, and the frequent one has %v", table.count.Load(), frequent)
	}
}

func TestNumbersLeadBackUntilTheTableIsFull(t *testing.T) {
	table := new(Table[int])
	for i := range maxEntries + 3 {
		text := fmt.Append(nil, "text", i)
		e := insist(table, text)
		if (e == nil) != (i >= maxEntries) {
			t.Fatalf("text %d has the entry %v", i, e)
		}
		if e != nil && (table.At(e.Number) != e || string(e.Text) != string(text) || e.Parsed != len(text)) {
			t.Fatalf("%s has the entry %v, whose number leads to %v", text, e, table.At(e.Number))
		}
	}
}

func TestLongTextsFillTheTableSooner(t *testing.T) {
	table := new(Table[int])
	for i := range 20 {
		insist(table, fmt.Appendf(nil, "%16384d", i))
	}
	if got := table.count.Load(); got != maxBytes/16384 {
		t.Errorf("%d texts have numbers", got)
	}
}

func TestGoroutinesAgreeOnNumbers(t *testing.T) {
	table := new(Table[int])
	var found [4][50]*Entry[int]
	var group sync.WaitGroup
	for g := range found {
		group.Go(func() {
			for i := range found[g] {
				found[g][i] = table.At(insist(table, fmt.Append(nil, i)).Number)
			}
		})
	}
	group.Wait()
	for g := range found {
		if found[g] != found[0] {
			t.Errorf("goroutine %d has other entries than the first", g)
		}
	}
}
