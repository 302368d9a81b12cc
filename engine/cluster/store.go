package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/cairn/cairn/engine/cluster/mesh"
	"github.com/cairn/cairn/engine/cluster/protocol"
	"github.com/cairn/cairn/engine/config"
)

// Store keeps the group's record. Package etcd has the one that is used, and says what the methods do.
type Store interface {
	Get(ctx context.Context) (value []byte, revision int64, err error)
	Swap(ctx context.Context, revision int64, value []byte) (swapped bool, err error)
	Changed() <-chan struct{}
	Voters() []string
	Forget(ctx context.Context, nodeID string) error
	Close() error
}

// StoreOptions are those of package etcd, which a program without groups should not have to link.
type StoreOptions struct {
	Settings *config.Config
	Mesh     *mesh.Mesh
	Logger   *slog.Logger
	NodeID   string
	Dir      string
	Self     config.Peer
	Others   func() []config.Peer
}

// OpenStore returns at once.
type OpenStore func(StoreOptions) (Store, error)

// errStoreBehind means that etcd has been put back, emptied or used for another group.
var errStoreBehind = errors.New("etcd has lost the group's record, or has an older one: `cairn cluster promote` on the primary writes it anew")

// storeFindings is how etcd has answered.
type storeFindings struct {
	answeredAt protocol.Instant
	err        error
	voters     []string
}

func (s *storeFindings) isUp(at protocol.Instant, timeout time.Duration) bool {
	return s.answeredAt != 0 && at-s.answeredAt < timeout && !errors.Is(s.err, errStoreBehind)
}

// useStore reads the record when it changes and twice in a timeout, and makes the swaps that are proposed.
func (m *Member) useStore() {
	store := m.openStore()
	if store == nil {
		return
	}
	defer func() {
		if err := store.Close(); err != nil {
			m.logger.Warn("etcd does not close", "error", err)
		}
	}()
	var (
		lookedAt protocol.Instant
		tried    *protocol.Record
	)
	// A request that was sent to a dead leader of etcd's is never answered, so a short wait and another try is quicker.
	brief := max(m.settings.Timeout/4, 250*time.Millisecond)
	for limit := brief; m.life.Err() == nil; {
		d := m.decided.Load()
		pause := m.settings.Timeout / 2
		if d.Swap != nil {
			pause = m.settings.Beat() / stepsPerBeat
		}
		if now()-lookedAt >= pause || d.Swap != nil && (tried == nil || d.Swap.Version != tried.Version) {
			began := now()
			m.noteStore(store, m.visit(store, limit))
			// An etcd that is steadily slow gets more time.
			limit = min(max(brief, (now()-began)*3/2), 4*brief)
			lookedAt = now()
			tried = d.Swap
		}
		select {
		case <-d.superseded:
		case <-store.Changed():
			lookedAt = 0
		case <-m.life.Done():
		}
	}
}

// openStore waits until the node knows its address. It returns nil if the node stops.
func (m *Member) openStore() Store {
	for d := range m.decisions(m.life) {
		self := d.Report.From
		if self.Host == "" {
			continue
		}
		store, err := m.options.OpenStore(StoreOptions{
			Settings: m.engine.Config(), Mesh: m.mesh, Logger: m.logger, NodeID: string(self.ID), Dir: m.options.EtcdDir, Self: self.Peer, Others: m.others,
		})
		if err != nil {
			m.refuse(err)
			return nil
		}
		return store
	}
	return nil
}

func (m *Member) noteStore(store Store, err error) {
	voters := store.Voters()
	m.note(func(f *findings) {
		if errors.Is(err, errStoreBehind) && !errors.Is(f.store.err, errStoreBehind) {
			m.logger.Error("the group cannot change", "error", err)
		}
		f.store.err = err
		f.store.voters = voters
		if err == nil {
			f.store.answeredAt = now()
		}
	})
}

// visit reads the record, and swaps it if the latest decision still proposes that.
func (m *Member) visit(store Store, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(m.life, limit)
	defer cancel()
	known := m.decided.Load().Record
	stored, revision, err := read(ctx, store)
	if err != nil {
		return err
	}
	m.observe(stored)
	d := m.decided.Load()
	isBehind := known != nil && (stored == nil || stored.Group != known.Group || stored.Version < known.Version)
	switch {
	case isBehind && !d.Overwrites:
		return errStoreBehind
	case d.Swap == nil || !d.Overwrites && d.Swap.Version != versionOf(stored)+1:
		return m.forgetRemoved(ctx, store, stored)
	}
	value, err := json.Marshal(d.Swap)
	if err != nil {
		return err
	}
	swapped, err := store.Swap(ctx, revision, value)
	if swapped {
		m.observe(d.Swap)
	}
	return err
}

func (m *Member) observe(record *protocol.Record) {
	m.tell(func(machine *protocol.Machine) { machine.Observe(record, now()) })
}

func read(ctx context.Context, store Store) (record *protocol.Record, revision int64, err error) {
	value, revision, err := store.Get(ctx)
	if err != nil || value == nil {
		return nil, revision, err
	}
	if err := json.Unmarshal(value, &record); err != nil {
		return nil, 0, fmt.Errorf("what etcd has under the group's name is no record: %w", err)
	}
	return record, revision, nil
}

func versionOf(record *protocol.Record) uint64 {
	if record == nil {
		return 0
	}
	return record.Version
}

// forgetRemoved is the primary's part in taking removed members out of the embedded etcd.
func (m *Member) forgetRemoved(ctx context.Context, store Store, record *protocol.Record) error {
	if record == nil || record.Primary != m.options.ID {
		return nil
	}
	for _, voter := range store.Voters() {
		if slices.Contains(record.Removed, protocol.ID(voter)) {
			if err := store.Forget(ctx, voter); err != nil {
				m.logger.Debug("a removed member still votes in etcd", "id", voter, "error", err)
			}
		}
	}
	return nil
}
