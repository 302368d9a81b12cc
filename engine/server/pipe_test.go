package server

import (
	"net"
	"testing"

	"golang.org/x/net/nettest"
)

func TestAPipeKeepsThePromisesOfAConn(t *testing.T) {
	nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) {
		near, far := newPipe()
		stop := func() {
			must(t, near.Close())
			must(t, far.Close())
		}
		return near, far, stop, nil
	})
}
