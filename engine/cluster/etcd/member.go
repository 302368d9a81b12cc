package etcd

import (
	"context"
	"errors"
	"sync"

	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
)

// insideBuffer is the size of each direction of a connection within the process.
const insideBuffer = 16 << 10

// member is one run of an etcd server. It opens no port: other nodes reach it through the mesh.
type member struct {
	node   *embedded
	server *etcdserver.EtcdServer
	space  space
	// inside is where this node's own clients connect.
	inside *bufconn.Listener

	// health ends, with the cause, when etcd meets an error for which it would end the process.
	// From then on any call into the server may hang.
	health context.Context
	// life ends when the member is stopped or fails, and with it its connections and its steward.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

func startMember(node *embedded) (*member, error) {
	files := folder(node.Dir)
	m := &member{node: node, space: space{files: files, makesSnapshots: files.hasRoom()}}
	health, fail := context.WithCancelCause(context.Background())
	m.health = health
	m.life, m.end = context.WithCancel(health)
	context.AfterFunc(health, node.wake)
	if err := m.attempt(func() error { return m.start(fail) }); err != nil {
		m.end()
		return nil, err
	}
	return m, nil
}

// attempt gives up on the call if the member fails meanwhile.
func (m *member) attempt(call func() error) error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err := <-done:
		return err
	case <-m.health.Done():
		return context.Cause(m.health)
	}
}

func (m *member) start(fail func(error)) (err error) {
	config := serverConfig(m.node, newLogger(m.node.Logger, fail))
	config.SnapshotCount = m.space.snapshotCount()
	m.server, err = etcdserver.NewServer(config)
	if err != nil {
		return err
	}
	m.dialThroughMesh()
	m.server.Start()
	m.servePeers()
	m.serveClients()
	m.running.Go(func() { (&steward{member: m}).run(m.life) })
	return nil
}

func (m *member) serveClients() {
	m.inside = bufconn.Listen(insideBuffer)
	clients := v3rpc.Server(m.server, nil, surviveStop, grpc.WaitForHandlers(true))
	outside := m.node.Mesh.Listener(m.node.channel("client", m.node.NodeID))
	go clients.Serve(m.inside) //nolint:errcheck // it ends when the listener is closed
	go clients.Serve(outside)  //nolint:errcheck // likewise
	m.running.Go(func() {
		<-m.life.Done()
		outside.Close()
		clients.Stop()
	})
}

// surviveStop catches a request that reads the database just as a removed member closes it, which etcd does unasked.
func surviveStop(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (_ any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = status.Errorf(codes.Internal, "the member has stopped: %v", cause)
		}
	}()
	return handle(ctx, request)
}

func (m *member) leads() bool { return m.server.Leader() == m.server.MemberID() }

func (m *member) hasRemoved(id uint64) bool {
	err := m.attempt(func() error {
		if m.server.IsIDRemoved(id) {
			return membership.ErrIDRemoved
		}
		return nil
	})
	return errors.Is(err, membership.ErrIDRemoved)
}

func (m *member) hasStopped() bool {
	select {
	case <-m.server.StoppingNotify():
		return true
	default:
		return false
	}
}

func (m *member) needsRestart() bool { return !m.space.check(m.server.AppliedIndex()) }

func (m *member) roster() roster {
	current := roster{Index: m.server.AppliedIndex(), Revision: m.server.KV().Rev()}
	for _, described := range m.server.Cluster().Members() {
		current.Seats = append(current.Seats, seatOf(described))
	}
	return current
}

// handOver spares the others an election, if this member leads and another voter is up.
func (m *member) handOver() {
	if m.health.Err() != nil || !m.leads() {
		return
	}
	heard := m.node.directory.survey()
	for _, s := range m.node.card().Roster.Seats {
		if !s.Learner && types.ID(s.Member) != m.server.MemberID() && heard.absenceOf(s) == "" {
			ctx, cancel := context.WithTimeout(m.life, m.node.timing.election)
			defer cancel()
			_ = m.attempt(func() error { return m.server.MoveLeader(ctx, m.server.Lead(), s.Member) }) // or else there is an election
			return
		}
	}
}

func (m *member) stop() {
	m.end()
	_ = m.attempt(func() error { // a member that has failed stops as far as it can
		m.running.Wait()
		m.server.HardStop()
		return nil
	})
}
