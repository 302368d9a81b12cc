package server

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/engine"
)

const (
	readBuffer = 256 << 10
	// Input is gathered up to maxUnfed, which stays in the processor's nearest cache, before any of it runs.
	maxUnfed = 16 << 10
	// After maxUnsettled of input and output, records and replies go out while they are still in the next cache.
	maxUnsettled = 512 << 10
	maxEvents    = 128
)

// loop serves many connections on one goroutine. A pass reads and runs what
// has arrived, commits once for all of them, and then writes their replies.
//
// If that goroutine gets stuck, in a long script or on a stalled disk, a new
// one takes the loop over, and the old one ends when it comes free.
type loop struct {
	server *Server
	engine *engine.Engine
	epoll  int
	bell   doorbell
	commit committer

	// These belong to the goroutine that has the loop.
	conns    []*loopConn // by descriptor
	resuming []*loopConn
	// arrivals, from fed on, have been read from senders and have yet to run.
	arrivals []engine.Arrival
	senders  []*loopConn
	fed      int
	// served may have new output.
	served    []*loopConn
	unsettled int64
	// waiting have output that is not safe yet; awaited covers all of it.
	waiting, spare []*loopConn
	awaited, safe  uint64
	group          group
	// soleReads counts the latest reads that were all from one connection.
	lastRead  *loopConn
	soleReads int

	mu       sync.Mutex
	woken    []*loopConn
	pending  atomic.Bool
	sleeping atomic.Bool
	stopping atomic.Bool
	stopped  chan struct{}
	// running counts the goroutine that has the loop, those that have lost it, and the committer's.
	running sync.WaitGroup
}

func newLoop(s *Server) (*loop, error) {
	l := &loop{server: s, engine: s.engine, stopped: make(chan struct{})}
	var errs [4]error
	l.epoll, errs[0] = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	l.bell, errs[1] = newDoorbell()
	l.commit.bell, errs[2] = newDoorbell()
	errs[3] = unix.EpollCtl(l.epoll, unix.EPOLL_CTL_ADD, int(l.bell), &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(l.bell)})
	if err := errors.Join(errs[:]...); err != nil {
		return nil, fmt.Errorf("making an event loop: %w", err)
	}
	l.commit.start(l)
	l.running.Go(l.run)
	return l, nil
}

func (l *loop) run() {
	buf := make([]byte, readBuffer)
	events := make([]unix.EpollEvent, maxEvents)
	var yield yielder
	// Whoever had the loop before may have left work.
	for l.feed() && l.resume() && l.settle() {
		if l.stopping.Load() {
			l.finish()
			return
		}
		yield.step()
		if !l.receive(events[:l.poll(events)], buf) {
			return
		}
	}
}

// receive serves events. It reads from many connections before it runs what they sent, because
// the kernel and the engine each run faster in a stretch. It reports false if this goroutine has lost the loop.
func (l *loop) receive(events []unix.EpollEvent, buf []byte) bool {
	unfed := 0
	for _, event := range events {
		if int(event.Fd) == int(l.bell) {
			l.bell.wait()
			continue
		}
		c := l.conns[event.Fd]
		if c == nil {
			continue
		}
		data, kept := c.handle(event.Events, buf[unfed:])
		if !kept {
			return false
		}
		if len(data) > 0 {
			l.arrivals = append(l.arrivals, engine.Arrival{Client: c.client, Data: data})
			l.senders = append(l.senders, c)
		}
		unfed += len(data)
		if unfed >= maxUnfed {
			unfed = 0
			if !l.feed() {
				return false
			}
		}
	}
	return true
}

// feed runs the input that has been read. It reports false if this goroutine has lost the loop.
func (l *loop) feed() bool {
	if len(l.arrivals)-l.fed > 1 {
		l.engine.Anticipate(l.arrivals[l.fed:])
	}
	for l.fed < len(l.arrivals) {
		c := l.senders[l.fed]
		data := l.arrivals[l.fed].Data
		l.senders[l.fed], l.arrivals[l.fed] = nil, engine.Arrival{}
		l.fed++
		if c.closed {
			continue
		}
		c.client.Feed(data)
		if !c.afterClient() {
			return false
		}
		l.group.bytes += len(data)
		l.unsettled += int64(len(data)) + c.client.Unsent()
		if l.unsettled >= maxUnsettled && !l.settle() {
			return false
		}
	}
	l.arrivals = l.arrivals[:0]
	l.senders = l.senders[:0]
	l.fed = 0
	return true
}

// poll waits for events only if there is nothing else to do.
func (l *loop) poll(events []unix.EpollEvent) int {
	// A raw call spares the scheduler's bookkeeping, and is right for one that cannot wait.
	if !l.hasSoleClient() {
		n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(l.epoll), uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0)
		if errno == 0 && n > 0 {
			return int(n)
		}
	}
	timeout := -1
	l.sleeping.Store(true)
	if l.pending.Load() {
		timeout = 0
	}
	n, _ := unix.EpollWait(l.epoll, events, timeout) // only a signal can make it fail
	l.sleeping.Store(false)
	return max(n, 0)
}

// alert has the loop make a pass soon.
func (l *loop) alert() {
	if !l.pending.Swap(true) && l.sleeping.Load() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.bell != closedDoorbell {
			l.bell.ring()
		}
	}
}

// resume serves the connections that were woken. It reports false if this goroutine has lost the loop.
func (l *loop) resume() bool {
	if l.pending.Load() {
		l.pending.Store(false)
		l.mu.Lock()
		l.resuming = append(l.resuming, l.woken...)
		clear(l.woken)
		l.woken = l.woken[:0]
		l.mu.Unlock()
	}
	all := l.resuming
	for len(l.resuming) > 0 {
		c := l.resuming[0]
		l.resuming[0], l.resuming = nil, l.resuming[1:]
		if !c.resume() {
			return false
		}
	}
	l.resuming = all[:0]
	return true
}

// settle sends the output that has become safe, and sees to the commit of the
// rest. It reports false if this goroutine has lost the loop.
func (l *loop) settle() bool {
	l.unsettled = 0
	l.group.grew = false
	for i, c := range l.served {
		c.served, l.served[i] = false, nil
		waited := c.waiting
		c.flush()
		l.group.noteTurn(waited, c.waiting)
	}
	l.served = l.served[:0]
	if len(l.waiting) == 0 {
		l.group.bytes = 0
		return true
	}
	if l.gathers() {
		return true
	}
	isAlone := l.hasSoleClient() || l.group.isEveryone()
	l.group.bytes = 0
	requested := l.awaited
	if requested > l.engine.Journal.Safe() && !l.commit.request(requested, isAlone) {
		return false
	}
	l.release()
	if l.awaited > requested {
		// Behind what has just been sent was output that needs another commit.
		l.alert()
	}
	return true
}

// release goes back to the waiting connections if more of the log has become safe, and reports whether it has.
func (l *loop) release() bool {
	safe := l.engine.Journal.Safe()
	failed := l.commit.failed.Load()
	if safe <= l.safe && !failed {
		return false
	}
	waiting := l.waiting
	l.safe = safe
	l.waiting = l.spare[:0]
	for _, c := range waiting {
		c.waiting = false
		if failed {
			c.close()
		} else {
			c.flush()
		}
	}
	clear(waiting)
	l.spare = waiting
	return true
}

func (l *loop) hasSoleClient() bool { return l.soleReads >= soleReadsForInline }

func (l *loop) stop() {
	l.stopping.Store(true)
	l.alert()
	<-l.stopped
}

// wait follows stop. It closes the connections that finish could not: those
// whose goroutine was still inside a script, and those that came too late to be served.
func (l *loop) wait() {
	l.running.Wait()
	l.closeConnections()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.woken {
		if c.client == nil {
			c.closeSocket()
		}
	}
}

func (l *loop) closeConnections() {
	for _, c := range l.conns {
		if c != nil {
			c.close()
		}
	}
}

func (l *loop) finish() {
	l.closeConnections()
	l.commit.stop()
	l.mu.Lock()
	_, _ = unix.Close(l.epoll), unix.Close(int(l.bell)) // neither holds data
	l.bell = closedDoorbell
	l.mu.Unlock()
	close(l.stopped)
}

// doorbell is an eventfd. It wakes a thread directly, which is quicker than Go's scheduler.
type doorbell int

const closedDoorbell doorbell = -1

func newDoorbell() (doorbell, error) {
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	return doorbell(fd), err
}

func (d doorbell) ring() {
	var one [8]byte
	binary.NativeEndian.PutUint64(one[:], 1)
	rawTransfer(unix.SYS_WRITE, int(d), one[:])
}

func (d doorbell) wait() {
	var count [8]byte
	_, _ = unix.Read(int(d), count[:]) // a signal only causes a spare wake-up
}

// rawTransfer is a system call on a buffer that cannot wait.
func rawTransfer(call uintptr, fd int, buf []byte) (int, unix.Errno) {
	n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(&buf[0])), uintptr(len(buf)), 0, 0, 0)
	return int(n), errno
}
