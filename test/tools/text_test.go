package tools

import (
	"encoding/csv"
	"encoding/json"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/cairn/cairn/test/harness"
)

const someKeys = `{"key":"user:1","type":"hash","value":[["name","Ann"],["token","t",4102444800000]]}
{"key":"user:2","type":"string","deadline":4102444800000,"value":"twenty bytes of text"}
{"key":{"base64":"rO0ABQ=="},"type":"list","value":["a",{"base64":"/w=="}]}
{"db":3,"key":"ranks","type":"zset","deadline":4000000000000,"value":[["a",-1.5],["b","inf"]]}
`

func TestDumpFilters(t *testing.T) {
	t.Parallel()
	file := export(t, write(t, "keys.jsonl", someKeys))
	for flags, want := range map[string]string{
		"--db 3":                      "ranks",
		"--type hash,zset":            "ranks user:1",
		"--match user:[2-9]":          "user:2",
		"--match \xac*":               `\xac\xed\x00\x05`,
		"--min-size 21 --max-size 21": "ranks user:2",
		"--min-size 1kb":              "",
		"--persistent --type hash":    "user:1",
		"--volatile":                  "ranks user:2",
		"--due-before 2099-01-01":     "ranks",
		"--due-after 2099-01-01":      "user:2",
	} {
		rows, err := csv.NewReader(strings.NewReader(cairn(t, append([]string{"dump", file, "--format", "csv", "--no-values"}, strings.Fields(flags)...)...))).ReadAll()
		harness.Check(t, err)
		var keys []string
		for _, row := range rows[1:] {
			keys = append(keys, row[1])
		}
		slices.Sort(keys)
		if strings.Join(keys, " ") != want {
			t.Errorf("%s: got %q, want %q", flags, keys, want)
		}
	}
	expectAll(t, cairn(t, "dump", file, "--min-size", "21", "--db", "3"), `"value":[["a",-1.5],["b","inf"]]`)
}

func TestGetShowsOneKey(t *testing.T) {
	t.Parallel()
	file := export(t, write(t, "keys.jsonl", someKeys))
	expectAll(t, cairn(t, "get", file, "ranks", "--db", "3"), "zset", "skiplist", "2096-10-02T07:06:40.000Z", "21 bytes", `"a" -1.5`)
	expectAll(t, cairn(t, "get", file, "user:1"), `"token" "t" until 2100-01-01`)
	expectAll(t, cairn(t, "get", file, "--escape", `\xac\xed\x00\x05`), `"\xff"`)
	refused(t, `no key "ranks" in database 0`, "get", file, "ranks")
}

func TestDeadlinesAreJudgedAsOfTheFile(t *testing.T) {
	t.Parallel()
	// Written at second 100, with keys that are due at 99.999 and at 100.001.
	file := write(t, "old.rdb", "REDIS0004\xfa\x05ctime\x03100"+
		"\xfc\x9f\x86\x01\x00\x00\x00\x00\x00\x00\x04gone\x01v\xfc\xa1\x86\x01\x00\x00\x00\x00\x00\x00\x04live\x01v\xff")
	var report struct{ Keys, Expired int }
	harness.Check(t, json.Unmarshal([]byte(cairn(t, "inspect", file, "--json")), &report))
	if report.Keys != 1 || report.Expired != 1 {
		t.Errorf("got %+v", report)
	}
	cairn(t, "get", file, "live")
	refused(t, "has no key", "get", file, "gone")
}

func TestGetTakesANameAsItIsPrinted(t *testing.T) {
	t.Parallel()
	lines := write(t, "keys.jsonl", `{"key":"é\"\\\f\u000b\u009b\u202e\udb40\udc01","type":"string","value":"found"}`)
	for _, printed := range []string{`é\"\\\f\v\u009b\u202e\U000e0001`, `é"\\\f\v\xc2\x9b\u202e\U000e0001`} {
		expectAll(t, cairn(t, "get", lines, "--escape", printed), `"é\"\\\f\v\u009b\u202e\U000e0001"`, "found")
	}
	refused(t, "must start an escape", "get", lines, "--escape", `a\q`)
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	const hostile = `=1+1;@x\u001b[2J\u009b\u202e\r\t\u007f`
	lines := write(t, "keys.jsonl", `{"key":"`+hostile+`","type":"hash","value":[["-2+3"," +cmd"],["-5","\t=1"],["a;=b","@x"]]}`)
	empty := write(t, "empty.rdb", "REDIS0004\xfa\x09redis-ver\x04\x1b\xc2\x9b!\xff")
	var name string
	harness.Check(t, json.Unmarshal([]byte(`"`+hostile+`"`), &name))
	for _, args := range [][]string{
		{"dump", lines}, {"dump", lines, "--format", "csv"}, {"get", lines, name}, {"get", empty, name}, {"diff", empty, lines},
		{"diff", empty, lines, "--json"}, {"inspect", empty}, {"inspect", empty, "--json"},
	} {
		o := runWith(t, "", args...)
		if text := o.stdout + o.stderr; text == "" || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("%q printed %q", args, text)
		}
	}
	expectAll(t, cairn(t, "dump", lines, "--format", "csv"), `0,'=1+1;'@x\x1b[2J`, ",'-2+3,' +cmd,", `,-5,\t=1,`, ",a;'=b,'@x,")
}

func TestDiff(t *testing.T) {
	t.Parallel()
	before := write(t, "a.jsonl", someKeys)
	edit := strings.NewReplacer(`"Ann"`, `"Annie"`, `"user:2"`, `"cart:2"`, "4000000000000", "4000000000001")
	after := write(t, "b.jsonl", edit.Replace(someKeys))
	o := runWith(t, "", "diff", before, after)
	if want := `+ db0 "cart:2" string, 20 bytes
~ db0 "user:1" hash, other value, 13 to 15 bytes
- db0 "user:2" string, 20 bytes
~ db3 "ranks" zset, other deadline, 18 to 18 bytes
1 added, 1 removed, 2 changed, 1 the same; +2 bytes

prefix   added  removed  changed  bytes
"cart:"  1      0        0        +26
"user:"  0      1        1        -24
(none)   0      0        1        +0
`; o.stdout != want || o.status != 1 {
		t.Errorf("status %d and\n%s", o.status, o.stdout)
	}
	expectAll(t, runWith(t, "", "diff", before, after, "--ignore-deadlines", "--summary", "--json").stdout, `"changed":1,"growth":2,"same":2`)
	if o := runWith(t, "", "diff", before, newPath(t, "missing")); o.status != 2 {
		t.Errorf("status %d for a missing file", o.status)
	}
	for _, c := range []struct {
		of, a, b string
		status   int
	}{
		{"set", `["a","b"]`, `["b","a"]`, 0}, {"list", `["a","b"]`, `["b","a"]`, 1}, {"list", `["ab","c"]`, `["a","bc"]`, 1},
		{"zset", `[["a",0]]`, `[["a",-0.0]]`, 0}, {"zset", `[["a",1],["b",2]]`, `[["a",2],["b",1]]`, 1},
		{"hash", `[["a","1"],["b","2"]]`, `[["a","2"],["b","1"]]`, 1},
	} {
		start := `{"key":"k","type":"` + c.of + `","value":`
		if o := runWith(t, start+c.a+"}", "diff", "-", write(t, "b", start+c.b+"}")); o.status != c.status {
			t.Errorf("%s against %s: status %d", c.a, c.b, o.status)
		}
	}
}

func TestDumpStreamsHugeElements(t *testing.T) {
	harness.Slow(t)
	redis := harness.Redis88.Start(t)
	c := redis.Client()
	huge := strings.Repeat("0123456789", 400_000)
	c.Must("RPUSH", "list", "before", huge, huge, "after")
	c.Must("SADD", "set", "small", huge)
	c.Must("ZADD", "zset", "1", huge)
	c.Must("HSET", "hash", "a", huge, huge, "b", "c", "d")
	c.Must("HPEXPIREAT", "hash", harness.FarDeadline, "FIELDS", "1", "a")
	file := save(t, redis)
	want := digest(c)
	for _, from := range []string{file, export(t, restore(t, file))} { // with compression and without
		cairn(t, "diff", from, write(t, "lines", cairn(t, "dump", from)))
		c.Must("FLUSHALL")
		pipe := exec.Command(harness.Tool(t, "redis", "redis-cli"), "-u", "redis://"+redis.Addr(), "--pipe")
		pipe.Stdin = strings.NewReader(cairn(t, "dump", from, "--format", "resp"))
		harness.Check(t, pipe.Run())
		if digest(c) != want {
			t.Error("the commands make other data")
		}
		rows, err := csv.NewReader(strings.NewReader(cairn(t, "dump", from, "--format", "csv", "--type", "list"))).ReadAll()
		harness.Check(t, err)
		elements := map[string]string{}
		for _, row := range rows[1:] {
			elements[row[4]] += row[6]
		}
		if len(rows) != 11 || !maps.Equal(elements, map[string]string{"0": "before", "1": huge, "2": huge, "3": "after"}) {
			t.Errorf("%d rows do not spell the list", len(rows))
		}
	}
}
