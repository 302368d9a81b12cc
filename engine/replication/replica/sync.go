package replica

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/rdb"
)

// syncFully replaces the data with the file that follows, which is at a position.
func (f *follower) syncFully(ctx context.Context, c *connection, at aof.Position) error {
	began := time.Now()
	f.logger.Info("a full sync begins", "id", at.ID, "offset", at.Offset)
	file, err := openTransfer(c.in)
	if err != nil {
		return err
	}
	file.report = func(read int64) {
		f.report(func(s *LinkStatus) { s.SyncTotal, s.SyncRead = file.size, read })
	}
	loading, loaded := context.WithCancel(c.ctx)
	defer loaded()
	var storing atomic.Bool
	c.beat(loading, nil, func() []byte { return f.progressSign(storing.Load()) })

	in := f.newIntake(file)
	defer in.close()
	if err := in.receive(&at); err != nil {
		return cmp.Or[error](file.failure, dataError{fmt.Errorf("cannot load the primary's data: %w", err)})
	}
	keys := in.staged.Progress().Keys
	received := time.Since(began)
	storing.Store(true)
	if err := in.install(ctx, at); err != nil {
		return err
	}
	f.logger.Info("the full sync is complete", "keys", keys, "bytes", file.read,
		"received_in", received.Round(time.Millisecond), "took", time.Since(began).Round(time.Millisecond))
	return nil
}

// progressSign is the heartbeat of a full sync. Redis needs an empty line to keep the link, and counts
// the replica as good for it once the file is sent. So there is none while the disk does not take that file.
func (f *follower) progressSign(storing bool) []byte {
	if storing && (!f.engine.Health().KeepsUp() || f.store.Probe() != nil) {
		return []byte(signOfLife)
	}
	return []byte("\n")
}

// receive loads the file, and completes its position.
func (in *intake) receive(at *aof.Position) (err error) {
	var facts rdb.Facts
	if err := in.store.Load(in.staged, in, &facts); err != nil {
		return err
	}
	// This also counts the last keys, and makes room if they need it.
	if _, err := io.Copy(io.Discard, in); err != nil {
		return err
	}
	for _, omission := range facts.Omissions {
		in.logger.Warn("the full sync has something besides keys, which is left out", "what", omission)
	}
	at.DB, err = selectedDB(&facts, in.staged.Config().Databases)
	return err
}

// selectedDB is for a primary that is itself a replica, and so cannot add a SELECT to the feed.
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

// install keeps the staged data for as long as the disk does not take it, so that the primary
// need not send it again. It does not if the old data has left for it: nothing would be served meanwhile.
func (in *intake) install(ctx context.Context, at aof.Position) error {
	adopt := func(generation, seq uint64) error { return in.adopt(in.staged, at, generation, seq) }
	if in.claim != nil {
		return unstored(in.claim.Replace(ctx, in.staged, adopt))
	}
	defer in.report(func(s *LinkStatus) { s.Unstored = nil })
	for pause := firstPause; ; pause = min(2*pause, longestSyncPause) {
		claim := in.store.Claim()
		err := unstored(claim.Replace(ctx, in.staged, adopt))
		claim.Release()
		if err == nil || ctx.Err() != nil {
			return err
		}
		in.logger.Error("the full sync cannot be stored; trying again", "error", err)
		in.report(func(s *LinkStatus) { s.Failure, s.Unstored = err.Error(), err })
		if !sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

func unstored(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the full sync cannot be stored: %w", err)
}
