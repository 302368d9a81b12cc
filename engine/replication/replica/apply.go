package replica

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/memory"
)

// applier has the engine replay the feed of one connection, and keeps the log's marks and the node's own feed in step with it.
type applier struct {
	applied

	link   *Link
	runner *engine.FeedRunner
	id     string
	// The feed pauses while a snapshot is behind. waived lets one more round
	// through after each pause, so that a slow snapshot cannot starve it.
	waived bool
}

// applied is how far a feed has been applied.
type applied struct {
	offset int64
	// data is the last record that the data at offset needs, and seq the one that marks offset itself.
	data, seq uint64
	// asked counts the primary's requests for an acknowledgement.
	asked int
}

// step is what apply needs next.
type step uint8

const (
	applyAgain step = iota
	readMore
	// waitAWhile means that the disk, a snapshot or a pause takes no writes for now.
	waitAWhile
)

// apply runs one round of commands from the start of feed, and returns the size of
// those that it is done with; the next call must see the rest again. After an error
// the data is that of the last whole unit, and unless it is errUnlinked, the feed cannot be followed further.
func (a *applier) apply(feed []byte) (size int, next step, err error) {
	parsed, full := a.runner.Parse(feed)
	if parsed == 0 {
		return 0, readMore, nil
	}
	e := a.link.engine
	e.Lock()
	defer e.Unlock()
	if err := a.check(); err != nil {
		return 0, waitAWhile, err
	}
	// A group whose disks are all full must still be able to delete its way out.
	usesReserve := e.Journal.Refusal() != nil && a.link.route != nil && a.link.route.IsInSync()
	if a.mustWait(usesReserve) || !usesReserve && !a.hasLogRoom(parsed) {
		a.runner.Postpone()
		return 0, waitAWhile, nil
	}
	size, err = a.runner.Run()
	a.asked = a.runner.Asked
	if size > 0 {
		a.advance(feed[:size])
	}
	if a.runner.Spoiled {
		a.undo()
	}
	if full {
		return size, applyAgain, err
	}
	return size, readMore, err
}

func (a *applier) check() error {
	switch e := a.link.engine; {
	case a.runner.Client.IsEnding() || !a.link.isCurrent():
		return errUnlinked
	case !e.Journal.EndsInMark():
		return errors.New("the log has a write that is not the primary's")
	case e.Memory.Used() > memory.Capacity:
		return errOutgrown
	}
	return nil
}

func (a *applier) mustWait(usesReserve bool) bool {
	must, isSlowed := a.runner.MustWait(usesReserve)
	if must {
		return true
	}
	a.waived = isSlowed && !a.waived
	return a.waived
}

// hasLogRoom is for a primary's writes, which are never refused but tried again.
func (a *applier) hasLogRoom(bytes int) bool {
	e := a.link.engine
	err := e.Journal.Reserve(bytes, true)
	if err != nil && !errors.Is(err, aof.ErrNotYet) {
		a.link.shortage.Store(&shortage{err, e.Clock.Uptime()})
	}
	return err == nil
}

func (a *applier) advance(units []byte) {
	e := a.link.engine
	if last := e.Journal.Closed(); last != a.seq {
		a.data = last
	}
	a.offset += int64(len(units))
	a.link.mark(aof.Position{ID: a.id, Offset: a.offset, DB: a.runner.DB}, units)
	a.seq = e.Journal.Closed()
	a.link.node.Relay(units, a.runner.DB)
	a.runner.Client.CountInput(len(units))
}

// undo takes back what a failed unit has changed, by recovering the data from
// the disk. That is slow, but rare, and spares every other unit a copy of what it overwrites.
func (a *applier) undo() {
	e := a.link.engine
	if 2*e.Space().Bytes() > e.Memory.ResidentLimit() && hasDisk(e) {
		e.DropKeys()
		debug.FreeOSMemory()
	}
	other, err := e.RereadAll()
	if errors.Is(err, engine.ErrMemoryOnly) {
		e.Logger().Error("part of the transaction that failed stays applied, since this server has no disk to recover from")
		a.link.forgetPosition()
		return
	}
	if err != nil {
		e.Journal.Lose(fmt.Errorf("undoing a transaction of the primary's that failed: %w", err))
		return
	}
	defer other.Close()
	e.ReplaceData(other, false)
}

func hasDisk(e *engine.Engine) bool {
	file, err := e.NewScratch()
	if err == nil {
		_ = file.Close() // it is empty
	}
	return !errors.Is(err, engine.ErrMemoryOnly)
}
