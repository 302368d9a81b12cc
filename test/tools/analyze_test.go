package tools

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/tools/analyze"
)

const hostileName = "</script><img src=x onerror=\"document.title='hacked'\">\x1b[2J\u202e\t\xff"

// troubled returns an RDB file with one case of each finding.
func troubled(t *testing.T) string {
	redis := harness.Redis88.Start(t)
	c := redis.Client()
	fill(c, 1500, 1, `call('SET', 'session:' .. redis.sha1hex(i), text(200), 'PXAT', `+harness.FarDeadline+`)`)
	fill(c, 2, 1, `call('SET', 'session:' .. i, text(200))`)
	fill(c, 1200, 1, `call('SET', 'views:' .. i, i)`)
	fill(c, 90, 3, `call('HSET', 'user:' .. i .. ':cart', j, text(9)) call('HSET', 'user:' .. i .. ':profile', j, text(20))`)
	fill(c, 3, 1, `call('HSET', 'Users:' .. i .. ':cart', 'f', 'v')`)
	fill(c, 1, 6000, `call('RPUSH', 'queue', j)`)
	fill(c, 1, 130, `call('ZADD', 'ranks', j, 'm' .. j)`)
	fill(c, 1, 2000, `call('SADD', 'seen', j)`)
	for _, command := range [][]string{
		{"SETRANGE", "page", "20000", "x"}, {"SETRANGE", "video", "1100000", "x"}, {"SET", strings.Repeat("long ", 300), "v"},
		{"SADD", "shrunk", "1", "2", strings.Repeat("x", 100)}, {"SREM", "shrunk", strings.Repeat("x", 100)},
		{"SET", "\xac\xed\x00\x05t\x00\x01k", "v"}, {"HSET", "bean", "f", "\xac\xed\x00\x05sr"}, {"SETRANGE", hostileName, "90000", "x"},
	} {
		c.Must(command...)
	}
	return save(t, redis)
}

func TestAnalyzeMakesEveryFinding(t *testing.T) {
	type found struct {
		keys  int64
		worst string
	}
	got := map[string]found{}
	for _, f := range analysis(t, troubled(t)).Findings {
		got[f.Kind] = (found{f.Keys, string(f.Cases[0].Name)})
		if f.Bytes <= 0 || f.Remedy == "" || f.Approximate {
			t.Errorf("%+v is inexact, or lacks bytes or a remedy", f)
		}
	}
	want := map[string]found{
		"huge-key": {1, "video"}, "huge-string": {1, "video"}, "big-string": {2, hostileName}, "big-collection": {1, "queue"},
		"no-deadline": {1200, "views:*"}, "lost-deadline": {2, "session:*"}, "mass-expiry": {1500, "2100-01-01T00:00:00Z"},
		"past-threshold": {1, "ranks"}, "stuck-table": {1, "shrunk"}, "integer-set": {1, "seen"}, "java": {2, "bean"},
		"long-name": {1, strings.Repeat("long ", 300)}, "spellings": {3, "Users:"}, "tiny-strings": {1200, "views:*"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf(" got %#v\nwant %#v", got, want)
	}
}

func TestAnalyzeSummarizesAnySource(t *testing.T) {
	file := troubled(t)
	text := cairn(t, "analyze", file)
	expectAll(t, text, "2,895 keys, 1,500 with a deadline", "user:*:profile", "set hashtable", "> 365 d", `\u202e\t\xff`, "(10 of 2,895)", "Keys over 1 MB: 1 key")
	if strings.ContainsAny(text, "\x1b\u202e\t\x00") {
		t.Errorf("control codes in %q", text)
	}
	r := analysis(t, file, "--top", "2")
	if len(r.Biggest) != 2 || string(r.Biggest[0].Name) != "video" || string(r.Longest[0].Name) != "queue" || r.Longest[1].Elements != 2000 {
		t.Errorf("biggest %+v, longest %+v", r.Biggest, r.Longest)
	}
	for _, groups := range [][]analyze.Group{r.Databases, r.Types, r.Encodings, r.Sizes} {
		var keys, bytes int64
		for _, g := range groups {
			keys = keys + g.Keys
			bytes = bytes + g.CairnBytes
		}
		if keys != r.Keys || bytes != r.CairnBytes {
			t.Errorf("%+v does not add up to %+v", groups, r.Totals)
		}
	}
	if all := analysis(t, file, restore(t, file), write(t, "lines", cairn(t, "dump", file))); all.Keys != 3*r.Keys || len(all.Sources) != 3 {
		t.Errorf("three forms of %d keys give %d", r.Keys, all.Keys)
	}
	expectAll(t, cairn(t, "analyze", save(t, harness.Redis88.Start(t))), "0 keys", "No findings")
}

func TestAnalyzeListsHotAndIdleKeys(t *testing.T) {
	usage := func(policy, option string) analyze.Report {
		redis := harness.Redis88.Start(t, "--maxmemory-policy", policy)
		c := redis.Client()
		c.Must("MSET", "a", "v", "b", "v", "c", "v")
		c.Must("RESTORE", "b", "0", string(c.Must("DUMP", "a").Text), "REPLACE", option, "200")
		return analysis(t, save(t, redis))
	}
	if r := usage("allkeys-lfu", "FREQ"); len(r.Hottest) != 3 || string(r.Hottest[0].Name) != "b" || len(r.Idlest) > 0 {
		t.Errorf("hottest %+v, idlest %+v", r.Hottest, r.Idlest)
	}
	if r := usage("allkeys-lru", "IDLETIME"); len(r.Idlest) == 0 || string(r.Idlest[0].Name) != "b" || r.Idle[len(r.Idle)-1].Name != "≤ 5 min" {
		t.Errorf("idlest %+v, histogram %+v", r.Idlest, r.Idle)
	}
}

func TestAnalyzeRefusesAndLeavesNoReport(t *testing.T) {
	file := troubled(t)
	page := newPath(t, "report.html")
	refused(t, "at byte", "analyze", write(t, "cut.rdb", read(t, file)[:50000]), "--html", page)
	if _, err := os.Stat(page); err == nil {
		t.Error("a damaged file left a report")
	}
	refused(t, "at byte", "analyze", write(t, "claim.rdb", "REDIS0009\x00\x01k\x81\x80\x00\x00\x00\x00\x00\x00\x00text"))
	refused(t, "exists", "analyze", file, "--html", file)
	for words, flags := range map[string][]string{"--top": {"--top", "0"}, "punctuation": {"--separators", "a"}, "standard input": {"-", "-"}} {
		refused(t, words, slices.Concat([]string{"analyze", file}, flags)...)
	}
}
