package cluster

import (
	"context"
	"strconv"
	"time"
)

// groupName is what Sentinel clients ask for.
const groupName = "cairn"

// system is what differs between a group of Cairn and one of Redis with Sentinel.
type system interface {
	// install sets the machines' commands, and writes their configuration.
	install(machines []*machine) error
	// guide is the address at which a machine answers Sentinel's commands.
	guide(m *machine) string
	// whole returns the primary if all machines agree on it and have copies, and otherwise says what is amiss.
	whole(ctx context.Context, machines []*machine) (*machine, error)
	// switchover asks for a new primary.
	switchover(ctx context.Context, primary *machine) error
	// awaitVacancy waits for as long as a careful operator would, before starting a machine that has lost its disk.
	awaitVacancy(ctx context.Context, others []*machine)
	endsOnFullDisk(m *machine) bool
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
