//go:build !linux

package server

import (
	"net"

	"github.com/cairn/cairn/engine/conn"
)

// loops is empty: the event loops need epoll, so every connection is served portably.
type loops struct{}

func newLoops(*Server, int) (*loops, error)                  { return new(loops), nil }
func (*loops) adopt(net.Conn, *secureConn, conn.Origin) bool { return false }
func (*loops) stop()                                         {}
func (*loops) wait()                                         {}
