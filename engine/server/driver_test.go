package server

import (
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/engine"
)

// Under everysec the loop commits on its own goroutine, and so must be taken over.
func TestReadsGoOnWhileTheDiskStalls(t *testing.T) {
	for _, policy := range []string{"always", "everysec"} {
		onEveryDriver(t, []string{"--appendfsync", policy}, func(t *testing.T, r *rig) {
			writer := r.dial()
			reader := r.dial()
			writer.expect("SET other v", "OK")
			r.Log.Stall()
			writer.send("INCR n")
			r.Log.AwaitCommitter()
			reader.expect("GET other", "v")
			must(t, writer.SetReadDeadline(time.Now().Add(time.Millisecond)))
			if _, err := writer.replies.Peek(1); !errors.Is(err, os.ErrDeadlineExceeded) {
				t.Fatalf("a write was answered before its commit: %v", err)
			}
			must(t, writer.SetReadDeadline(time.Now().Add(patience)))
			writer.send("INCR n")
			r.Log.Recover()
			if got := writer.receive() + writer.receive(); got != "12" {
				t.Errorf("got %s after the stall", got)
			}
			reader.expect("INCR n", "3")
		})
	}
}

func TestABusyScriptLeavesOthersAWayToKillIt(t *testing.T) {
	onEveryDriver(t, []string{"--busy-reply-threshold", "1"}, func(t *testing.T, r *rig) {
		runner := r.dial()
		for range 2 {
			runner.send("EVAL 'while true do end' 0\nWATCH k")
			other := r.dial()
			other.await("GET k", "BUSY")
			other.expect("SCRIPT KILL", "OK")
			if got := runner.receive() + runner.receive(); !strings.Contains(got, "killed") || !strings.HasSuffix(got, "OK") {
				t.Fatalf("the runner got %s", got)
			}
		}
	})
}

// The requests arrive while the engine is locked, so that a loop reads them all before it runs any.
func TestInputThatWasReadWithABusyScriptIsServedWithoutIt(t *testing.T) {
	onEveryDriver(t, []string{"--busy-reply-threshold", "1"}, func(t *testing.T, r *rig) {
		first := r.dial()
		runner := r.dial()
		others := []*peer{r.dial(), r.dial(), r.dial()}
		for _, p := range append(others, first, runner) {
			p.expect("PING", "PONG")
		}
		r.Engine.Locked(0, func(*engine.ServerCall) {
			first.send("PING")
			runner.send("EVAL 'while true do end' 0")
			for _, p := range others {
				p.send("WATCH k")
			}
		})
		for _, p := range others {
			if got := p.receive(); got != "OK" {
				t.Errorf("WATCH got %s", got)
			}
		}
		others[0].await("SCRIPT KILL", "OK")
	})
}

func TestAPipelineMayBeLongerThanTheInputLimit(t *testing.T) {
	const count = 500_000
	onEveryDriver(t, []string{"--client-query-buffer-limit", "1mb"}, func(_ *testing.T, r *rig) {
		p := r.dial()
		p.expect("CLIENT REPLY OFF\n"+strings.Repeat("PING\n", count)+"CLIENT REPLY ON", "OK")
	})
}

func TestAWriterThatIsHeldBackIsNotReadAndLosesNothing(t *testing.T) {
	const count = 2000
	onEveryDriver(t, []string{"--client-query-buffer-limit", "1mb"}, func(t *testing.T, r *rig) {
		writer := r.dial()
		other := r.dial()
		r.congest(other)
		sent := make(chan error, 1)
		go func() {
			_, err := io.WriteString(writer, strings.Repeat("SET k "+strings.Repeat("x", 2000)+"\n", count))
			sent <- err
		}()
		other.await("CLIENT LIST", "flags=b")
		for range 100 {
			other.expect("PING", "PONG")
		}
		r.Log.Recover()
		must(t, <-sent)
		for range count {
			writer.receive()
		}
	})
}

// congest makes the disk fall so far behind that writers are held back.
func (r *rig) congest(p *peer) {
	r.Log.Stall()
	r.Send("SET", "unsafe", "v")
	r.Log.SetUnsafeBytes(hugeBacklog)
	p.expect("PING", "PONG")
}

func TestAllThatWasSentBeforeAHalfCloseIsAnswered(t *testing.T) {
	const count = 5000
	onEveryDriver(t, nil, func(t *testing.T, r *rig) {
		writer := r.dial()
		other := r.dial()
		r.congest(other)
		writer.send(strings.Repeat("INCR n\n", count))
		must(t, writer.CloseWrite())
		for range 100 {
			other.expect("PING", "PONG")
		}
		r.Log.Recover()
		for i := range count {
			if got := writer.receive(); got != strconv.Itoa(i+1) {
				t.Fatalf("reply %d is %s", i+1, got)
			}
		}
		writer.expectEnd()
	})
}

func TestAWaiterThatHasLeftTakesNothing(t *testing.T) {
	onEveryDriver(t, nil, func(t *testing.T, r *rig) {
		gone := r.dial()
		killed := r.dial()
		other := r.dial()
		id := killed.ask("CLIENT ID")
		gone.send("BLPOP l 0")
		killed.send("BLPOP l 0")
		other.await("INFO clients", "blocked_clients:2")
		must(t, gone.CloseWrite())
		gone.expectEnd()
		other.expect("CLIENT KILL ID "+id, "1")
		killed.expectEnd()
		other.expect("RPUSH l v", "1")
		other.expect("LLEN l", "1")
	})
}

func TestStreamsKeepTheirPlaceAndEndWithTheirClient(t *testing.T) {
	const count = 5000
	onEveryDriver(t, nil, func(t *testing.T, r *rig) {
		reader := r.dial()
		killed := r.dial()
		other := r.dial()
		element := strings.Repeat("x", 100)
		r.Run("RPUSH l" + strings.Repeat(" "+element, count))
		id := killed.ask("CLIENT ID")
		killed.send(strings.Repeat("LRANGE l 0 -1\n", 100))
		_, err := killed.replies.Peek(1)
		must(t, err)
		reader.send("LRANGE l 0 -1\nLPOP l\nLRANGE l 0 -1\nDEL l")
		other.expect("CLIENT KILL ID "+id, "1")
		for _, want := range []int{count, 1, count - 1, 0} {
			if got := strings.Count(reader.receive(), element); got != want {
				t.Errorf("got %d elements, want %d", got, want)
			}
		}
		_, err = io.Copy(io.Discard, killed.replies)
		must(t, err)
	})
}
