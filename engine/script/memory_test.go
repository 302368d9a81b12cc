package script

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/resp"
)

// The tests here read the size of the heap, so none of them runs in parallel.

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// watchingHost has fakeHost's limit of 16 MiB. It answers HMGET with a short and a long
// string, and takes the command LOOK as the moment at which to measure the process.
type watchingHost struct {
	fakeHost
	heap       int64
	goroutines int
	// others is what other clients allocate at each poll.
	others  int
	uploads [][]byte
}

var shortAndLong = fmt.Appendf(nil, "*2\r\n$20\r\n%020d\r\n$262144\r\n%0262144d\r\n", 1, 2)

func (h *watchingHost) Call(args [][]byte, _ bool) ([]byte, error) {
	if string(args[0]) == "HMGET" {
		return shortAndLong, nil
	}
	h.heap, h.goroutines = liveHeap(), runtime.NumGoroutine()
	return one, nil
}

func (h *watchingHost) Poll() error {
	if len(h.uploads) < 64 {
		h.uploads = append(h.uploads, make([]byte, h.others))
	}
	return nil
}

// expect runs a script that must give an integer.
func (h *watchingHost) expect(t *testing.T, want int, source string) {
	t.Helper()
	program, err := NewCache("8.8.0").Load([]byte(source), false, roomy)
	if err != nil {
		t.Fatal(err)
	}
	var out resp.Writer
	failure := program.Run(h, nil, 0, &out)
	if failure != nil || string(out.Buf) != ":"+strconv.Itoa(want)+"\r\n" {
		t.Errorf("%s: got %q and %v, want %d", source, out.Buf, failure, want)
	}
}

func TestAPartDoesNotKeepItsWhole(t *testing.T) {
	for _, part := range []string{
		"big:sub(1, 20)",
		"big:match('^%d+x')",
		"big:match('^(%d+)')",
		"select(3, big:find('^(%d+)'))",
		"big:gmatch('%d+')()",
		"(function() local got big:gsub('^%d+', function(s) got = s end) return got end)()",
		"(function() local got big:gsub('^%d+', setmetatable({}, {__index = function(_, s) got = s end})) return got end)()",
		`cjson.decode('{"id":"first","rest":"'..big..'"}').id`,
		`next(cjson.decode('{"id":"'..big..'"}'))`,
		"cmsgpack.unpack(cmsgpack.pack({'first', big}))[1]",
		"cmsgpack.unpack(cmsgpack.pack(('y'):rep(40), big))",
		"struct.unpack('c20', big)",
		"struct.unpack('s', 'first\\0'..big)",
		"redis.call('HMGET')[1]",
	} {
		host := new(watchingHost)
		before := liveHeap()
		host.expect(t, 100, "local kept, tail = {}, ('x'):rep(2^18) for i = 1, 100 do local big = i..tail kept[i] = "+part+" end redis.call('LOOK') return #kept")
		if grown := host.heap - before; grown > 4<<20 {
			t.Errorf("%s keeps %d bytes", part, grown)
		}
	}
}

func TestAScriptIsNotChargedForWhatItCannotReach(t *testing.T) {
	const big = "local function big(i) return (i..''):rep(9e6) end "
	for _, source := range []string{
		"for i = 1, 4 do local s = big(i) end",
		"do local a, b, s = 1, 2, big(1) end big(2)",
		"local function f() local a, b, c, s = 1, 2, 3, big(1) end f() local function g() big(2) local a, b, c, d, e end g()",
		"pcall(function() local s = big(1) error() end) big(2)",
		"local co = coroutine.create(function() local s = big(1) error() end) coroutine.resume(co) big(2)",
		"local co = coroutine.wrap(function() coroutine.yield(big(1)) end) co() big(2)",
		"cjson.decode('['..('1,'):rep(5e5)..'1]') big(2)",
		"local t = {} for i = 1, 5e4 do t[i] = (i < 3000 and i or i % 3)..('x'):rep(1000) end",
		"local t = {} for i = 1, 200 do t[i] = redis.call('HMGET')[2] end",
	} {
		new(watchingHost).expect(t, 1, big+source+" return 1")
	}
}

func TestAScriptIsNotChargedForOthers(t *testing.T) {
	host := &watchingHost{others: 1 << 20}
	host.expect(t, 1, "for i = 1, 1e6 do end return 1")
}

func TestAbandonedCoroutinesEnd(t *testing.T) {
	for _, abandon := range []string{
		"coroutine.wrap(function() local s = i..('x'):rep(1e4) coroutine.yield() end)()",
		"local co co = coroutine.create(function() pcall(coroutine.yield, co) error(co) end) coroutine.resume(co)",
		"for _ in coroutine.wrap(function() coroutine.yield(1) end) do break end",
	} {
		host := new(watchingHost)
		host.expect(t, 1, "for i = 1, 2e4 do "+abandon+" end return redis.call('LOOK')")
		if host.goroutines > 5000 {
			t.Errorf("%s: %d goroutines", abandon, host.goroutines)
		}
	}
}

// waiting lists the places in which a value waits while other code runs. In each, make() gives the value and run() is that code.
var waiting = []string{
	"return make() + run()",
	"return make() < run() and got",
	"return make()[run()]",
	"return make()(run())",
	"return make():method(run())",
	"return make() .. run()",
	"make()[run()] = 1 return got",
	"make().x = run() return got",
	"local t = {} t[make()] = run() return next(t)()",
	"return ({make(), run()})[1]()",
	"return ({x = make(), y = run()}).x()",
	"return next({[make()] = run()})()",
	"for _, v in pairs({0, make()}) do if v == 0 then run() else return v() end end",
	"local n = 0 for _ in function(v) n = n + 1 if n == 2 then got = v() else return 1 end end, make() do run() end return got",
	"return (function(v) return function() run() return v() end end)(make())()",
	"return (function(...) run() return (...)() end)(make())",
	"return coroutine.wrap(function() local v = make() coroutine.wrap(run)() return v() end)()",
	"local co = coroutine.wrap(function() local v = make() coroutine.yield() return v() end) co() run() return co()",
	"local t = {make(), 0} table.sort(t, function(a, b) t[1], b = nil run() return true end) return t[2]()",
}

func TestAWaitingValueKeepsItsCoroutine(t *testing.T) {
	const prelude = `local got
		local function resume(self) got = self.co() return got end
		local meta = {__add = resume, __call = resume, __concat = resume, __newindex = resume, __lt = resume,
			__index = function(self, key) if key == 'method' then return resume end return resume(self) end}
		local function make()
			local co = coroutine.wrap(function() coroutine.yield() return 1 end)
			co()
			return setmetatable({co = co}, meta)
		end
		local function run() collectgarbage() return setmetatable({}, meta) end `
	for _, source := range waiting {
		new(watchingHost).expect(t, 1, prelude+source)
	}
}

func TestMemoryIsSeenWhereverItWaits(t *testing.T) {
	const prelude = "local n = 0 local function big() n = n + 1 return n..('x'):rep(1e6) end "
	var sources []string
	for _, body := range []string{
		"return big() == f()",
		"return big() + f()",
		"return ({big()})[f()]",
		"return {x = big(), f()}",
		"for i = big(), f() do end",
		"for _ in big():gmatch('x') do f() end",
		"(function() local s = big() return function() f() return s end end)()()",
		"('ab'):gsub('.', function(c) return c == 'a' and big() or f() end)",
		"local first = true load(function() if first then first = false return big() end f() end)",
		"coroutine.wrap(function() local s = big() f() end)()",
	} {
		sources = append(sources, prelude+"local function f() if n < 100 then "+body+" end error('unseen') end f()")
	}
	sources = append(sources,
		"local t = {} for i = 1, 1e4 do t[i] = coroutine.wrap(function() coroutine.yield() end) t[i]() end",
		"local t = {} for i = 1, 100 do t[i] = loadstring(('a.b'..i..'()\\n'):rep(5000)) end",
		"local t = {} for i = 1, 1e6 do t[i..''] = true end",
	)
	expectFailures(t, unlimited, "not enough memory", sources...)
}

// expectNear compares an account with the heap.
func expectNear(t *testing.T, what string, counted, measured int64) {
	t.Helper()
	t.Logf("%s: counted %d, measured %d, %.2f", what, counted, measured, float64(counted)/float64(measured))
	if counted < measured*3/4 || counted > measured*3/2 {
		t.Errorf("%s: counted as %d bytes, and takes %d", what, counted, measured)
	}
}

// longSource repeats a line, with its number in place of each $, up to 150 kB.
func longSource(first int, line string) []byte {
	source := []byte("local x, t = 0, {}\n")
	for n := first; len(source) < 150_000; n++ {
		source = append(source, strings.ReplaceAll(line, "$", strconv.Itoa(n))...)
	}
	return source
}

func TestCacheCountsItsCode(t *testing.T) {
	for _, line := range []string{
		"x = x + $\n",
		"x=x+1 ",
		"x, t[$] = t.a, -x\n",
		"t[$] = 'value $'\n",
		"if ARGV[1] == 'a$' then redis.call('SET', KEYS[1], x .. ':$') end\n",
		"t.f$ = function(a, b) local c = a * b for i = 1, c do x = x + i end return c end\n",
		"t = {1, 2, 3, $, name = 'n$', {true, false}}\n",
		"t[$] = function(KEYS, ARGV) return $ end\n",
		"-- comment $\n",
		"x()",
		"x=x<x..x ",
		"x,t=x()",
	} {
		source := longSource(0, line)
		cache := NewCache("8.8.0")
		before := liveHeap()
		if _, err := cache.Load(source, true, roomy); err != nil {
			t.Fatal(err)
		}
		expectNear(t, line, cache.Usage().Total(), liveHeap()-before)
		runtime.KeepAlive(cache)
		runtime.KeepAlive(source)
	}
}

// Redis's own tests allow 14.5 MB for 50,000 such libraries.
func TestASmallFunctionHasLittleCode(t *testing.T) {
	libraries := NewLibraries("8.8.0")
	const source = "#!lua name=lib\nredis.register_function('f', function(KEYS, ARGV) return 1 end)"
	if _, err := libraries.Load(new(fakeHost), []byte(source), false); err != nil {
		t.Fatal(err)
	}
	if code := libraries.Usage().Compiled - machineBytes; code > 280 {
		t.Errorf("%d bytes of code", code)
	}
}

func TestTablesAreCounted(t *testing.T) {
	for _, fill := range []string{
		"t[i] = i",
		"t[1e5 - i] = i",
		"t['key:' .. i] = i",
		"t[i] = {id = i, name = 'x', seen = true}",
		"t[i] = {} t[i].id = i",
		`t[i] = cjson.decode('{"a":1,"b":[1,2,3]}')`,
		"t[struct.unpack('<d', struct.pack('<II', 1e6 - i, 2^30 + i))] = i",
	} {
		libraries := NewLibraries("8.8.0")
		host := &roomyHost{fakeHost{unlimited}}
		before := liveHeap()
		source := "#!lua name=lib\nlocal t = {} redis.register_function('f', function() for i = 1, 2e4 do " + fill + " end end)"
		if _, err := libraries.Load(host, []byte(source), false); err != nil {
			t.Fatal(err)
		}
		if failure := libraries.Find([]byte("f")).Run(host, nil, 0, new(resp.Writer)); failure != nil {
			t.Fatal(failure)
		}
		libraries.Recount()
		expectNear(t, fill, libraries.Usage().Total(), liveHeap()-before)
		runtime.KeepAlive(libraries)
	}
}

func TestCacheCompilesAgainWhatHadNoRoom(t *testing.T) {
	cache := NewCache("8.8.0")
	limits := Limits{Script: unlimited, Server: 8 << 20}
	before := liveHeap()
	var names []string
	for n := range 8 {
		program, err := cache.Load(fmt.Appendf(longSource(n, "x = $\n"), "return %d", n), true, limits)
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, program.Name)
	}
	// A script that was accepted once is not held to a later, lower limit.
	limits.Script = 1 << 20
	for n, name := range names {
		var out resp.Writer
		failure := cache.Use(cache.Find([]byte(name)), limits).Run(&fakeHost{unlimited}, nil, 0, &out)
		if failure != nil || string(out.Buf) != fmt.Sprintf(":%d\r\n", n) {
			t.Errorf("script %d: %q, %v", n, out.Buf, failure)
		}
	}
	if compiled := cache.Usage().Compiled; compiled > leastCompiled+machineBytes {
		t.Errorf("%d bytes of code", compiled)
	}
	expectNear(t, "the cache", cache.Usage().Total(), liveHeap()-before)
	runtime.KeepAlive(cache)
}

func TestEvaluatedSourcesLeaveRoomForData(t *testing.T) {
	cache := NewCache("8.8.0")
	limits := Limits{Script: unlimited, Server: 4 << 20}
	for n := range 50 {
		if _, err := cache.Load(longSource(n, "-- $\n"), n == 0, limits); err != nil {
			t.Fatal(err)
		}
	}
	// Thirteen fit in half of maxmemory, and the first was loaded for good.
	if cache.Len() != 14 || cache.Find([]byte(digest(string(longSource(0, "-- $\n"))))) == nil {
		t.Errorf("%d scripts stay", cache.Len())
	}
}

func TestLibraryVariablesAreCounted(t *testing.T) {
	const source = `#!lua name=lib
		local kept = {}
		redis.register_function('keep', function(_, args) kept[args[1]] = {args[1]} end)
		redis.register_function('forget', function() kept = {} end)`
	libraries := NewLibraries("8.8.0")
	host := &fakeHost{unlimited}
	before := liveHeap()
	if _, err := libraries.Load(host, []byte(source), false); err != nil {
		t.Fatal(err)
	}
	call := func(name string, times int) {
		function := libraries.Find([]byte(name))
		long := make([]byte, 200)
		for n := range times {
			words := [][]byte{fmt.Appendf(nil, "%040d", n), long}
			if failure := function.Run(host, words, 0, new(resp.Writer)); failure != nil {
				t.Fatal(failure)
			}
		}
	}
	call("keep", 30_000)
	expectNear(t, "the library", libraries.Usage().Total(), liveHeap()-before)
	call("forget", 30_000)
	if usage := libraries.Usage(); usage.Total() > 2*machineBytes {
		t.Errorf("after forgetting: %+v", usage)
	}
	libraries.Delete("lib")
	if usage := libraries.Usage(); usage != (Usage{Compiled: machineBytes}) {
		t.Errorf("after deleting: %+v", usage)
	}
}

func TestNothingOfAScriptStaysInItsArguments(t *testing.T) {
	cache := NewCache("8.8.0")
	before := liveHeap()
	eval(cache, unlimited, "ARGV[1] = ('x'):rep(8e6) error(ARGV[1]:sub(1e6), 0)")
	if grown := liveHeap() - before; grown > 1<<20 {
		t.Errorf("%d bytes stay", grown)
	}
	runtime.KeepAlive(cache)
}

func TestALibraryNeverKeepsTextThatWasLentToAnother(t *testing.T) {
	// A census meets the stale slots of a loop whose iterator has yet to return, and has equal strings share their bytes.
	const borrower = `#!lua name=borrower
		redis.register_function('borrow', function(_, args)
			local s = args[1]
			local a, b, c, d, e, f, g, h = s, s, s, s, s, s, s, s
		end)`
	const keeper = `#!lua name=keeper
		local kept
		redis.register_function('keep', function()
			local large = ('x'):rep(2e6)
			for a, b, c, d, e, f in function() local s = ('a'):rep(200) collectgarbage() kept = s end do end
		end)
		redis.register_function('show', function() return kept end)`
	libraries := NewLibraries("8.8.0")
	host := &fakeHost{unlimited}
	for _, source := range []string{borrower, keeper} {
		if _, err := libraries.Load(host, []byte(source), false); err != nil {
			t.Fatal(err)
		}
	}
	call := func(name, letter string) string {
		var out resp.Writer
		words := [][]byte{[]byte(strings.Repeat(letter, 200))}
		if failure := libraries.Find([]byte(name)).Run(host, words, 0, &out); failure != nil {
			t.Fatal(failure)
		}
		return string(out.Buf)
	}
	call("borrow", "a") // The first run shows how much there is to lend.
	call("borrow", "a")
	call("keep", "")
	call("borrow", "b")
	if got := call("show", ""); !strings.Contains(got, strings.Repeat("a", 200)) {
		t.Errorf("the library has %.20q", got)
	}
}
