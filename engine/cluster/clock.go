package cluster

import (
	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/engine/cluster/protocol"
)

func now() protocol.Instant {
	var t unix.Timespec
	if err := unix.ClockGettime(leaseClock, &t); err != nil {
		panic(err) // every kernel that Go runs on has this clock
	}
	return protocol.Instant(t.Nano())
}
