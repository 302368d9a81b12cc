package recovery

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sort"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/persist/snapshot"
)

const (
	progressPeriod = time.Second
	// Each part has memory of its own, so there are only enough to even out the work.
	partsPerWorker = 2
	keysPerReport  = 4096
)

// errReached ends a replay at the record that was asked for.
var errReached = errors.New("reached the wanted record")

// restore fills the engine from a view, up to record last. It returns about how many bytes of log it replayed.
func (n *Node) restore(ctx context.Context, view *View, last uint64) (replayed int64, err error) {
	n.Time = n.Directory.Created
	if view.Snapshot != nil {
		if err := n.loadSnapshot(ctx, view.Snapshot); err != nil {
			return 0, err
		}
		n.Seq = view.Snapshot.Seq
		n.Time = view.Snapshot.Time
		if at := view.Snapshot.Position; at != nil {
			n.Engine.LoadPosition(*at, n.Seq)
		}
	}
	replayed, err = n.replay(ctx, view.Log, last)
	_, broken := errors.AsType[*aof.BreakError](err)
	switch _, damaged := errors.AsType[*aof.Damage](err); {
	case errors.Is(err, errReached), (damaged || broken) && n.Seq == last:
		return replayed, nil
	case err != nil:
		return 0, view.withSkipped(err)
	}
	n.End = view.Log.End()
	n.Seq = n.End.Seq
	n.lastedUntil(n.End.Time)
	return replayed, view.CheckEnd()
}

// lastedUntil notes that the data was still the same at a later time, unless that is yet to come.
// Frames keep the time that a wrong clock had reached, so the last record's own is then the better one.
func (n *Node) lastedUntil(later time.Time) {
	if later.After(n.Time) && !later.After(n.options.Clock().Add(ClockSlack)) {
		n.Time = later
	}
}

func (n *Node) loadSnapshot(ctx context.Context, r *snapshot.Reader) error {
	if have := n.options.Config.Databases; len(r.Keys) > have {
		return fmt.Errorf("%w: %s has keys in database %d, but there are only %d", ErrFewDatabases, r.Path, len(r.Keys)-1, have)
	}
	if err := n.loadLibraries(r.Descriptor); err != nil {
		return err
	}
	var loaded atomic.Int64
	defer n.showProgress("loading the snapshot", "keys", &loaded, "of", r.KeyCount(), "path", r.Path)()

	loader := n.Engine.Loader(r.Keys)
	workers := runtime.GOMAXPROCS(0)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, part := range loader.Parts(workers * partsPerWorker) {
		group.Go(func() error { return n.loadPart(ctx, r, part, &loaded) })
	}
	err := group.Wait()
	loader.Finish()
	if err == nil && loaded.Load() != r.KeyCount() {
		err = fmt.Errorf("%s holds %d keys instead of %d", r.Path, loaded.Load(), r.KeyCount())
	}
	return err
}

func (n *Node) loadLibraries(d *snapshot.Descriptor) error {
	for _, source := range d.Libraries {
		if err := n.Engine.LoadLibrary(source); err != nil {
			return fmt.Errorf("%s: a function library: %w", d.Path, err)
		}
	}
	return nil
}

func (n *Node) loadPart(ctx context.Context, r *snapshot.Reader, part *keyspace.Part, loaded *atomic.Int64) error {
	decoder := codec.NewDecoder(&n.options.Config.Limits).Exact()
	var count int64
	var v value.Value
	defer func() { loaded.Add(count % keysPerReport) }()
	return r.Scan(snapshot.Range{DB: part.DB, From: part.From, To: part.To}, func(e *snapshot.Entry) (err error) {
		if v, err = e.Decode(decoder); err == nil {
			err = part.Add(e.Key, e.Deadline, &v)
		}
		if err != nil {
			return fmt.Errorf("%s, key %.100q: %w", r.Path, e.Key, err)
		}
		count++
		if count%keysPerReport == 0 {
			loaded.Add(keysPerReport)
			return ctx.Err()
		}
		return nil
	})
}

func (n *Node) replay(ctx context.Context, log *aof.Reader, last uint64) (size int64, err error) {
	var records atomic.Int64
	first := n.Seq
	defer n.showProgress("replaying the log", "records", &records, "after", first)()
	err = log.Replay(func(commands []aof.Command) error {
		wanted := commands[:sort.Search(len(commands), func(i int) bool { return commands[i].Seq > last })]
		if len(wanted) > 0 {
			if err := n.Engine.Replay(spec.FromOwnLog, wanted); err != nil {
				return n.explainReplay(err)
			}
			end := &wanted[len(wanted)-1]
			n.Seq, n.Time = end.Seq, time.UnixMilli(end.Clock)
			records.Store(int64(n.Seq - first))
			size += int64(len(wanted)) * encodedSize(end) // one sample for each batch is enough to schedule by
		}
		if len(wanted) < len(commands) {
			n.lastedUntil(time.UnixMilli(commands[len(wanted)].Clock))
			return errReached
		}
		return ctx.Err()
	})
	return size, err
}

func (n *Node) explainReplay(err error) error {
	if had, has := n.Directory.Databases, n.options.Config.Databases; has < had {
		err = fmt.Errorf("%w (%w, perhaps: there were %d, and now are %d)", err, ErrFewDatabases, had, has)
	}
	return fmt.Errorf("replaying %s: %w", n.Directory.LogPath(), err)
}

func encodedSize(c *aof.Command) int64 {
	size := 1 + len(c.Args)
	for _, arg := range c.Args {
		size += len(arg)
	}
	return int64(size)
}

// showProgress logs a counter now and then, until the returned function is called.
func (n *Node) showProgress(message, unit string, counter *atomic.Int64, details ...any) (stop func()) {
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(progressPeriod); ; {
			select {
			case <-ticks:
				n.options.Logger.Info(message, append([]any{unit, counter.Load()}, details...)...)
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}
