package scripting_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func memoryField(t *testing.T, c *harness.Client, name string) int {
	t.Helper()
	n, err := strconv.Atoi(c.Field("memory", name))
	harness.Check(t, err)
	return n
}

func TestScriptsAndLibrariesAreInUsedMemory(t *testing.T) {
	t.Parallel()
	const size = 4_000_000
	text := "local s = '" + strings.Repeat("x", size) + "' "
	c := harness.StartCairn(t).Client()
	for _, each := range []struct {
		add, remove []string
		fields      []string
	}{
		{[]string{"SCRIPT", "LOAD", text}, []string{"SCRIPT", "FLUSH"}, []string{"used_memory_scripts_eval", "used_memory_vm_eval"}},
		{[]string{"EVAL", text, "0"}, []string{"SCRIPT", "FLUSH"}, []string{"used_memory_scripts", "used_memory_lua"}},
		{
			[]string{"FUNCTION", "LOAD", "#!lua name=lib\n" + text + "redis.register_function('f', function() return #s end)"},
			[]string{"FUNCTION", "DELETE", "lib"}, []string{"used_memory_functions", "used_memory_vm_functions"},
		},
	} {
		c.Must(each.add...)
		for _, name := range each.fields {
			if got := memoryField(t, c, name); got < size || got > size*5/4 {
				t.Errorf("%s: %s is %d", each.add[0], name, got)
			}
		}
		if got := memoryField(t, c, "used_memory"); got < 2*size {
			t.Errorf("%s: used_memory is %d", each.add[0], got)
		}
		c.Must(each.remove...)
		harness.Eventually(t, "used_memory to fall", func() bool { return memoryField(t, c, "used_memory") < 2*size })
	}
}

func TestLibraryVariablesCountAgainstMaxmemory(t *testing.T) {
	t.Parallel()
	c := harness.StartCairn(t, "--maxmemory", "20mb").Client()
	c.Must("FUNCTION", "LOAD", "#!lua name=lib\nlocal kept = {} redis.register_function('keep', function() kept[#kept+1] = #kept..('x'):rep(1e6) end)")
	for range 15 {
		c.Must("FCALL", "keep", "0")
	}
	c.Must("CONFIG", "SET", "maxmemory", "10mb")
	expectError(t, c, "OOM", "FCALL", "keep", "0")
	c.Must("FUNCTION", "FLUSH")
	c.Expect("+OK", "SET", "k", "v")
}

func TestBusyScriptWritesAndRepliesBesideOthers(t *testing.T) {
	t.Parallel()
	const source = `local seen = {}
		while not redis.call('info', 'errorstats'):find('BUSY') do for i = 1, 1e4 do end end
		for i = 1, 1e5 do seen[i] = redis.call('incr', 'n') end
		return seen`
	runner, other := keepBusy(t, harness.StartCairn(t), "EVAL", source, "0")
	harness.Eventually(t, "the script to end", func() bool {
		other.Must("INFO")
		return other.Do("GET", "n").String() == "100000"
	})
	if seen := runner.Receive().Items; len(seen) != 100_000 || seen[99_999].Int != 100_000 {
		t.Errorf("the reply has %d items", len(seen))
	}
}

func TestScriptIsNotChargedForItsLog(t *testing.T) {
	t.Parallel()
	c := harness.StartCairn(t, "--script-max-memory", "4mb").Client()
	c.Expect(":1", "EVAL", "local v = ('x'):rep(1e4) for i = 1, 3000 do redis.call('set', 'k', v) end return 1", "0")
}
