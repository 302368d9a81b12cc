// Package etcd keeps the record of a replicated group in etcd: one that runs inside the nodes, or one outside them.
//
// Either way the store is an ordinary client, with a route to each of etcd's servers. The comment on the type
// embedded tells how the nodes found an etcd of their own and keep it in repair.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"

	"github.com/cairn/cairn/engine/cluster/mesh"
	"github.com/cairn/cairn/engine/config"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// Options is what a store needs to know of its node.
type Options struct {
	Settings *config.Config
	Mesh     *mesh.Mesh
	Logger   *slog.Logger
	// NodeID belongs to the data directory, so a wiped node has a new one.
	NodeID string
	// Dir is the folder for the embedded member's files. It is made when it is needed.
	Dir string
	// Self is this node's address as others reach it.
	Self config.Peer
	// Others returns further known nodes, besides those of cluster-peers. It may be nil.
	Others func() []config.Peer
}

// Store holds one record of opaque bytes. Its methods may be called concurrently.
type Store struct {
	keys   keys
	timing timing
	routes *routes
	// embedded is nil with an outside etcd.
	embedded *embedded

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

// keys is the prefix of a group's keys.
type keys string

func (k keys) record() string { return string(k) + "record" }

// forgotten is the prefix of a key for each node that must not vote again.
func (k keys) forgotten() string { return string(k) + "forgotten/" }

// Open returns at once. Founding, joining and repairs go on in the background.
func Open(options Options) (*Store, error) {
	group := &options.Settings.Cluster
	s := &Store{keys: keys("/cairn/" + group.Name + "/"), timing: timingFor(group.Timeout())}
	s.life, s.end = context.WithCancel(context.Background())
	s.routes = newRoutes(s.life, s.keys.record(), s.timing)
	open := s.embed
	if len(group.Etcd) > 0 {
		open = s.connectOutside
	}
	if err := open(options); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Get reads the record, linearizably. If there is none, it returns nil and 0.
// It waits for etcd until the context ends, but for some seconds at most, and then says what it was waiting for.
func (s *Store) Get(ctx context.Context) (value []byte, revision int64, err error) {
	ctx, cancel := s.bound(ctx)
	defer cancel()
	found, err := s.read(ctx)
	return found.value, found.revision, err
}

// Swap replaces the record if it still has the revision, which is 0 for none. After an error the outcome is unknown.
func (s *Store) Swap(ctx context.Context, revision int64, value []byte) (swapped bool, err error) {
	ctx, cancel := s.bound(ctx)
	defer cancel()
	// A write that goes to a dead server or leader is lost without a word, and must not be repeated.
	// A read can be, so one goes first: it waits out an election, and finds a route that works.
	found, err := s.read(ctx)
	if err != nil || found.revision != revision {
		return false, err
	}
	key := s.keys.record()
	unchanged := clientv3.Compare(clientv3.ModRevision(key), "=", revision)
	reply, err := found.through.Txn(ctx).If(unchanged).Then(clientv3.OpPut(key, string(value))).Commit()
	if err != nil {
		return false, fmt.Errorf("etcd has not confirmed a change of the record: %w", err)
	}
	return reply.Succeeded, nil
}

// Changed has a signal, in one slot, when Get may have news.
func (s *Store) Changed() <-chan struct{} { return s.routes.changed }

// Voters returns the node ids of the embedded etcd's voting members, as last known. It is nil for an outside etcd.
func (s *Store) Voters() []string {
	if s.embedded == nil {
		return nil
	}
	return s.embedded.card().Roster.voters()
}

// Forget takes a node out of the embedded etcd for good. If the node's vote cannot be spared yet,
// there is an error, and the node is taken out later, as soon as it can be.
func (s *Store) Forget(ctx context.Context, nodeID string) error {
	if s.embedded == nil {
		return nil
	}
	ctx, cancel := s.bound(ctx)
	defer cancel()
	found, err := s.read(ctx)
	if err != nil {
		return err
	}
	reply, err := found.through.Put(ctx, s.keys.forgotten()+nodeID, "")
	if err != nil {
		return fmt.Errorf("etcd has not confirmed the removal: %w", err)
	}
	for !s.embedded.card().Roster.lacks(nodeID, reply.Header.Revision) {
		if !sleep(ctx, retryPause) {
			return fmt.Errorf("node %s still votes in etcd, until a majority of the other voters is up", nodeID)
		}
	}
	return nil
}

// Close stops the store. An embedded member that leads hands that over first.
func (s *Store) Close() error {
	s.end()
	s.running.Wait()
	s.routes.running.Wait()
	return nil
}

// bound ends a request with the store, or when etcd has had time enough.
func (s *Store) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, s.timing.request)
	stop := context.AfterFunc(s.life, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

func (s *Store) read(ctx context.Context) (reading, error) {
	found, ok := s.routes.read(ctx)
	switch {
	case ok:
		return found, nil
	case s.life.Err() != nil:
		return reading{}, net.ErrClosed
	case s.embedded != nil:
		return reading{}, s.embedded.awaited()
	}
	return reading{}, fmt.Errorf("waiting for the etcd of cluster-etcd: %s", s.routes.troubles())
}
