package server

import (
	"strconv"
	"testing"
)

// Writers that come while a sync runs ask for none of their own, so its end must lead to theirs.
func TestWritersBehindARunningSyncAreAnswered(t *testing.T) {
	r := newRig(t, "default")
	reader := r.dial()
	writers := []*peer{r.dial(), r.dial(), r.dial()}
	r.Log.Stall()
	for i, p := range writers {
		p.send("INCR n")
		r.Log.AwaitCommitter()
		reader.await("INFO commandstats", "cmdstat_incr:calls="+strconv.Itoa(i+1))
	}
	r.Log.Recover()
	for i, p := range writers {
		if got := p.receive(); got != strconv.Itoa(i+1) {
			t.Errorf("writer %d got %s", i+1, got)
		}
	}
}

// After so many writes and no read, the loop syncs on its own goroutine.
func TestAReaderIsServedWhenTheDiskStallsUnderWritersAlone(t *testing.T) {
	r := newRig(t, "default")
	reader := r.dial()
	writers := []*peer{r.dial(), r.dial()}
	r.Log.Stall()
	r.Log.Recover()
	for i := range waitsForInline + len(writers) {
		writers[i%len(writers)].expect("SET k v", "OK")
	}
	r.Log.Stall()
	writers[0].send("INCR n")
	r.Log.AwaitCommitter()
	reader.expect("GET k", "v")
	r.Log.Recover()
	if got := writers[0].receive(); got != "1" {
		t.Errorf("got %s after the stall", got)
	}
}
