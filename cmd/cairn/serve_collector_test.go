package main

import (
	"math"
	"testing"
)

const mebibyte = 1 << 20

func TestTheRuntimeGetsWhatTheCeilingLeavesButAlwaysSomeHeadroom(t *testing.T) {
	heap := heapState{live: 320 * mebibyte, overhead: 20 * mebibyte}
	if got := runtimeLimit(0, 50*mebibyte, heap); got != math.MaxInt64 {
		t.Errorf("without a ceiling, the limit is %d", got)
	}
	if got := runtimeLimit(500*mebibyte, 50*mebibyte, heap); got != 450*mebibyte {
		t.Errorf("with room, the limit is %d", got)
	}
	if got := runtimeLimit(100*mebibyte, 50*mebibyte, heap); got < 358*mebibyte || got > 375*mebibyte {
		t.Errorf("with more data than fits, the limit is %d", got)
	}
}

func TestTheLowerOfTheCgroupAndMaxmemorySetsTheCeiling(t *testing.T) {
	for _, test := range []struct {
		limit, maxMemory int64
		byMaxMemory      bool
		want             int64
	}{
		{0, 0, true, 0},
		{160e6, 0, true, 150e6},
		{160e6, 1e9, true, 150e6},
		{1600e6, 100e6, true, 155e6 - ceilingMargin},
		{0, 100e6, true, 155e6 - ceilingMargin},
		{1600e6, 100e6, false, 1500e6},
	} {
		c := container{limit: test.limit, maxMemory: test.maxMemory}
		if got := c.ceiling(test.byMaxMemory); got != test.want {
			t.Errorf("%+v: the ceiling is %d", test, got)
		}
	}
}
