package tools

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/tools/analyze"
)

func analysis(t *testing.T, args ...string) (report analyze.Report) {
	t.Helper()
	harness.Check(t, json.Unmarshal([]byte(cairn(t, append([]string{"analyze", "--json"}, args...)...)), &report))
	return report
}

// fill has Redis run Lua for each i up to keys and j up to elements. There, k
// is a name that has i in it, and text(n) is n random letters.
func fill(c *harness.Client, keys, elements int, lua string) {
	c.Must("EVAL", fmt.Sprintf(`
		local call, random, letters = redis.call, math.random, {}
		for i = 1, 4096 do letters[i] = string.char(random(97, 122)) end
		letters = table.concat(letters):rep(64)
		local function text(n) local at = random(4096) return letters:sub(at, at + n - 1) end
		for i = 1, %d do local k = 'app:item:' .. i for j = 1, %d do %s end end`, keys, elements, lua), "0")
}

// Each kind of data is judged alone, so that errors cannot cancel out.
func TestEstimatesAreWithin15PercentOfTheServers(t *testing.T) {
	harness.Slow(t)
	redis := harness.Redis88.Start(t)
	c := redis.Client()
	for _, data := range []struct {
		name           string
		keys, elements int
		lua            string
	}{
		{"counters", 40000, 1, `call('SET', k, random(1e6))`},
		{"short strings with deadlines", 25000, 1, `call('SET', k, text(random(40)), 'EX', 9999)`},
		{"long names", 8000, 1, `call('SET', k .. text(random(300)), text(random(300)))`},
		{"large strings", 100, 1, `call('SET', k, text(random(200000)))`},
		{"small hashes", 6000, 6, `call('HSET', k, 'field' .. j, j % 2 == 0 and random(1e5) or text(random(30)))`},
		{"hashes of long values", 600, 8, `call('HSET', k, 'field' .. j, text(random(500)))`},
		{"hashes of huge values", 10, 12, `call('HSET', k, 'field' .. j, text(random(60000)))`},
		{"a huge hash", 1, 50000, `call('HSET', k, 'user:' .. j, text(random(30)))`},
		{"small hashes with deadlines", 4000, 4, `call('HSETEX', k, 'EX', 9999, 'FIELDS', 1, 'f' .. j, text(10))`},
		{"large hashes with deadlines", 20, 900, `call('HSETEX', k, 'EX', 9999 + j, 'FIELDS', 1, 'f' .. j, text(10))`},
		{"small lists", 6000, 6, `call('RPUSH', k, text(random(30)))`},
		{"long lists", 2, 25000, `call('RPUSH', k, j % 3 == 0 and j or text(random(90)))`},
		{"sets of integers", 8000, 6, `call('SADD', k, random(10 ^ (i % 7 + 2)))`},
		{"small sets", 6000, 6, `call('SADD', k, text(12))`},
		{"large sets", 60, 700, `call('SADD', k, i % 2 == 0 and j * 7 or j .. text(20))`},
		{"small sorted sets", 6000, 6, `call('ZADD', k, i % 2 == 0 and random() or j, text(10))`},
		{"large sorted sets", 100, 300, `call('ZADD', k, random(), j .. text(random(30)))`},
		{"a huge sorted set", 1, 50000, `call('ZADD', k, j, 'player:' .. j)`},
		{"small streams", 3000, 4, `call('XADD', k, '*', 'event', text(20))`},
		{"a stream with pending entries", 1, 30000, `call('XADD', k, 1.7e12 + j * 7, 'user', j, 'event', text(random(40)))
			if j == 5000 then call('XGROUP', 'CREATE', k, 'g', 0) call('XREADGROUP', 'GROUP', 'g', 'c', 'STREAMS', k, '>') end`},
	} {
		c.Must("FLUSHALL")
		fill(c, data.keys, data.elements, data.lua)
		file := save(t, redis)
		t.Run(data.name, func(t *testing.T) {
			report := analysis(t, file)
			expectUsed(t, "Redis", loaded(t, harness.Redis88, file), report.RedisBytes)
			node := harness.NewCairn(t)
			node.Dir = restore(t, file)
			harness.Check(t, node.Start())
			expectUsed(t, "Cairn", node.Client(), report.CairnBytes)
			if report.Keys != int64(data.keys) {
				t.Errorf("%d keys, want %d", report.Keys, data.keys)
			}
		})
	}
}

// expectUsed compares an estimate with the used_memory that a server gives up with its keys.
func expectUsed(t *testing.T, server string, c *harness.Client, estimate int64) {
	t.Helper()
	used := func() int64 {
		n, err := c.InfoInt("memory", "used_memory")
		harness.Check(t, err)
		return n
	}
	c.Must("CONFIG", "SET", "latency-tracking", "no") // Each command's first call would allocate.
	used()
	full := used()
	c.Must("FLUSHALL", "SYNC")
	actual := full - used()
	off := 100 * float64(estimate-actual) / float64(actual)
	t.Logf("%s uses %d bytes, and the estimate is %d: %+.1f%%", server, actual, estimate, off)
	if math.Abs(off) > 15 {
		t.Fail()
	}
}
