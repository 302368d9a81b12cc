package process

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports lie below the range that the kernel gives to clients, so that none takes one while a server restarts.
const (
	lowestPort = 10000
	portCount  = 22000
)

// A Claim keeps a loopback TCP port from every other user of this package on the machine.
//
// That nothing listens on a port does not make it free. Its server may be about
// to start, or be between two runs, or be gone while a replica still calls it.
// So the claim is a UDP socket with the same number. The kernel gives that to one
// process at a time, frees it when the process ends, and leaves TCP to the server.
type Claim struct {
	Port   int
	socket net.PacketConn
}

// ClaimPort claims a port on which nothing listens.
func ClaimPort() (*Claim, error) { return claimAmong(lowestPort, portCount) }

func claimAmong(lowest, count int) (claim *Claim, err error) {
	start := rand.IntN(count)
	for i := range count {
		claim, err = claimExactly(lowest + (start+i)%count)
		if err == nil {
			return claim, nil
		}
	}
	return nil, fmt.Errorf("no port from %d to %d is free: %w", lowest, lowest+count-1, err)
}

func claimExactly(port int) (*Claim, error) {
	socket, err := net.ListenPacket("udp", loopback(port))
	if err != nil {
		return nil, err
	}
	if err := checkUnused(loopback(port)); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return &Claim{Port: port, socket: socket}, nil
}

// checkUnused calls the port, and does not try to listen on it: a child that is
// being started meanwhile would hold a copy of that socket for a moment.
func checkUnused(addr string) error {
	conn, err := Dial(addr)
	if err != nil {
		return nil //nolint:nilerr // the refusal is the answer that is hoped for
	}
	return errors.Join(fmt.Errorf("another program listens on %s", addr), conn.Close())
}

// Release gives the port up. Nothing may call it any more.
func (c *Claim) Release() error { return c.socket.Close() }

// kept holds the claims of FreePort, whose sockets the collector would otherwise close.
var kept struct {
	sync.Mutex
	claims []*Claim
}

// FreePort claims a port until this process ends, and with it the servers that it has started.
func FreePort() (int, error) {
	claim, err := ClaimPort()
	if err != nil {
		return 0, err
	}
	kept.Lock()
	defer kept.Unlock()
	kept.claims = append(kept.claims, claim)
	return claim.Port, nil
}

// Listen listens on a FreePort. Unlike one that the kernel picks, it goes to nobody else once it is closed.
func Listen() (*net.TCPListener, error) {
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	return net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
