package etcd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cairn/cairn/aof/disk"
)

// keeper owns the node's identity and its member's files, and starts and stops the member.
type keeper struct {
	*embedded
	// failure is why the member cannot run again in this process, unless as a new one.
	failure error
	// complaint is the last that was logged.
	complaint string
}

var errListening = errors.New("waiting a moment for the nodes of an existing group to call, before founding one alone")

func (k *keeper) run(ctx context.Context) {
	defer k.stopMember()
	for {
		err := k.step()
		k.obstacle.Store(&err)
		if !doze(ctx, k.timing.beat, k.wakeKeeper) {
			return
		}
	}
}

func (k *keeper) step() error {
	if k.card().Established {
		return k.complain(k.keepMember())
	}
	next, err := nextIdentity(k.card(), k.peers, k.directory.survey())
	if err != nil {
		return err
	}
	// A wiped node that lists only itself has nobody to ask, but if its group has grown, the others are calling it.
	if len(k.peers) == 1 && hasMember(next.Founding.Voters, next.Member) && time.Since(k.opened) < 2*k.timing.beat {
		return errListening
	}
	return k.complain(k.become(next))
}

// complain logs a trouble of this node's own, once.
func (k *keeper) complain(err error) error {
	if err == nil {
		k.complaint = ""
	} else if err.Error() != k.complaint {
		k.complaint = err.Error()
		k.Logger.Warn("this node takes no part in etcd's votes", "error", err)
	}
	return err
}

func (k *keeper) become(next identity) error {
	if err := next.save(k.Dir); err != nil {
		return err
	}
	if next.Established && !k.card().Established {
		k.Logger.Info("this node belongs to the group's etcd", "token", fmt.Sprintf("%x", next.Founding.Token))
	}
	k.amend(func(own *card) { own.identity = next })
	return nil
}

func (k *keeper) keepMember() error {
	own := k.card()
	files := folder(k.Dir)
	switch running := k.member.Load(); {
	case k.isRemoved(own):
		return k.retire("etcd has removed this node's member")
	case k.failure != nil:
		return k.failure
	case running != nil:
		k.tend(running)
		return k.failure
	case own.Used && files.lacksLog():
		return k.retire("the files of this node's etcd member are gone, so it gives up its seat")
	case own.Used:
		return k.startMember()
	case hasMember(own.Founding.Voters, own.Member) || hasMember(own.Roster.Seats, own.Member):
		return k.takeSeat(own.identity)
	}
	willing := files.hasRoom()
	k.amend(func(own *card) { own.Willing = willing })
	return nil
}

func (k *keeper) isRemoved(own *card) bool {
	return slices.ContainsFunc(k.directory.survey().cards(), func(shown *card) bool { return shown.Removed == own.Member })
}

// retire gives up the member id and its files. The node goes on as a client, and may be given a new seat.
func (k *keeper) retire(why string) error {
	k.stopMember()
	// The files go first, which makes room for the identity. After a crash in between, their absence leads here again.
	if err := folder(k.Dir).clear(); err != nil {
		return err
	}
	if err := k.become(k.card().renewed()); err != nil {
		return err
	}
	k.failure = nil
	k.Logger.Info(why)
	return nil
}

func (k *keeper) takeSeat(id identity) error {
	if err := folder(k.Dir).seed(id); err != nil {
		return err
	}
	id.Used = true
	if err := k.become(id); err != nil {
		return err
	}
	k.amend(func(own *card) { own.Willing = false })
	return k.startMember()
}

func (k *keeper) startMember() error {
	if err := folder(k.Dir).prepare(); err != nil {
		return fmt.Errorf("cannot reserve disk space for etcd: %w", err)
	}
	started, err := startMember(k.embedded)
	if disk.IsFull(err) && !errors.Is(err, errFatal) {
		return err
	}
	if err != nil {
		k.fail(err)
		return k.failure
	}
	k.member.Store(started)
	k.amend(func(own *card) { own.Serving = true })
	return nil
}

// tend stops a member that cannot go on as it is. Unless it has failed, the next step starts it again.
func (k *keeper) tend(running *member) {
	if err := context.Cause(running.health); err != nil {
		k.stopMember()
		k.fail(err)
	} else if running.hasStopped() || running.needsRestart() {
		k.stopMember()
	}
}

func (k *keeper) fail(err error) {
	k.failure = fmt.Errorf("this node's etcd member has failed (%w); see to the disk and restart the node, "+
		"and if it fails again while the other nodes are well, remove %s first", err, folder(k.Dir).member())
}

func (k *keeper) stopMember() {
	if running := k.member.Load(); running != nil {
		running.handOver()
		k.member.Store(nil)
		k.amend(func(own *card) { own.Serving = false })
		running.stop()
	}
}
