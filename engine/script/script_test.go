package script

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/resp"
)

// The language and its libraries are compared with Redis in test/testdata/transcripts.
// The tests here are about limits, which Redis lacks.

// fakeHost answers every command with 1, and stops a script after some polls.
type fakeHost struct{ polls int }

func (*fakeHost) Call([][]byte, bool) ([]byte, error) { return one, nil }
func (*fakeHost) Permits([][]byte) (bool, error)      { return true, nil }
func (*fakeHost) KeepLock()                           {}
func (*fakeHost) Log(int, string)                     {}
func (*fakeHost) Memory() int64                       { return 16 << 20 }

func (h *fakeHost) Poll() error {
	h.polls--
	if h.polls < 0 {
		return errors.New("ERR stopped")
	}
	return nil
}

var one = []byte(":1\r\n")

const unlimited = 1 << 30

var roomy = Limits{Script: unlimited}

// eval gives the reply in RESP, or an error's text.
func eval(cache *Cache, polls int, source string, args ...string) string {
	program, err := cache.Load([]byte(source), false, roomy)
	if err != nil {
		return err.Error()
	}
	var words [][]byte
	for _, arg := range args {
		words = append(words, []byte(arg))
	}
	var out resp.Writer
	if failure := program.Run(&fakeHost{polls}, words, 0, &out); failure != nil {
		return string(out.Buf) + failure.Text
	}
	return string(out.Buf)
}

// expectFailures also checks that each script fails alone: the next one runs as usual.
func expectFailures(t *testing.T, polls int, want string, sources ...string) {
	t.Helper()
	cache := NewCache("8.8.0")
	for _, source := range sources {
		if got := eval(cache, polls, source); !strings.HasPrefix(strings.TrimPrefix(got, "ERR "), want) {
			t.Errorf("%.80s: got %.200q, want %q", source, got, want)
		}
		if got := eval(cache, unlimited, "return select('#', pcall(math.max, 1))"); got != ":2\r\n" {
			t.Fatalf("after %.80s: %q", source, got)
		}
	}
}

func TestAbsurdMemoryFailsAlone(t *testing.T) {
	const tree = "local t={('x'):rep(1e4)} for i=1,15 do t={t,t} end "
	expectFailures(t, unlimited, "not enough memory",
		"return ('x'):rep(1e12)",
		"return pcall(string.rep, 'xx', 2^62)",
		"local s='x' while true do s=s..s end",
		"local t={} while true do t[#t+1]={} end",
		"local f while true do local g=f; f=function() return g end end",
		"local s=('x'):rep(1e5) return s:gsub('x', s)",
		"local t={} for i=1,1e4 do t[i]='' end return table.concat(t, ('x'):rep(1e5))",
		"local s,t=('x'):rep(1e6),{} for i=1,1000 do t[i]=s end return redis.call(unpack(t))",
		"return loadstring(('f()'):rep(1e6))",
		"return cjson.decode('['..('{},'):rep(1e6)..'1]')",
		"return cmsgpack.unpack('\\221\\0\\15\\0\\0'..('\\144'):rep(1e6))",
		tree+"return cjson.encode(t)", tree+"return cmsgpack.pack(t)", tree+"return t",
	)
}

func TestFewLargeCopiesAreNoticedInTime(t *testing.T) {
	const hold = " local t={} for i=1,200 do t[i]=make(i) end"
	expectFailures(t, unlimited, "not enough memory",
		"local s=('x'):rep(2^19) local function f(i) error(i..s) end local function make(i) return select(2, pcall(f, i)) end"+hold,
		"local function keep(...) return arg end local function grow(n, ...) if n>0 then return grow(n-1,"+strings.Repeat("1,", 200)+"...) end"+
			" local t={} for i=1,200 do t[i]=keep(...) end end grow(150)",
	)
}

func TestHugeSourceIsRefused(t *testing.T) {
	if got := eval(NewCache("8.8.0"), 0, strings.Repeat("f()", 3<<20)); !strings.Contains(got, "sources of up to 8388608 bytes") {
		t.Errorf("%.100s", got)
	}
}

func TestGarbageAndSparseKeysAreNotHeld(t *testing.T) {
	source := "local t={[6e7]=1} for i=1,100 do t.last=('x'):rep(1e6) end return #t.last"
	if got := eval(NewCache("8.8.0"), unlimited, source); got != ":1000000\r\n" {
		t.Error(got)
	}
}

func TestAnArrayMayTakeMostOfTheLimit(t *testing.T) {
	source := "local t={} for i=1,7e5 do t[i]=i end local s=('x'):rep(1e6) collectgarbage() return collectgarbage('count') < 15e3 and #t"
	if got := eval(NewCache("8.8.0"), unlimited, source); got != ":700000\r\n" {
		t.Error(got)
	}
}

func TestEndlessWorkCanBeStopped(t *testing.T) {
	expectFailures(t, 3, "stopped",
		"while true do end",
		"repeat until false",
		"for i=1,math.huge do end",
		"local function f() return f() end f()",
		"while true do pcall(function() while true do end end) end",
		"while true do xpcall(error, function() while true do end end) end",
		"while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
		"return ('a'):rep(50):find(('a*'):rep(50)..'b')",
		"table.insert({}, -2^52, 1)",
		"local t={} for i=1,3000 do t[i]=i*7919%1009 end table.sort(t)",
		"local k,t=('x'):rep(1e5),{a=1,b=1,c=1,d=1,e=1} for i=1,100 do local v=t[k] end",
		"local t={} for i=1,256 do t[-i]=1 end for i=1,200 do t[-i]=nil t[-i-256]=1 end",
		"local t={} t[1],t[2]=t,t return t",
	)
}

type roomyHost struct{ fakeHost }

func (*roomyHost) Memory() int64 { return 1 << 30 }

func TestDeepRecursionFailsAlone(t *testing.T) {
	cache := NewCache("8.8.0")
	for source, want := range map[string]string{
		"local function f() return f()" + strings.Repeat("+1", 90_000) + " end f()":     "stack overflow",
		"local t=setmetatable({},{__index=function(t,k) return t[k]+1 end}) return t.x": "stack overflow",
		"local function f() return ('x'):gsub('x',f) end f()":                           "stack overflow",
		"local function f() coroutine.wrap(f)() end f()":                                "C stack overflow",
		"return cmsgpack.unpack(('\\145'):rep(1e5))":                                    "stack overflow",
		"local c=cjson.new() c.decode_max_depth(1e9) return c.decode(('['):rep(1e5))":   "too many nested",
		"local c,t=cjson.new(),{} t[1]=t c.encode_max_depth(1e9) return c.encode(t)":    "excessive nesting",
		"return ('a'):rep(1e4):find(('a?'):rep(1e4))":                                   "pattern too complex",
		"assert(loadstring('return '..('{'):rep(1e4)..('}'):rep(1e4)))":                 "too many syntax levels",
		"assert(loadstring('f'..('()'):rep(1e6)))":                                      "too many syntax levels",
	} {
		program, err := cache.Load([]byte(source), false, roomy)
		if err != nil {
			t.Fatal(err)
		}
		failure := program.Run(&roomyHost{fakeHost{unlimited}}, nil, 0, new(resp.Writer))
		if failure == nil || !strings.Contains(failure.Text, want) {
			t.Errorf("%.80s: got %.200v, want %q", source, failure, want)
		}
	}
}

func TestCoroutinesEndWithTheirScript(t *testing.T) {
	cache := NewCache("8.8.0")
	before := runtime.NumGoroutine()
	const start = "for i=1,100 do coroutine.wrap(function() pcall(coroutine.yield) redis.call() end)() end "
	for _, ending := range []string{"return 1", "error('x')", "while true do end"} {
		eval(cache, 3, start+ending)
		if after := runtime.NumGoroutine(); after > before {
			t.Errorf("%s: %d goroutines, from %d", ending, after, before)
		}
	}
}

func TestCacheDropsOnlyTheLeastRecentlyEvaluated(t *testing.T) {
	cache := NewCache("8.8.0")
	load := func(n int, keep bool) []byte {
		program, err := cache.Load(fmt.Appendf(nil, "return %d", n), keep, roomy)
		if err != nil {
			t.Fatal(err)
		}
		return []byte(program.Name)
	}
	kept := load(-1, true)
	used := load(-2, false)
	idle := load(-3, false)
	for n := range maxEvaluated {
		load(n, false)
		cache.Use(cache.Find(used), roomy)
	}
	if scripts := cache.Len(); cache.Find(kept) == nil || cache.Find(used) == nil || cache.Find(idle) != nil || scripts != maxEvaluated+1 || cache.Evicted != 2 {
		t.Errorf("%d scripts, %d evicted", scripts, cache.Evicted)
	}
}

// No script may panic, or spoil the state for the next one.
func FuzzScript(f *testing.F) {
	f.Add("local a,b=... for k,v in pairs{1,x=2} do a=v..k end return {a,#ARGV,select(-1,1)}", "")
	f.Add("return {ARGV[1]:find(ARGV[1]), ARGV[1]:gsub(ARGV[1],ARGV[1])}", "(%b())%f[%w]%1[^a-c]-()$")
	f.Add("return ARGV[1]:format(1,2,3)", "%-5.2s%#x%q")
	f.Add("return cjson.encode(cjson.decode(ARGV[1]))", `{"a":[1e3,"\ud83d\ude00",null]}`)
	f.Add("return cmsgpack.pack(cmsgpack.unpack(ARGV[1]))", "\x82\xa1a\xcd\x01\x02\x01\x92\xc0\xca\x00\x00\x00\x00")
	f.Add("return {struct.unpack(ARGV[1], struct.pack(ARGV[1],1,2,3), 1)}", ">!4i3bc0")
	f.Add("local co=coroutine.wrap(function(...) return unpack({coroutine.yield(...)},1,2) end) return {co(1),co(2)}", "")
	f.Add("local t={3,1,2} table.sort(t) table.insert(t,2,table.remove(t,1)) return table.concat(t,ARGV[1],1,3):sub(-2,9):byte(1,2)", "")
	f.Fuzz(func(t *testing.T, source, arg string) {
		cache := NewCache("8.8.0")
		eval(cache, 10, source, arg)
		if got := eval(cache, 10, "return redis.call('x') + #ARGV[1]", "ab"); got != ":3\r\n" {
			t.Errorf("afterwards: %q", got)
		}
	})
}

func BenchmarkRateLimiter(b *testing.B) {
	program, err := NewCache("8.8.0").Load([]byte(`
		local count = redis.call('INCR', KEYS[1])
		if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
		return count <= tonumber(ARGV[1]) and 1 or 0`), true, roomy)
	if err != nil {
		b.Fatal(err)
	}
	host := new(fakeHost)
	words := [][]byte{[]byte("user:1234"), []byte("100"), []byte("60000")}
	out := new(resp.Writer)
	b.ReportAllocs()
	for b.Loop() {
		out.Rewind(0)
		if failure := program.Run(host, words, 1, out); failure != nil {
			b.Fatal(failure)
		}
	}
}

func TestValkeysNameForTheAPI(t *testing.T) {
	if got := eval(NewCache("8.8.0"), unlimited, "return server == redis and server.call('x')"); got != ":1\r\n" {
		t.Error(got)
	}
	const library = "#!lua name=lib\nserver.register_function('f', function() end)"
	if _, err := NewLibraries("8.8.0").Load(new(fakeHost), []byte(library), false); err != nil {
		t.Error(err)
	}
}

func TestSharedConstantsAndSitesStayApart(t *testing.T) {
	for source, want := range map[string]string{
		"return type(nil)..type('')..type(0)..type(false)..type('0')..type('nil')": "nilstringnumberbooleanstringstring",
		"return type('nil')..type('0')..type(false)..type(0)..type('')..type(nil)": "stringstringbooleannumberstringnil",
		"local a, b = 1 return (a + a) + (a + b)":                                  "local 'b'",
		"local a, b = 1 local function f() return a + b end return (a + a) + f()":  "upvalue 'b'",
		"local a, b = '' return (a .. a .. a) .. (a .. a .. b)":                    "local 'b'",
	} {
		if got := eval(NewCache("8.8.0"), unlimited, source); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
