package node_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/cairn/cairn/recovery/node"
)

func TestRepliesHaveTheirTypes(t *testing.T) {
	n := open(t)
	do := func(args ...string) node.Reply {
		reply, err := n.Do(t.Context(), args...)
		must(t, err)
		return reply
	}
	if count, err := do("ZADD", "z", "1.5", "a\x00\r\n", "inf", "b").Int(); count != 2 || err != nil {
		t.Errorf("the count is %d: %v", count, err)
	}
	members := do("ZRANGE", "z", "0", "-1", "WITHSCORES")
	if want := []string{"a\x00\r\n", "1.5", "b", "inf"}; !slices.Equal(members.Strings(), want) {
		t.Errorf("the members are %q", members.Strings())
	}
	if score, err := members.Items()[1].Float(); score != 1.5 || err != nil {
		t.Errorf("the score is %v: %v", score, err)
	}
	missing := do("GET", "missing")
	if _, err := missing.Int(); !missing.IsNil() || missing.Text() != "" || missing.Items() != nil || err == nil {
		t.Errorf("a missing key gives %v, and as a number %v", missing, err)
	}
	if empty := do("ECHO", ""); empty.IsNil() || len(empty.Bytes()) != 0 {
		t.Errorf("an empty string gives %v", empty)
	}
	_, err := n.Do(t.Context(), "GET", "z")
	if refusal, ok := errors.AsType[node.Error](err); !ok || refusal.Code() != "WRONGTYPE" {
		t.Errorf("the error is %v", err)
	}
}

func TestDoServesManyGoroutines(t *testing.T) {
	n := open(t, "appendfsync no")
	var callers sync.WaitGroup
	for caller := range 50 {
		callers.Go(func() {
			for i := range 100 {
				if got := ask(n, fmt.Sprint("INCR counter", caller)); got != strconv.Itoa(i+1) {
					t.Errorf("call %d of caller %d gives %s", i, caller, got)
				}
			}
		})
	}
	callers.Wait()
}

func TestDoRefusesWhatWouldOutlastTheCall(t *testing.T) {
	n := open(t, "rename-command SELECT PICK")
	for line, advice := range map[string]string{
		"pick 1": "Session", "MULTI": "Session", "WAIT 1 0": "Session", "client setname x": "Session",
		"subscribe news": "Dial", "CLIENT REPLY OFF": "Dial", "": "no command",
	} {
		expectPart(t, n, line, advice)
	}
	expectPart(t, n, "CLIENT INFO", "db=0")
}

func TestASessionKeepsItsState(t *testing.T) {
	n := open(t)
	s, err := n.Session(t.Context())
	must(t, err)
	expect(t, s, "SELECT 1", "OK")
	expect(t, s, "MULTI", "OK")
	expect(t, s, "SET k v", "QUEUED")
	expect(t, s, "INCR k", "QUEUED")
	results, err := s.Do(t.Context(), "EXEC")
	must(t, err)
	must(t, results.Items()[0].Err())
	expectError(t, results.Items()[1].Err(), node.Error("ERR value is not an integer or out of range"))
	expect(t, n, "GET k", "(nil)")
	expectPart(t, s, "MONITOR", "Dial")
	must(t, s.Close())
	expectPart(t, s, "PING", "the connection has ended")
}

func TestABlockedCallDelaysNobodyAndTakesNothingOnceGivenUp(t *testing.T) {
	n := open(t)
	for round := range 20 {
		ctx, cancel := context.WithCancel(t.Context())
		outcome := make(chan error)
		go func() {
			_, err := n.Do(ctx, "BLPOP", "jobs", "0")
			outcome <- err
		}()
		await(t, n, "INFO clients", "blocked_clients:1\r")
		cancel()
		expectError(t, <-outcome, context.Canceled)
		expect(t, n, "RPUSH jobs job", "1")
		expect(t, n, "LPOP jobs", "job")
		_, err := n.Do(ctx, "SET", "late", strconv.Itoa(round))
		expectError(t, err, context.Canceled)
	}
	expect(t, n, "EXISTS late", "0")
}

func TestDoGivesRequirepassAndDialDoesNot(t *testing.T) {
	n := open(t, "requirepass", "open sesame", "rename-command AUTH LOGIN")
	expect(t, n, "SET k v", "OK")
	dialInProcess(t, n).send("GET k").expect("NOAUTH").send("LOGIN 'open sesame'").expect("OK")
	expect(t, n, "ACL SETUSER default -get", "OK")
	expectPart(t, n, "GET k", "NOPERM")
}

func TestDoOutlivesTheLossOfItsConnections(t *testing.T) {
	n := open(t, "maxclients 2", "proto-max-bulk-len 1mb")
	other := dialInProcess(t, n).send("PING").expect("PONG")
	expectPart(t, n, "ECHO "+strings.Repeat("x", 2<<20), "Protocol error")
	await(t, n, "PING", "PONG")
	other.send("CLIENT KILL TYPE normal").expect("1")
	await(t, n, "PING", "PONG")
	s, err := n.Session(t.Context())
	must(t, err)
	expect(t, s, "PING", "ERR max number of clients reached")
}

func BenchmarkDo(b *testing.B) {
	n := open(b)
	expect(b, n, "SET k v", "OK")
	for b.Loop() {
		_, err := n.Do(b.Context(), "GET", "k")
		must(b, err)
	}
}
