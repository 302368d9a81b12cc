package stats

import (
	"bytes"
	"strconv"
	"testing"
)

func TestTopFindsAKeyThatTurnsHotLate(t *testing.T) {
	top := NewTop()
	for i := range 2 * topRoom {
		top.Add([]byte("old"+strconv.Itoa(i)), int64(50+i%50))
	}
	const rounds = 200_000
	for i := range rounds {
		top.Add([]byte(strconv.Itoa(i)), 1)
		if i%100 == 0 {
			top.Add([]byte("hot"), 1)
		}
	}
	if first := top.Heaviest(1)[0]; string(first.Name) != "hot" || first.Weight > rounds/100 || first.Weight < rounds/100*9/10 {
		t.Errorf("the heaviest is %s with %d, want hot with nearly %d", first.Name, first.Weight, rounds/100)
	}
	if len(top.indexOf) > topRoom {
		t.Errorf("it follows %d keys", len(top.indexOf))
	}
}

func TestTopTellsLongNamesApartWithoutKeepingThem(t *testing.T) {
	top := NewTop()
	long := bytes.Repeat([]byte("x"), 1<<20)
	top.Add(append(long, 'a'), 1)
	top.Add(append(long, 'b'), 2)
	if keys := top.Heaviest(3); len(keys) != 2 || cap(keys[0].Name) > 3*maxTopName {
		t.Errorf("it has %d keys, and %d bytes for the first", len(keys), cap(keys[0].Name))
	}
}
