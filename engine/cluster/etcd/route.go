package etcd

import (
	"context"
	"errors"
	"net"
	"sync/atomic"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

// server is one of etcd's servers, and how to reach it.
type server struct {
	// name tells it from the others, and may be logged.
	name string
	// dial returns a connection that is already as secure as it will be.
	dial func(context.Context) (net.Conn, error)
	// config has what the client needs besides.
	config clientv3.Config
}

// connect waits for the server only if there is a password to show.
func (s server) connect(ctx context.Context, times timing) (*clientv3.Client, error) {
	config := s.config
	config.Context = ctx
	config.Logger = zap.NewNop()
	if config.Endpoints == nil {
		config.Endpoints = []string{"http://" + s.name}
	}
	config.DialOptions = []grpc.DialOption{
		grpc.WithNoProxy(),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return s.dial(ctx) }),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: retryPause, Multiplier: 2, MaxDelay: times.beat},
			MinConnectTimeout: times.request,
		}),
	}
	return clientv3.New(config)
}

// route is a client of one server.
type route struct {
	end context.CancelFunc
	// client is nil until the route has logged in.
	client atomic.Pointer[clientv3.Client]
	// trouble is what went wrong last. The client keeps that to itself while it retries.
	trouble atomic.Pointer[error]
}

var errSilent = errors.New("it does not answer, or has no quorum")

func (r *route) note(err error) {
	if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		r.trouble.Store(&err)
	}
}

func (r *route) lastTrouble() error {
	if noted := r.trouble.Load(); noted != nil && *noted != nil {
		return *noted
	}
	return errSilent
}

// connect tries until it has a client, or returns nil when the context ends.
func (r *route) connect(ctx context.Context, to server, times timing) *clientv3.Client {
	dial := to.dial
	to.dial = func(ctx context.Context) (net.Conn, error) {
		conn, err := dial(ctx)
		if err != nil || r.client.Load() != nil {
			r.note(err)
		}
		return conn, err
	}
	for {
		client, err := to.connect(ctx, times)
		if err == nil {
			r.client.Store(client)
			return client
		}
		r.note(err)
		if !sleep(ctx, times.answer) {
			return nil
		}
	}
}

// reading is the record, and the client through which it came.
type reading struct {
	value    []byte
	revision int64
	through  *clientv3.Client
}

// read tries once.
func (r *route) read(ctx context.Context, key string) (found reading, ok bool) {
	found.through = r.client.Load()
	if found.through == nil {
		return found, false
	}
	reply, err := found.through.Get(ctx, key)
	r.note(err)
	if err == nil && len(reply.Kvs) > 0 {
		found.value = reply.Kvs[0].Value
		found.revision = reply.Kvs[0].ModRevision
	}
	return found, err == nil
}
