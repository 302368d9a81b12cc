package keyspace

import (
	"strconv"
	"testing"

	"github.com/cairn/cairn/engine/value"
)

func TestAWalkThatStandsStillForgetsKeysThatCameAndWent(t *testing.T) {
	w := newWorld(t, 1)
	table := w.space.Table(0)
	walk := table.WalkNames(0)
	defer walk.Close()
	for i := range 100 {
		e := w.find(strconv.Itoa(i))
		e.Value = value.Value{Kind: value.StringRaw, Packed: e.Name}
		table.Put(e)
		table.Delete(e)
	}
	if len(walk.ahead) > 0 {
		t.Errorf("the walk remembers %d keys that it will never list", len(walk.ahead))
	}
}
