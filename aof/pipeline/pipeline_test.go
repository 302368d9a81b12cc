package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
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
	for err == nil && len(want) <= last+usualDepth {
		q.Filling = append(q.Filling, len(want))
		want = append(want, len(want))
		err = q.Pass(empty)
	}
	if !errors.Is(err, errEnough) || !errors.Is(q.Finish(empty), errEnough) || !slices.Equal(got, want[:last]) {
		t.Fatalf("after %d of %d buffers: %v", len(got), len(want), err)
	}
}

func TestTheFillerWaitsAtTheDepth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := Queue[int]{Depth: 3}
		proceed := make(chan struct{})
		empty := func(*int) error {
			<-proceed
			return nil
		}
		passed := make(chan error, 5)
		go func() {
			for range cap(passed) {
				passed <- q.Pass(empty)
			}
		}()
		synctest.Wait()
		if len(passed) != q.Depth {
			t.Errorf("%d buffers were passed before any was emptied", len(passed))
		}
		close(proceed)
	})
}

func TestAPanicReachesTheFillerWithItsStack(t *testing.T) {
	defer func() {
		if text := fmt.Sprint(recover()); !strings.Contains(text, "a bug") || !strings.Contains(text, "emptyBadly") {
			t.Errorf("the filler got %s", text)
		}
	}()
	var q Queue[int]
	t.Errorf("Finish returned %v", q.Finish(emptyBadly))
}

func emptyBadly(*int) error { panic("a bug") }
