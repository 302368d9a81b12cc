package keyspace

import "testing"

func TestReservingKeepsTheKeysAndTheirChanges(t *testing.T) {
	w := newWorld(t, 1)
	saved := map[string]content{}
	for _, keys := range []int64{100, 200_000, 0, 30_000} {
		w.write(10_000)
		w.space.Reserve(0, keys)
		w.checkAll()
		w.snapshot(saved, false)
	}
}
