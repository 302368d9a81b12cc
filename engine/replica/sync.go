package replica

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/rdb"
)

// syncFully replaces the data with the file that follows, which is at a position.
func (f *follower) syncFully(ctx context.Context, c *conn, at replication.Position) error {
	began := time.Now()
	f.logger.Info("a full sync begins; the old data stays until it is on the disk", "id", at.ID, "offset", at.Offset)
	file, err := openTransfer(c.in)
	if err != nil {
		return err
	}
	file.report = func(read int64) {
		f.Report(func(s *replication.LinkStatus) { s.SyncTotal, s.SyncRead = file.size, read })
	}
	loading, loaded := context.WithCancel(c.ctx)
	defer loaded()
	var storing atomic.Bool
	c.beat(loading, nil, func() []byte { return f.progressSign(storing.Load()) })

	staged, err := f.receive(file, &at)
	if err != nil {
		return cmp.Or[error](file.failure, dataError{fmt.Errorf("cannot load the primary's data: %w", err)})
	}
	defer staged.Close()
	keys, received := staged.Progress().Keys, time.Since(began)
	storing.Store(true)
	if err := f.install(ctx, staged, at); err != nil {
		return err
	}
	f.logger.Info("the full sync is complete", "keys", keys, "bytes", file.read,
		"received_in", received.Round(time.Millisecond), "took", time.Since(began).Round(time.Millisecond))
	return nil
}

// progressSign is the heartbeat of a full sync. Redis needs an empty line to keep the link, and counts
// the replica as good for it once the file is sent. So there is none while the disk does not take that file.
func (f *follower) progressSign(storing bool) []byte {
	if storing && (!f.Engine().Health().KeepsUp() || f.store.Probe() != nil) {
		return []byte(signOfLife)
	}
	return []byte("\n")
}

// receive loads the file, and completes its position.
func (f *follower) receive(file *transfer, at *replication.Position) (*engine.Engine, error) {
	var facts rdb.Facts
	staged, err := f.store.Stage(file, &facts)
	if err != nil {
		return nil, err
	}
	if _, err = io.Copy(io.Discard, file); err == nil {
		at.DB, err = selectedDB(&facts, staged.Config().Databases)
	}
	if err != nil {
		staged.Close()
		return nil, err
	}
	for _, omission := range facts.Omissions {
		f.logger.Warn("the full sync has something besides keys, which is left out", "what", omission)
	}
	return staged, nil
}

// selectedDB is for a primary that is itself a replica, and so cannot add a SELECT to the stream.
func selectedDB(facts *rdb.Facts, databases int) (int, error) {
	for _, aux := range facts.Aux {
		if aux.Name != "repl-stream-db" {
			continue
		}
		db, err := strconv.Atoi(aux.Value)
		if err != nil || db >= databases {
			return 0, fmt.Errorf("it selects database %s, but there are only %d: raise `databases`", aux.Value, databases)
		}
		return max(db, 0), nil
	}
	return 0, nil
}

// install keeps the staged data for as long as the disk does not take it, so that the primary need not send it again.
func (f *follower) install(ctx context.Context, staged *engine.Engine, at replication.Position) error {
	adopt := func(generation, seq uint64) error { return f.Adopt(staged, at, generation, seq) }
	defer f.Report(func(s *replication.LinkStatus) { s.Unstored = nil })
	for pause := firstPause; ; pause = min(2*pause, longestSyncPause) {
		err := f.store.Replace(ctx, staged, adopt)
		if err == nil || ctx.Err() != nil {
			return err
		}
		f.logger.Error("the full sync cannot be stored; trying again", "error", err)
		unstored := fmt.Errorf("the full sync cannot be stored: %w", err)
		f.Report(func(s *replication.LinkStatus) { s.Failure, s.Unstored = unstored.Error(), unstored })
		if !sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}
