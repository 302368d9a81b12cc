package cluster

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/cairn/cairn/engine/cluster/ledger"
)

func FuzzAcksAreTheSameInAnyPieces(f *testing.F) {
	f.Add([]byte("\n*3\r\n$8\r\nREPLCONF\r\n$3\r\nACK\r\n$2\r\n17\r\n*0\r\n*3\r\n$8\r\nREPLCONF\r\n$3\r\nACK\r\n$2\r\n4"))
	f.Add([]byte("*1\r\n$9223372036854775807\r\n"))
	f.Fuzz(func(t *testing.T, input []byte) {
		read := func(from io.Reader) (heard []int64) {
			readAcks(bufio.NewReader(from), func(size int, acked int64) { heard = append(heard, int64(size), acked) })
			return heard
		}
		if whole, bytewise := read(bytes.NewReader(input)), read(iotest.OneByteReader(bytes.NewReader(input))); !slices.Equal(whole, bytewise) {
			t.Errorf("whole it gives %v, and byte by byte %v", whole, bytewise)
		}
	})
}

// sink is a socket that keeps what it is sent.
type sink struct {
	net.Conn
	sent bytes.Buffer
}

func (s *sink) Write(p []byte) (int, error) { return s.sent.Write(p) }

func FuzzFrames(f *testing.F) {
	f.Add([]byte("+CONTINUE\r\n"), uint8(3))
	f.Add([]byte("\xff\xff\xff\xff12345678short"), uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, pieceSize uint8) {
		unframe := func(frames io.Reader) []byte {
			got, _ := io.ReadAll(&framedConn{in: bufio.NewReader(frames)}) // a frame may be cut short
			return got
		}
		if got := unframe(bytes.NewReader(data)); len(got) > len(data) {
			t.Errorf("%d bytes have held %d", len(data), len(got))
		}
		socket := new(sink)
		out := newFrameWriter(socket, new(ledger.Ledger))
		for piece := range slices.Chunk(data, int(pieceSize)+1) {
			out.add(piece)
			for range 2 { // The second frame is an empty one.
				if err := out.flush(); err != nil {
					t.Fatal(err)
				}
			}
		}
		if got := unframe(&socket.sent); !bytes.Equal(got, data) {
			t.Errorf("%q came back as %q", data, got)
		}
	})
}
