package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
)

// costs shows the entries of a log, the latest first, as their cost and command name.
func costs(n *commandtest.Node, log string) string {
	var shown []string
	for _, entry := range n.Run("COMMANDLOG GET -1 " + log).Items {
		shown = append(shown, fmt.Sprintf("%d %s", entry.Items[2].Int, entry.Items[3].Items[0].Text))
	}
	return strings.Join(shown, ", ")
}

func TestCommandlogHasTheWholeSizeOfALazyReply(t *testing.T) {
	n := commandtest.Start(t)
	n.Do("SET", "half", strings.Repeat("x", 600_000))
	n.Do("SET", "whole", strings.Repeat("x", 2_000_000))
	for _, line := range []string{"GET half", "MGET half missing half", "MULTI", "GET half", "GET whole", "GET half", "EXEC"} {
		n.Run(line)
	}
	n.Do("EVAL", "redis.call('GET', 'whole') return redis.call('GET', 'whole')", "0")
	if got, want := costs(n, "large-reply"), "2000012 EVAL, 2000012 GET, 1200031 MGET"; got != want {
		t.Errorf("the large replies are %s, want %s", got, want)
	}
	if got, want := costs(n, "large-request"), "2000036 SET"; got != want {
		t.Errorf("the large requests are %s, want %s", got, want)
	}
}

func TestALowThresholdReachesCommandsThatAreNoLongerTimed(t *testing.T) {
	n := commandtest.Start(t)
	n.Do("SET", "k", strings.Repeat("x", 1000))
	for range 5000 {
		n.Run("GET k")
	}
	n.Run("CONFIG SET commandlog-reply-larger-than 1009")
	n.Run("GET k")
	n.Run("GET k")
	if got, want := costs(n, "large-reply"), "1009 GET, 1009 GET"; got != want {
		t.Errorf("the large replies are %s, want %s", got, want)
	}
}

func TestHotkeysChargesEachCommandOnce(t *testing.T) {
	n := commandtest.Start(t)
	n.Do("SET", "long", strings.Repeat("x", 1_000_000))
	n.Run("HOTKEYS START METRICS 1 NET")
	waiter := n.Engine.Local()
	waiter.Send("BLPOP", "q", "0")
	for _, line := range []string{"SET a 12345", "GET a", "MSET b 1 cc 2", "PING", "MULTI", "GET long", "EXEC", "RPUSH q x"} {
		n.Run(line)
	}
	n.Do("EVAL", "return redis.call('GET', 'a')", "1", "s")
	for range 5000 {
		n.Run("GET many")
	}
	n.Run("HOTKEYS STOP")
	n.Run("GET a")
	fields := n.Run("HOTKEYS GET").Items[0].Items
	if got, want := commandtest.Text(fields[len(fields)-1]), "[long 1000035 many 140000 q 80 s 75 a 67 b 24 cc 24]"; got != want {
		t.Errorf("the keys are %s, want %s", got, want)
	}
}
