package durability

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/cairn/cairn/test/harness"
)

// pause returns a moment that lies strictly between the writes before it and those after.
func pause() string {
	time.Sleep(3 * time.Millisecond)
	defer time.Sleep(3 * time.Millisecond)
	return time.Now().Format(time.RFC3339Nano)
}

func TestRestoreReachesEveryMomentOfARunningServer(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t)
	states := map[string]harness.Contents{}
	for i := range 6 {
		c := node.Client()
		states[pause()] = c.Contents()
		populate(c, fmt.Sprint(i))
		switch i {
		case 1, 3:
			c.Must("SAVE")
		case 2:
			node.Crash()
		case 4:
			c.Must("FLUSHALL")
		}
	}
	harness.Eventually(t, "history is compressed", func() bool { return len(glob(t, node.Dir, "log", "*.logz")) > 0 })
	for moment, want := range states {
		dir := newPath(t)
		cairn(t, "restore", node.Dir, "--to", dir, "--at", moment).exits(0, "cairn serve --dir "+dir)
		sameContents(t, want, serveOn(t, dir))
	}
}

func TestRestoreRefusesWhatItCannotDo(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--history-retention", "0")
	c := node.Client()
	dir := newPath(t)
	early := pause()
	populate(c, "a")
	c.Must("SAVE")
	harness.Check(t, c.AwaitInfo("persistence", "history_oldest_seq", 8))
	harness.Eventually(t, "the covered log is gone", func() bool {
		c.Must("SAVE")
		return cairn(t, "log", node.Dir).exits(0).stdout == ""
	})
	c.Must("SET", "k", "v")
	harness.Check(t, node.Stop())
	defer unchanged(t, node.Dir)()

	for _, moment := range [][]string{{"--at", early}, {"--at", "2099-01-01"}, {"--before", "8"}, {"--before", "11"}} {
		cairn(t, "restore", node.Dir, "--to", dir, moment[0], moment[1]).exits(1, "outside the history", "(--before 9)", "(--before 10)")
	}
	cairn(t, "restore", node.Dir, "--to", dir, "--at", "yesterday").exits(2, "RFC 3339")
	cairn(t, "restore", node.Dir, "--to", node.Dir).exits(1, "nothing is ever overwritten")
	cairn(t, "restore", last(glob(t, node.Dir, "snapshots", "*")), "--to", dir, "--before", "9").exits(1, "has no history")
	cairn(t, "restore", node.Dir, "--to", dir, "--before", "9", "--dry-run").exits(0, "Would restore 7 keys")
	if len(glob(t, dir)) > 0 {
		t.Error("the target was made all the same")
	}
}

func TestRestoreKeepsShiftsOrDropsDeadlines(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t)
	c := node.Client()
	c.Must("DEBUG", "SET-ACTIVE-EXPIRE", "0")
	c.Must("SET", "expired", "v", "PX", "1")
	c.Must("HSET", "hash", "f", "v")
	c.Must("HEXPIRE", "hash", "1000", "FIELDS", "1", "f")
	c.Must("SET", "later", "v", "EX", "1000")
	pause()
	c.Must("SET", "soon", "v", "PX", "500")
	deadlines := func(c *harness.Client) [2]int64 {
		return [2]int64{c.Must("PEXPIRETIME", "later").Int, c.Must("HPEXPIRETIME", "hash", "FIELDS", "1", "f").Items[0].Int}
	}
	original := deadlines(c)
	node.Kill()
	time.Sleep(600 * time.Millisecond)

	restored := func(mode string) *harness.Client {
		dir := newPath(t)
		cairn(t, "restore", node.Dir, "--to", dir, "--deadlines", mode).exits(0, "Restored 3 keys", "1 of them are by now past")
		c := serveOn(t, dir)
		c.Expect(":0", "EXISTS", "expired")
		return c
	}
	kept := restored("keep")
	shifted := deadlines(restored("shift"))
	dropped := restored("drop")
	kept.Expect(":0", "EXISTS", "soon")
	dropped.Expect(":-1", "TTL", "soon")
	delay := shifted[0] - original[0]
	if deadlines(kept) != original || deadlines(dropped) != [2]int64{-1, -1} || delay < 500 || shifted[1]-original[1] != delay {
		t.Errorf("%v was kept as %v, shifted to %v and dropped to %v", original, deadlines(kept), shifted, deadlines(dropped))
	}
}

func TestLogSaysWhenAndWhyAKeyWent(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t)
	c := node.Client()
	c.Must("SET", "other", "k")
	c.Must("MSET", "a", "1", "k", "\x1b[2J\xff")
	c.Must("SAVE")
	c.Must("DEL", "k")
	middle := pause()
	c.Must("SET", "k", "v", "PX", "1")
	pause()
	c.Must("GET", "k")
	c.Must("FLUSHDB")

	listed := func(args ...string) string {
		text := cairn(t, append([]string{"log", node.Dir}, args...)...).exits(0).stdout
		return regexp.MustCompile(` \d{4}-\S+| PXAT \d+`).ReplaceAllString(text, "")
	}
	before := "2 db0 client MSET a 1 k \"\\x1b[2J\\xff\"\n3 db0 client DEL k\n"
	after := "4 db0 client SET k v\n5 db0 expired DEL k\n6 db0 client FLUSHDB\n"
	for want, args := range map[string][]string{
		before + after:           {"--key", "k"},
		before:                   {"--key", "k", "--until", middle},
		after:                    {"--since", middle},
		"6 db0 client FLUSHDB\n": {"--command", "flushdb", "--since", "1h ago"},
	} {
		if got := listed(args...); got != want {
			t.Errorf("%v gives\n%swant\n%s", args, got, want)
		}
	}
	c.Must("SET", "k", "v")
	c.Must("CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "maxmemory", "1")
	harness.Eventually(t, "the key is evicted", func() bool { return c.Must("DBSIZE").Int == 0 })
	mentions(t, listed("--key", "k"), "8 db0 evicted DEL k")
	cairn(t, "log", node.Dir, "--command", "MSET", "--json").exits(0, `"cause":"client","command":["MSET","a","1","k",{"base64":"G1sySv8="}]}`)
}
