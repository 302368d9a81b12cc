package node

import (
	"cmp"
	"context"
	"errors"
	"net"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/server"
)

// Dial returns a connection to the node that needs no socket. It has the signature of
// go-redis's Dialer option, and ignores the network and the address.
//
// The node treats it as a client on loopback: it starts as the default user, shows in CLIENT LIST, and
// counts against maxclients. It has buffers and deadlines as a socket has, so pipelines of any length work.
func (n *Node) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	m, err := n.running()
	if err != nil {
		return nil, err
	}
	pipe, err := n.dial(ctx, m)
	if err != nil {
		return nil, err
	}
	return pipe, nil
}

func (n *Node) dial(ctx context.Context, m *machine) (*server.Pipe, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	pipe, err := m.server.Dial()
	if err != nil {
		return nil, n.explain(err)
	}
	return pipe, nil
}

// explain replaces the failure of a connection with the reason why the node is closed, if it is.
func (n *Node) explain(err error) error { return cmp.Or(context.Cause(n.life), err) }

// Listen serves clients on a TCP address such as "127.0.0.1:6379" until the node
// is closed, and returns that address. For port 0 the system picks a free one.
func (n *Node) Listen(address string) (net.Addr, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	if err := n.ListenOn(listener); err != nil {
		return nil, err
	}
	return listener.Addr(), nil
}

// ListenOn is [Node.Listen] for a listener of any kind. It returns at once, and the listener is the node's to close.
//
// If the port directive is 0, it becomes the listener's TCP port, which INFO then shows and a replica announces.
func (n *Node) ListenOn(listener net.Listener) error {
	m, err := n.running()
	if err == nil {
		err = m.server.Adopt(listener)
	}
	if err != nil {
		return errors.Join(n.explain(err), listener.Close())
	}
	tcp, ok := listener.Addr().(*net.TCPAddr)
	if !ok {
		return nil
	}
	m.parts.Engine.Locked(0, func(c *engine.ServerCall) { err = namePort(c, tcp.Port) })
	return err
}

func namePort(c *engine.ServerCall, port int) error {
	if c.Config().Port != 0 {
		return nil
	}
	return c.SetConfig(c.Config().WithAdoptedPort(port))
}
