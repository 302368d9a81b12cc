package persist

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/journal"
	"github.com/cairn/cairn/engine/stats"
)

// VolatileOptions is what a Volatile works with.
type VolatileOptions struct {
	// Directory is not on the disk.
	Directory *Directory
	Engine    *engine.Engine
	Logger    *slog.Logger
	Clock     func() time.Time
	// Seq is the engine's last record.
	Seq uint64
	// Establish makes the directory, with a log that follows record after. It gives that log to
	// attach before it takes the first snapshot, and nil if it then fails.
	Establish func(ctx context.Context, after uint64, attach func(journal.Log)) (*Snapshots, error)
}

// Volatile stands in for the log and the snapshots of a server that writes no file until it is told to.
// A save writes an RDB file and nothing else, as in Redis. Once it has turned durable, it only passes calls on.
type Volatile struct {
	VolatileOptions
	log     volatileLog
	durable atomic.Pointer[Snapshots]

	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
	// working is held by a save, by the turn, and by whoever needs the server to stay as it is.
	working sync.Mutex
	dumps   *dumper

	mu             sync.Mutex
	saves, turners []func(error) // who waits for the next save, and for the turn
	saving         int
	turned         chan struct{} // nil unless a turn has been asked for; closed when it ends
	status         status
}

// NewVolatile takes the RDB file in the directory, if there is one, for the one that the engine has loaded.
func NewVolatile(o VolatileOptions) *Volatile {
	v := &Volatile{VolatileOptions: o}
	v.ctx, v.stop = context.WithCancel(context.Background())
	v.log.last.Store(o.Seq)
	v.log.forgotten.Store(o.Seq)
	v.dumps = newLoneDumper(o.Directory, o.Engine.Config().DBFilename)
	v.status.took = -1
	v.status.saveStatus = saveStatus{lastSave: o.Clock(), saveTook: -1}
	return v
}

// Close abandons a save or a turn that is running.
func (v *Volatile) Close() {
	v.mu.Lock()
	v.stop()
	v.mu.Unlock()
	v.background.Wait()
}

// PinSnapshots returns the snapshots, or nil while there are none. That does not change until release is called.
func (v *Volatile) PinSnapshots() (s *Snapshots, release func()) {
	v.awaitTurn()
	v.working.Lock()
	s = v.durable.Load()
	if s == nil {
		return nil, v.working.Unlock
	}
	v.working.Unlock()
	return s, func() {}
}

// Log is the log for the engine.
func (v *Volatile) Log() journal.Log { return turningLog{&v.log, v} }

// turningLog lets a wait for the disk outlast the turn.
type turningLog struct {
	*volatileLog
	owner *Volatile
}

func (l turningLog) Sync(seq uint64) error {
	l.owner.awaitTurn()
	return l.unlessGivenUp(l.log().Sync(seq))
}

func (v *Volatile) awaitTurn() {
	v.mu.Lock()
	turned := v.turned
	v.mu.Unlock()
	if turned != nil {
		<-turned
	}
}

// TurnDurable implements engine.Snapshots.
func (v *Volatile) TurnDurable(done func(error)) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.durable.Load() != nil || v.ctx.Err() != nil {
		return false
	}
	v.turners = append(v.turners, done)
	if v.turned == nil {
		v.turned = make(chan struct{})
		v.background.Go(v.turn)
	}
	return true
}

func (v *Volatile) turn() {
	v.working.Lock()
	s, err := v.Establish(v.ctx, v.log.keep(), v.log.passTo)
	if err == nil {
		v.log.passTo(s.PacedLog())
		v.log.durable.Store(true)
		v.Logger.Info("the server is durable from now on", "dir", v.Directory.Path)
	} else {
		v.log.passTo(nil)
		v.Logger.Error("the server cannot become durable, and stays memory-only", "error", err)
	}
	v.mu.Lock()
	v.durable.Store(s)
	turners := v.turners
	close(v.turned)
	v.turners = nil
	v.turned = nil
	if err != nil {
		v.status.failures++
	}
	v.mu.Unlock()
	v.working.Unlock()
	answerAll(turners, err)
}

func answerAll(waiting []func(error), err error) {
	for _, done := range waiting {
		request{done: done}.answer(err)
	}
}

// Request implements engine.Snapshots.
func (v *Volatile) Request(done func(error)) {
	if s := v.durable.Load(); s != nil {
		s.Request(done)
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.ctx.Err() != nil {
		go request{done: done}.answer(ErrStopped)
		return
	}
	v.saves = append(v.saves, done)
	if len(v.saves) == 1 {
		v.saving++
		v.background.Go(v.serveSaves)
	}
}

func (v *Volatile) serveSaves() {
	s, release := v.PinSnapshots()
	var waiting []func(error)
	v.change(func() { waiting, v.saves = v.saves, nil })
	save := v.Save
	if s != nil {
		save = s.Take
	}
	err := save()
	release()
	v.change(func() { v.saving-- })
	answerAll(waiting, err)
}

// Save writes the RDB file. It is called during a Hold.
func (v *Volatile) Save() error {
	v.change(func() { v.status.started = v.Clock() })
	dump, err := v.dumps.writeAlone(v.Engine, v.Clock, v.ctx.Err)
	if err != nil {
		v.Logger.Error("the RDB file was not saved", "error", err)
	}
	v.change(func() {
		v.status.dump = cmp.Or(dump, v.status.dump)
		v.status.recordSave(v.Clock(), len(v.saves) > 0, err)
		v.status.started = time.Time{}
	})
	return err
}

// SavedDump returns the RDB file that a save has written, if that is still there.
func (v *Volatile) SavedDump() (dump *Dump) {
	v.change(func() { dump = v.status.dump })
	if dump != nil {
		dump, _ = v.Directory.OwnDump(&DumpRecord{Own: []Dump{*dump}}, dump.Name) // Any other file is not the one.
	}
	return dump
}

// HasSavedAll reports whether the RDB file has every write.
func (v *Volatile) HasSavedAll() bool {
	dump := v.SavedDump()
	return dump != nil && dump.Seq == v.log.last.Load()
}

func (v *Volatile) change(edit func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	edit()
}

// Rewrite implements engine.Snapshots. Without a log, the RDB file is all that there is to write.
func (v *Volatile) Rewrite() {
	if s := v.durable.Load(); s != nil {
		s.Rewrite()
	} else {
		v.Request(nil)
	}
}

// Erase implements engine.Snapshots.
func (v *Volatile) Erase(done func(error)) {
	go func() {
		s, release := v.PinSnapshots()
		defer release()
		switch {
		case s != nil:
			s.Erase(done)
		case len(v.dumps.record.Own) == 0:
			done(nil)
		default:
			done(v.Save())
		}
	}()
}

// InProgress implements engine.Snapshots.
func (v *Volatile) InProgress() (running bool) {
	v.change(func() { running = v.saving > 0 || v.turned != nil })
	s := v.durable.Load()
	return running || s != nil && s.InProgress()
}

// LastSave implements engine.Snapshots.
func (v *Volatile) LastSave() (at int64) {
	if s := v.durable.Load(); s != nil {
		return s.LastSave()
	}
	v.change(func() { at = v.status.lastSave.Unix() })
	return at
}

// Info implements engine.Snapshots.
func (v *Volatile) Info() []stats.Field {
	if s := v.durable.Load(); s != nil {
		return s.Info()
	}
	var st status
	v.change(func() { st = v.status })
	return append(st.jobFields(v.Clock(), v.InProgress()), outcome("aof_last_write_status", true), flag("memory_only", true))
}
