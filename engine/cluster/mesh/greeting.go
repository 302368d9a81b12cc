package mesh

import (
	"context"
	"errors"
	"io"
	"math"
	"net"
	"time"
)

// After the TLS handshake, if there is one, the caller sends a greeting and gets a verdict of one byte.
//
//	+--------------+--------+------------+--------+---------+
//	| "CAIRNBUS" 1 | length | group name | length | channel |
//	+--------------+--------+------------+--------+---------+
//	   9 bytes      1 byte                1 byte
//
// Neither end reads further than that, so the connection is handed on without a buffer.
const magic = "CAIRNBUS\x01"

// The verdicts.
const (
	welcome    = '+'
	otherGroup = 'g'
	noListener = 'c'
)

// handshakeTimeout bounds all that comes before a connection is handed on.
const handshakeTimeout = 10 * time.Second

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 0x16

var (
	errOtherGroup = errors.New("the two nodes differ in cluster-name")
	errNoListener = errors.New("the node does not serve this channel now")
	errNotANode   = errors.New("the other end does not speak as a node of Cairn's does on its cluster-port")
	errOneHasTLS  = errors.New("only one of the two ends uses TLS: give all nodes the same cluster-secret or tls-cluster")
	errLongName   = errors.New("cluster-name and the name of a channel may have at most 255 bytes")
)

type greeting struct {
	group   string
	channel Channel
}

func (g greeting) write(to io.Writer) error {
	message := []byte(magic)
	for _, field := range []string{g.group, string(g.channel)} {
		if len(field) > math.MaxUint8 {
			return errLongName
		}
		message = append(message, byte(len(field)))
		message = append(message, field...)
	}
	_, err := to.Write(message)
	return err
}

func readGreeting(from io.Reader) (greeting, error) {
	start, err := readBytes(from, len(magic))
	switch {
	case err != nil:
		return greeting{}, err
	case start[0] == tlsHandshake:
		return greeting{}, errOneHasTLS
	case string(start) != magic:
		return greeting{}, errNotANode
	}
	group, err := readField(from)
	if err != nil {
		return greeting{}, err
	}
	channel, err := readField(from)
	return greeting{string(group), Channel(channel)}, err
}

func readVerdict(from io.Reader) error {
	verdict, err := readBytes(from, 1)
	if err != nil {
		return err
	}
	switch verdict[0] {
	case welcome:
		return nil
	case otherGroup:
		return errOtherGroup
	case noListener:
		return errNoListener
	case magic[0]:
		return errOneHasTLS
	}
	return errNotANode
}

func readField(from io.Reader) ([]byte, error) {
	length, err := readBytes(from, 1)
	if err != nil {
		return nil, err
	}
	return readBytes(from, int(length[0]))
}

func readBytes(from io.Reader, count int) ([]byte, error) {
	data := make([]byte, count)
	_, err := io.ReadFull(from, data)
	return data, err
}

// within runs the opening exchange on a socket, and closes the socket if that fails or the context ends first.
func within(ctx context.Context, socket net.Conn, exchange func() error) error {
	stop := context.AfterFunc(ctx, func() { socket.Close() })
	err := exchange()
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		socket.Close()
	}
	return err
}
