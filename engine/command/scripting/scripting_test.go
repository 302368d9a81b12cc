package scripting_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/memory"
)

func TestScriptIsLoggedAsItsWrites(t *testing.T) {
	node := commandtest.Start(t)
	node.Do("EVAL", "redis.call('get', 'a')", "0")
	node.Do("EVAL", "redis.set_repl(redis.REPL_NONE) redis.call('sadd', 's', 'x') redis.call('set', 'a', redis.call('spop', 's')) error()", "0")
	if got := node.Logged(); len(got) != 3 || !slices.Equal([]string{got[0], got[2]}, []string{"sadd s x", "set a x"}) {
		t.Errorf("logged %q", got)
	}
	node.Replayed().Expect("MGET a s", "[x nil]")
}

func TestReplayLoadsLibraryPastNewLimits(t *testing.T) {
	node := commandtest.Start(t)
	node.Do("FUNCTION", "LOAD", "#!lua name=lib\nlocal big=('x'):rep(4e6) redis.register_function('size', function() return #big end)")
	node.Replayed("--script-max-memory", "1mb").Expect("FCALL size 0", "4000000")
}

func TestAStoredLibraryThatIsNotLuaKeepsItsSource(t *testing.T) {
	const source = "#!lua name=lib\nredis.register_function('f', function() return '\\300' end)"
	node := commandtest.Start(t)
	if got := commandtest.Text(node.Do("FUNCTION", "LOAD", source)); !strings.Contains(got, "escape sequence too large") {
		t.Errorf("a client's load: %s", got)
	}
	if err := node.Engine.LoadLibrary([]byte(source)); err != nil {
		t.Fatal(err)
	}
	node.Expect("FCALL f 0", "ERR Function not found")
	node.Expect("FUNCTION LIST WITHCODE", "[[library_name lib engine LUA functions [] library_code "+source+"]]")
	node.Do("FUNCTION", "LOAD", "REPLACE", strings.Replace(source, "300", "44", 1))
	node.Expect("FCALL f 0", ",")
}

func TestDebugSwitchLetsScriptsRunOnlyDebug(t *testing.T) {
	node := commandtest.Start(t, "--enable-debug-command", "yes")
	const (
		debug   = "EVAL return(redis.pcall('debug','protocol','integer')) 0"
		refused = "ERR This Redis command is not allowed from script"
	)
	node.Expect(debug, refused)
	node.Expect("DEBUG SET-DISABLE-DENY-SCRIPTS 1", "OK")
	node.Expect(debug, "12345")
	node.Expect("EVAL return(redis.pcall('eval','return',0)) 0", refused)
}

func BenchmarkScripts(b *testing.B) {
	// Workloads part their words by spaces, so these scripts have none.
	const (
		lock    = "if(redis.call('SET',KEYS[1],ARGV[1],'NX','PX',30000))then(redis.call)('DEL',KEYS[1])end"
		limiter = "if(redis.call('INCR',KEYS[1])==1)then(redis.call)('PEXPIRE',KEYS[1],ARGV[1])end"
	)
	commandtest.Bench(b, []commandtest.Workload{
		{Name: "lock", Command: "EVAL " + lock + " 1 lock:# token:#", Range: 100_000},
		{Name: "limiter", Command: "EVAL " + limiter + " 1 rate:# 60000", Range: 100_000},
	})
}

func TestAReplyToAScriptEndsAtItsMemoryLimit(t *testing.T) {
	n := commandtest.Start(t, "--script-max-memory", "16mb")
	n.Do("SADD", "s", strings.Repeat("x", 1000))
	for count, want := range map[string]string{"-50000": "ERR reply is too long for a script", "-1000": "1000"} {
		if got := commandtest.Text(n.Do("EVAL", "return #redis.call('srandmember', 's', ARGV[1])", "0", count)); !strings.HasPrefix(got, want) {
			t.Errorf("count %s: got %.100s, want %s", count, got, want)
		}
	}
}

func TestWhatALibraryLetsGoOfIsGivenBackWithoutFurtherCalls(t *testing.T) {
	n := commandtest.Start(t)
	n.Do("FUNCTION", "LOAD", `#!lua name=lib
		local kept
		redis.register_function('keep', function() kept = {} for i = 1, 100000 do kept[i] = {i} end end)
		redis.register_function('forget', function() kept = nil end)`)
	n.Run("FCALL keep 0")
	full := n.Engine.Memory.Charged(memory.ForScripts)
	n.Run("FCALL forget 0")
	n.Engine.Tick()
	if left := n.Engine.Memory.Charged(memory.ForScripts); left > full/10 {
		t.Errorf("%d of %d bytes are still charged", left, full)
	}
}
