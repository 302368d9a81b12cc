package etcd

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"reflect"
	"time"

	"go.etcd.io/etcd/server/v3/etcdserver/api/etcdhttp"
	"go.etcd.io/etcd/server/v3/etcdserver/api/rafthttp"
)

// dialThroughMesh makes the server reach other members through the mesh.
//
// etcd has no hook for its dialling. It would need certificates in files, check host names, and fix the members'
// addresses in its log. But it speaks HTTP through three ordinary transports, and net/http lets a scheme be handed to
// another transport at any time. Only finding the three takes private fields, so every test fails if a release moves them.
func (m *member) dialThroughMesh() {
	through := meshTransport{&http.Transport{DialContext: m.dialPeer}}
	context.AfterFunc(m.life, through.CloseIdleConnections)
	server := reflect.ValueOf(m.server)
	for _, path := range [][]string{{"peerRt"}, {"r", "transport", "streamRt"}, {"r", "transport", "pipelineRt"}} {
		transportAt(server, path).RegisterProtocol("http", through)
	}
}

func transportAt(value reflect.Value, fields []string) *http.Transport {
	for _, name := range fields {
		for value.Kind() != reflect.Struct {
			value = value.Elem()
		}
		value = value.FieldByName(name)
	}
	if value.Elem().Type() != reflect.TypeFor[*http.Transport]() {
		panic("etcd no longer keeps an HTTP transport in " + fields[len(fields)-1])
	}
	return (*http.Transport)(value.Elem().UnsafePointer())
}

// meshTransport sends a request to the node whose id is the user of its URL.
type meshTransport struct{ *http.Transport }

func (t meshTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Host = request.URL.User.Username()
	return t.Transport.RoundTrip(request)
}

func (m *member) dialPeer(ctx context.Context, _, address string) (net.Conn, error) {
	node, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if m.life.Err() != nil {
		return nil, net.ErrClosed
	}
	conn, err := m.node.directory.dial(ctx, node, m.node.channel("raft", node))
	if err != nil {
		return nil, err
	}
	return impatientReader{tie(m.life, conn)}, nil
}

func (m *member) servePeers() {
	listener := m.node.Mesh.Listener(m.node.channel("raft", m.node.NodeID))
	peers := &http.Server{
		Handler:     etcdhttp.NewPeerHandler(m.server.Logger(), m.server),
		IdleTimeout: time.Minute,
		ErrorLog:    slog.NewLogLogger(m.node.Logger.Handler(), slog.LevelDebug),
	}
	go peers.Serve(impatientListener{listener}) //nolint:errcheck // it ends when the listener is closed
	m.running.Go(func() {
		<-m.life.Done()
		listener.Close()
		peers.Close()
	})
}

// Raft's messages flow in the endless response to a request, with a sign of life every two seconds.
// etcd counts on both ends to give up a connection on which that stalls.
type (
	impatientReader   struct{ net.Conn }
	impatientWriter   struct{ net.Conn }
	impatientListener struct{ net.Listener }
)

func (c impatientReader) Read(buf []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(rafthttp.DefaultConnReadTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(buf)
}

func (c impatientWriter) Write(data []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(rafthttp.DefaultConnWriteTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}

func (l impatientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return impatientWriter{conn}, nil
}
