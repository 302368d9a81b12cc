package pipeline

import (
	"errors"
	"slices"
	"testing"
)

func TestBuffersAreEmptiedInOrderUntilOneFails(t *testing.T) {
	const last = 1000
	var (
		q         Queue[[]int]
		got, want []int
		err       error
	)
	errEnough := errors.New("enough")
	empty := func(buffer *[]int) error {
		got, *buffer = append(got, *buffer...), (*buffer)[:0]
		if len(got) == last {
			return errEnough
		}
		return nil
	}
	for err == nil && len(want) <= last+depth {
		q.Filling = append(q.Filling, len(want))
		want = append(want, len(want))
		err = q.Pass(empty)
	}
	if !errors.Is(err, errEnough) || !errors.Is(q.Finish(empty), errEnough) || !slices.Equal(got, want[:last]) {
		t.Fatalf("after %d of %d buffers: %v", len(got), len(want), err)
	}
}
