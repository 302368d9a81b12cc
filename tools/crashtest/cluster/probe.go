package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/tools/crashtest/register"
	"github.com/cairn/cairn/tools/process"
)

// probe is the round's own register. Writing to it shows who the primary is, and reading it shows up a deposed one.
//
// The crowd seldom catches a stale read. Its keys have writes waiting at a deposed primary, behind which reads
// wait too, and a command that was sent before the failover may rightly get an old value. So two connections
// stay behind at the former primary, and read a key that the crowd leaves alone. One reads all the time, to catch
// a lease that lasts too long. The other waits until the successor has written, to catch a node that wakes from a freeze.
type probe struct {
	window *window
	// succeeded is closed when another machine than the former primary has acknowledged a write.
	succeeded chan struct{}
}

func (r *round) stayBehind(ctx context.Context) {
	r.probe.succeeded = make(chan struct{})
	atOnce := make(chan struct{})
	close(atOnce)
	for _, begin := range []chan struct{}{atOnce, r.probe.succeeded} {
		server, err := dialPrimary(ctx, r.former, process.Patience)
		if err != nil {
			return // it has been deposed already
		}
		r.crowd.clients.Go(func() {
			defer server.close()
			select {
			case <-begin:
			case <-ctx.Done():
			}
			for ctx.Err() == nil && r.crowd.access(server, r.probe.window, register.Read) != unknown {
				sleep(ctx, pollInterval)
			}
		})
	}
}

// writeAt has one of these machines acknowledge a write, if any is named as the primary.
func (r *round) writeAt(ctx context.Context, among []*machine) error {
	err := errors.New("none is named as the primary")
	for _, m := range among {
		if slices.ContainsFunc(r.group.machines, func(guide *machine) bool { return r.crowd.named[guide.index].Load() == m }) {
			if err = r.write(ctx, m); err == nil {
				return nil
			}
		}
	}
	return err
}

func (r *round) write(ctx context.Context, m *machine) error {
	server, err := dialPrimary(ctx, m, r.NodeTimeout)
	if err != nil {
		return err
	}
	defer server.close()
	server.Timeout = 4 * r.NodeTimeout
	if result := r.crowd.access(server, r.probe.window, register.Access{Command: "INCRBY", Argument: 1}); result != acknowledged {
		return fmt.Errorf("the outcome of a write at %s is: %s", m.name, result)
	}
	r.notePrimary(m)
	return nil
}

// notePrimary counts a change of the machine that acknowledges writes. A restart of the primary is none.
func (r *round) notePrimary(m *machine) {
	if m == r.primary {
		return
	}
	r.diary.note(m.name + " acknowledges writes")
	r.primary = m
	if r.tally.Failovers+r.tally.Switchovers == 0 {
		close(r.probe.succeeded)
	}
	if r.switching {
		r.tally.Switchovers++
	} else {
		r.tally.Failovers++
	}
	r.switching = false
}
