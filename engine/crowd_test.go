package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/commandtest"
)

// block has count clients wait in a command, in which # is each one's number. runs counts how
// often their writes run again, as the engine asks each time whether the client is alive.
func block(t *testing.T, n *commandtest.Node, count int, command string) (conns []*commandtest.Driver, runs *int) {
	runs = new(int)
	for i := range count {
		c := commandtest.Connect(t, n)
		c.OnProbe = func() { *runs++ }
		c.Send(strings.ReplaceAll(command, "#", fmt.Sprint(i)))
		conns = append(conns, c)
	}
	return conns, runs
}

func TestAWriteRunsOnlyTheWaitersThatItMayServe(t *testing.T) {
	t.Parallel()
	const reader = "XREADGROUP GROUP g c# COUNT 1 BLOCK 0 STREAMS s t > >"
	const claimer = "XREADGROUP GROUP g c# COUNT 1 BLOCK 0 CLAIM 50000 STREAMS s >"
	for name, test := range map[string]struct {
		waiter, writes string
		most           int
	}{
		"acknowledging":         {reader, "XACK s g 1-1", 0},
		"trimming":              {reader, "XTRIM s MAXLEN 0", 0},
		"claiming":              {reader, "XCLAIM s g you 0 1-1", 0},
		"another group":         {reader, "XGROUP CREATE s h 0,XREADGROUP GROUP h c STREAMS s >,XGROUP DESTROY s h", 0},
		"a deadline":            {reader, "EXPIRE s 1000", 0},
		"one entry":             {reader, "XADD s * f v", 2},
		"one entry, with CLAIM": {claimer, "XADD s * f v", 3},
		"claiming, with CLAIM":  {claimer, "XCLAIM s g you 0 1-1", 1},
		"a transaction":         {reader, "MULTI" + strings.Repeat(",XADD s * f v,XADD t * f v", 20) + ",EXEC", 22},
		"a list":                {"BLPOP l z 0", "RPUSH l a b,ZADD z 1 a", 2},
	} {
		t.Run(name, func(t *testing.T) {
			n := commandtest.Start(t)
			for _, line := range []string{"XADD s 1-1 f v", "XGROUP CREATE s g 0", "XGROUP CREATE t g 0 MKSTREAM", "XREADGROUP GROUP g me STREAMS s >"} {
				n.Run(line)
			}
			_, runs := block(t, n, 100, test.waiter)
			*runs = 0
			for line := range strings.SplitSeq(test.writes, ",") {
				n.Run(line)
			}
			if *runs > test.most {
				t.Errorf("waiters ran %d times, want at most %d", *runs, test.most)
			}
		})
	}
}

func TestAWaiterIsServedBehindOneThatAsksForMore(t *testing.T) {
	t.Parallel()
	n := commandtest.Start(t)
	n.Run("XGROUP CREATE s g 0 MKSTREAM")
	wait := func(command string) *commandtest.Driver {
		conns, _ := block(t, n, 1, command)
		return conns[0]
	}
	late := wait("XREAD BLOCK 0 STREAMS s 5-2")
	twice := wait("XREAD BLOCK 0 STREAMS s s 9-0 5-0")
	early := wait("XREAD BLOCK 0 STREAMS s 5-0")
	first := wait("XREADGROUP GROUP g a BLOCK 0 STREAMS s >")
	plain := wait("XREADGROUP GROUP g b BLOCK 0 STREAMS s >")
	patient := wait("XREADGROUP GROUP g c BLOCK 0 CLAIM 50000 STREAMS s >")
	eager := wait("XREADGROUP GROUP g d BLOCK 0 CLAIM 40000 STREAMS s >")
	served := func(c *commandtest.Driver, want string) {
		t.Helper()
		n.Commit()
		c.Expect(want)
	}

	n.Run("XADD s 5-1 f v")
	for _, c := range []*commandtest.Driver{twice, early, first} {
		served(c, "[[s [[5-1 [f v]]]]]")
	}
	n.Run("XCLAIM s g a 0 5-1 IDLE 45000 JUSTID")
	served(eager, "[[s [[5-1 [f v] 45000 1]]]]")
	served(patient, "")
	n.Run("XNACK s g FAIL IDS 1 5-1")
	n.Commit()
	if taken, _ := patient.Take(); !strings.Contains(string(taken), "5-1") {
		t.Errorf("the reader with CLAIM got %q", taken)
	}
	served(plain, "")
	n.Run("XGROUP SETID s g 0")
	served(plain, "[[s [[5-1 [f v]]]]]")
	served(late, "")
}

func TestASpoiltWatchLeavesItsKeys(t *testing.T) {
	t.Parallel()
	n := commandtest.Start(t)
	watchers := []*commandtest.Driver{commandtest.Connect(t, n), commandtest.Connect(t, n), commandtest.Connect(t, n), commandtest.Connect(t, n)}
	for i, keys := range []string{"a b a", "b a", "b b", "a"} {
		watchers[i].Prepare("WATCH "+keys, "MULTI")
	}
	n.Run("SET a 1")
	n.Engine.Locked(0, func(*engine.ServerCall) {
		if own := watchers[2].Watcher.Len(); n.Engine.Watches.Keys() != 1 || own != 1 {
			t.Errorf("%d keys are watched, %d of them by the client that is not spoilt", n.Engine.Watches.Keys(), own)
		}
	})
	for i, want := range []string{"nil", "nil", "[]", "nil"} {
		watchers[i].Send("EXEC")
		n.Commit()
		watchers[i].Expect(want)
	}
}

func TestOverlappingPrefixesAreNamedAsRedisNamesThem(t *testing.T) {
	t.Parallel()
	n := commandtest.Start(t)
	n.Expect("CLIENT TRACKING ON BCAST PREFIX m PREFIX da PREFIX db PREFIX y", "OK")
	for prefixes, want := range map[string]string{
		"a PREFIX d":                        "'d' overlaps with an existing prefix 'da'",
		"dbz":                               "'dbz' overlaps with an existing prefix 'db'",
		"z PREFIX yy":                       "'yy' overlaps with an existing prefix 'y'",
		"b PREFIX ac PREFIX ab PREFIX a":    "'ac' overlaps with another provided prefix 'a'",
		"c PREFIX b PREFIX mm PREFIX b":     "'b' overlaps with another provided prefix 'b'",
		"abc PREFIX abd PREFIX ab PREFIX a": "'abc' overlaps with another provided prefix 'ab'",
	} {
		n.Expect("CLIENT TRACKING ON BCAST PREFIX "+prefixes, "ERR Prefix "+want+". Prefixes for a single client must not overlap.")
	}
	n.Expect("CLIENT TRACKING ON BCAST PREFIX dc PREFIX a", "OK")
	n.Expect("CLIENT TRACKINGINFO", "[flags [on bcast] redirect 0 prefixes [a da db dc m y]]")
}

func TestFewDueKeysAndFieldsGoAmongManyThatAreNot(t *testing.T) {
	t.Parallel()
	n := commandtest.Start(t)
	n.Do("EVAL", `for i = 1, 150000 do redis.call('SET', i, 'v', 'PX', 10 + i % 500 * 10) end
		for i = 1, 3000 do redis.call('HSETEX', 'h', 'PX', 1, 'FIELDS', 1, i, 'v') end`, "0")
	n.NowMs.Add(15) // 300 keys fall due
	n.CatchUp()
	n.Expect("DBSIZE", "149700")
}

func TestADeletionGivesAKeyNoEarlierTurn(t *testing.T) {
	t.Parallel()
	n := commandtest.Start(t)
	block(t, n, 1, "BLMOVE a d LEFT RIGHT 0")
	block(t, n, 1, "BLMOVE b d LEFT RIGHT 0")
	for _, command := range []string{"SET a 1", "MULTI", "DEL a", "RPUSH b B", "RPUSH a A", "EXEC"} {
		n.Run(command)
	}
	n.Expect("LRANGE d 0 -1", "[B A]")
}
