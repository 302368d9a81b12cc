package network

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/cairn/cairn/tools/process"
)

var (
	hosts   = []string{"127.0.1.1", "127.0.1.2", "127.0.1.3"}
	forward = Link{From: 0, To: 1}
)

// rig has a listener on machine 1, behind its proxy.
type rig struct {
	*Network
	t        *testing.T
	listener net.Listener
	public   string
}

func must[T comparable](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t *testing.T) *rig {
	r := &rig{Network: New(hosts), t: t, listener: must(process.Listen())}
	r.public = (&net.TCPAddr{IP: net.IPv4(127, 0, 2, 2), Port: must(process.FreePort())}).String()
	if err := r.Proxy(1, r.public, r.listener.Addr().String()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		r.Close()
		r.listener.Close()
	})
	return r
}

func (r *rig) dial(host string) net.Conn {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(host)}}
	conn := must(dialer.Dial("tcp", r.public))
	r.t.Cleanup(func() { conn.Close() })
	return conn
}

func (r *rig) connect(from int) (caller, callee net.Conn) {
	caller = r.dial(hosts[from])
	callee = must(r.listener.Accept())
	r.t.Cleanup(func() { callee.Close() })
	return caller, callee
}

// expect reads one byte, "end" or "nothing".
func (r *rig) expect(conn net.Conn, want string) {
	r.t.Helper()
	wait := process.Patience
	if want == "nothing" {
		wait = 50 * time.Millisecond
	}
	_ = conn.SetReadDeadline(time.Now().Add(wait)) // the read would fail too
	buffer := make([]byte, 1)
	_, err := conn.Read(buffer)
	got := string(buffer)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		got = "nothing"
	} else if err != nil {
		got = "end"
	}
	if got != want {
		r.t.Fatalf("read %s, want %s", got, want)
	}
}

func TestABlockHoldsOneDirectionOfOneLink(t *testing.T) {
	r := newRig(t)
	caller, callee := r.connect(0)
	bystander, itsCallee := r.connect(2)
	r.Set(Condition{Blocked: true}, forward)
	must(io.WriteString(caller, "a"))
	must(io.WriteString(callee, "b"))
	must(io.WriteString(bystander, "c"))
	r.expect(caller, "b")
	r.expect(itsCallee, "c")
	caller.Close()
	r.expect(callee, "nothing")
	r.Mend()
	r.expect(callee, "a")
	r.expect(callee, "end")
}

func TestACutDropsWhatIsOnItsWay(t *testing.T) {
	r := newRig(t)
	caller, callee := r.connect(0)
	r.Set(Condition{Blocked: true}, forward)
	must(io.WriteString(caller, "a"))
	r.Set(Condition{Cut: true}, forward.Reverse())
	r.expect(callee, "end")
	r.expect(caller, "end")
	r.expect(r.dial(hosts[0]), "end")
}

func TestADelayHoldsBytesBack(t *testing.T) {
	const delay = 50 * time.Millisecond
	r := newRig(t)
	caller, callee := r.connect(0)
	r.Set(Condition{Delay: delay}, forward)
	began := time.Now()
	must(io.WriteString(caller, "a"))
	r.expect(callee, "a")
	if took := time.Since(began); took < delay {
		t.Errorf("it took %v", took)
	}
}

func TestAConnectionFromNoMachineIsReported(t *testing.T) {
	r := newRig(t)
	r.expect(r.dial("127.0.0.1"), "end")
	if r.Err() == nil {
		t.Error("there is no error")
	}
}
