package cluster

import "golang.org/x/sys/unix"

// leaseClock goes on while the machine is suspended, unlike the one behind package time.
const leaseClock = unix.CLOCK_BOOTTIME
