package recovery

import (
	"errors"
	"testing"
	"time"
)

func TestAMomentIsFoundOnBothSidesOfAWrongClock(t *testing.T) {
	const day = 24 * time.Hour
	n := newMachine(t).start()
	began := n.now()
	states := map[time.Time]contents{}
	write := func(key string) {
		n.do("SET", key, "v")
		states[n.now()] = n.contents()
		n.wait(time.Second)
	}
	write("first")
	write("second")
	clear(states) // nothing tells whether the next write came just after these, or hours later
	n.wait(day)
	n.do("SET", "ahead", "v")
	n.wait(time.Hour - day)
	write("set back")
	write("later")
	n.wait(time.Hour)
	write("last")

	// In two days no frame is dated in the future any more.
	for range 2 {
		for moment, want := range states {
			want.expect(t, n.asOf(Until{Time: moment}))
		}
		equal(t, len(n.asOf(Until{Time: began})), 1)
		if _, err := Read(n.setup(), Until{Time: began.Add(time.Minute)}); !errors.Is(err, ErrOutOfRange) {
			t.Errorf("a moment on either side of which the misdated write may lie gives %v", err)
		}
		n.wait(2 * day)
	}
}
