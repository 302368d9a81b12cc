package script

import (
	"fmt"
	"strings"
	"testing"
)

// Lua compiles these in a loop. Their closures nest, or would if they were not laid side by side.
func TestLongChainsRun(t *testing.T) {
	for source, want := range map[string]string{
		"local x = 1 return x" + strings.Repeat(" + x", 20_000):                                  ":20001\r\n",
		"local t = {n = 1} t.t = t return t" + strings.Repeat(".t", 20_000) + ".n":               ":1\r\n",
		"if false then" + strings.Repeat(" elseif ARGV[1] then", 120_000) + " else return 2 end": ":2\r\n",
		"local t = {n = 1} return #{" + strings.Repeat("t.n, ", 120_000) + "}":                   ":120000\r\n",
	} {
		if got := eval(NewCache("8.8.0"), unlimited, source); got != want {
			t.Errorf("%.40s: got %.100q, want %q", source, got, want)
		}
	}
}

func TestCodeDoesNotKeepItsSource(t *testing.T) {
	host := new(watchingHost)
	before := liveHeap()
	host.expect(t, 100, `local kept, comment = {}, ('-'):rep(1e5)
		for i = 1, 100 do
			kept[i] = loadstring('local a = ... return function(b) a.x = {y = b["z"], [[w]]} return g, a:m("s") end ' .. comment .. i)
		end
		redis.call('LOOK') return #kept`)
	if grown := host.heap - before; grown > 4<<20 {
		t.Errorf("%d bytes are kept", grown)
	}
}

func BenchmarkCompile(b *testing.B) {
	source := longSource(0, "if ARGV[1] == 'a$' then redis.call('SET', KEYS[1], x .. ':$') end\n")
	b.SetBytes(int64(len(source)))
	for n := 0; b.Loop(); n++ {
		if _, err := NewCache("8.8.0").Load(fmt.Appendf(source, "return %d", n), true, roomy); err != nil {
			b.Fatal(err)
		}
	}
}
