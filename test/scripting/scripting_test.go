// Package scripting_test checks what transcripts cannot: busy scripts, and scripts across crashes.
package scripting_test

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func expectError(t *testing.T, c *harness.Client, want string, args ...string) {
	t.Helper()
	if reply := c.Do(args...); !reply.IsError() || !strings.Contains(reply.String(), want) {
		t.Fatalf("%q: got %s, want an error with %q", args, reply, want)
	}
}

// keepBusy sends a command that does not end, and returns its client and another.
func keepBusy(t *testing.T, node *harness.Node, args ...string) (runner, other *harness.Client) {
	t.Helper()
	runner, other = node.Client(), node.Client()
	other.Must("CONFIG", "SET", "busy-reply-threshold", "10")
	harness.Check(t, runner.Send(args...))
	harness.Eventually(t, "BUSY", func() bool { return strings.HasPrefix(other.Do("GET", "k").String(), "BUSY") })
	return runner, other
}

func expectKilled(t *testing.T, runner *harness.Client) {
	t.Helper()
	if reply := runner.Receive(); !strings.HasPrefix(reply.String(), "ERR Script killed by user with SCRIPT KILL...") {
		t.Fatalf("the script replied %s", reply)
	}
	runner.Expect("+PONG", "PING")
}

func TestBusyScriptIsKilled(t *testing.T) {
	node := harness.StartCairn(t)
	for _, source := range []string{
		"while true do pcall(function() while true do redis.call('get', 'k') end end) end",
		"coroutine.wrap(function() return ('a'):rep(50):find(('a*'):rep(50)..'b') end)()",
	} {
		runner, other := keepBusy(t, node, "EVAL", source, "0")
		expectError(t, other, "only call SCRIPT KILL", "FUNCTION", "KILL")
		expectError(t, other, "only call SCRIPT KILL", "FUNCTION", "STATS")
		other.Expect("+OK", "SCRIPT", "KILL")
		expectKilled(t, runner)
	}
}

func TestBusyFunctionIsShownAndKilled(t *testing.T) {
	node := harness.StartCairn(t)
	node.Client().Must("FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('spin', function() while true do end end)")
	runner, other := keepBusy(t, node, "FCALL", "spin", "0", "x")
	if stats := other.Must("FUNCTION", "STATS").String(); !strings.Contains(stats, "name spin command [FCALL spin 0 x]") {
		t.Errorf("FUNCTION STATS: %s", stats)
	}
	other.Expect("+OK", "FUNCTION", "KILL")
	expectKilled(t, runner)
}

func TestUnfinishedScriptLeavesNoWrite(t *testing.T) {
	for name, end := range map[string]func(*harness.Node, *harness.Client) error{
		"crash":   func(node *harness.Node, _ *harness.Client) error { node.Kill(); return nil },
		"SIGTERM": func(node *harness.Node, _ *harness.Client) error { return node.Stop() },
		"SHUTDOWN": func(node *harness.Node, other *harness.Client) error {
			harness.Check(t, other.Send("SHUTDOWN", "NOSAVE"))
			return node.Wait()
		},
	} {
		node := harness.StartCairn(t)
		node.Client().Must("SET", "k", "before")
		_, other := keepBusy(t, node, "EVAL", "for i=1,20000 do redis.call('set', 'k', ('x'):rep(100)) end while true do end", "0")
		expectError(t, other, "UNKILLABLE", "SCRIPT", "KILL")
		if err := end(node, other); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		harness.Check(t, node.Start())
		node.Client().Expect(`"before"`, "GET", "k")
	}
}

func TestGreedyScriptFailsAlone(t *testing.T) {
	c := harness.StartCairn(t, "--script-max-memory", "16mb").Client()
	expectError(t, c, "not enough memory", "EVAL", "local t={} while true do t[#t+1]={} end", "0")
	// What a script writes or deletes is data, and not its own memory.
	c.Expect("+OK", "EVAL", "local v=('x'):rep(1e4) for i=1,5000 do redis.call('set', i, v) end return redis.status_reply('OK')", "0")
	c.Expect(":0", "EVAL", "for i=1,5000 do redis.call('del', i) end return redis.call('dbsize')", "0")
}

const library = "#!lua name=lib\nredis.register_function('answer', function() return 42 end)"

func TestLibrariesSurviveCrashes(t *testing.T) {
	node := harness.StartCairn(t)
	node.Client().Must("FUNCTION", "LOAD", library)
	node.Crash()
	c := node.Client()
	c.Expect(":42", "FCALL", "answer", "0")
	c.Must("SAVE")
	node.Crash()
	c = node.Client()
	c.Expect(":42", "FCALL", "answer", "0")
	c.Must("FUNCTION", "DELETE", "lib")
	c.Must("SAVE")
	node.Crash()
	node.Client().Expect("[]", "FUNCTION", "LIST")
}

func TestLibrariesPassBothWaysWithRedis(t *testing.T) {
	redis := harness.StartRedis(t).Client()
	cairn := harness.StartCairn(t).Client()
	redis.Must("FUNCTION", "LOAD", library)
	cairn.Must("FUNCTION", "RESTORE", redis.Must("FUNCTION", "DUMP").String())
	cairn.Expect(":42", "FCALL", "answer", "0")
	redis.Must("FUNCTION", "FLUSH")
	redis.Must("FUNCTION", "RESTORE", cairn.Must("FUNCTION", "DUMP").String())
	redis.Expect(":42", "FCALL", "answer", "0")
}
