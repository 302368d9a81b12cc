//go:build !linux

package cluster

import "golang.org/x/sys/unix"

// leaseClock goes on while a Mac sleeps, unlike the one behind package time.
const leaseClock = unix.CLOCK_MONOTONIC_RAW
