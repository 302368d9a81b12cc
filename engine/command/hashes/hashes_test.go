package hashes_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
)

func TestWhatDependsOnTheClockIsLoggedAsItsEffect(t *testing.T) {
	n := commandtest.Start(t)
	for _, line := range []string{
		"HSETEX h FNX PX 10 FIELDS 2 a 1 b 2", "HSET h c 3 d 4", "HEXPIRE h 5 NX FIELDS 3 a c z",
		"HINCRBYFLOAT h c 0.1", "HINCRBYFLOAT h d 0.1", "HGETEX h PX 0 FIELDS 1 d",
	} {
		n.Run(line)
	}
	n.NowMs.Add(11)
	n.Expect("HPERSIST h FIELDS 2 a c", "[-2 1]")
	n.Expect("HINCRBY h a 5", "5")
	n.CatchUp()
	want := []string{
		"HSETEX h PXAT 1000000000010 FIELDS 2 a 1 b 2", "HSET h c 3 d 4", "HPEXPIREAT h 1000000005000 FIELDS 1 c",
		"HSETEX h KEEPTTL FIELDS 1 c 3.1", "HSET h d 4.1", "HDEL h d",
		"HPERSIST h FIELDS 1 c", "HDEL h a", "HINCRBY h a 5", "HDEL h b",
	}
	if got := n.Logged(); !slices.Equal(got, want) {
		t.Errorf("logged\n%s", strings.Join(got, "\n"))
	}
}

func TestAnExpiredFieldNeverReturns(t *testing.T) {
	n := commandtest.Start(t)
	n.Run("HSETEX h PX 10 FIELDS 3 a 1 b 2 c 3")
	n.NowMs.Add(11)
	n.Expect("HEXPIRE h 100 FIELDS 1 a", "[-2]")
	n.Expect("HSETEX h KEEPTTL FIELDS 1 b new", "1")
	n.Expect("HGETALL h", "[b new]")
}

func TestReplayGivesTheSameFieldsUnderOtherLimits(t *testing.T) {
	templates := []string{
		"HSET h F T", "HSETNX h F T", "HDEL h F F", "HINCRBY h F 3", "HINCRBYFLOAT h F 1", "HGET h F", "HRANDFIELD h",
		"HPEXPIRE h T FIELDS 2 F F", "HPEXPIRE h T GT FIELDS 1 F", "HPEXPIRE h T LT FIELDS 1 F", "HPERSIST h FIELDS 2 F F",
		"HGETDEL h FIELDS 1 F", "HGETEX h PX T FIELDS 2 F F", "HGETEX h PERSIST FIELDS 1 F",
		"HSETEX h PX T FIELDS 2 F 1 F 2", "HSETEX h FNX KEEPTTL FIELDS 1 F 1", "HSETEX h FXX FIELDS 2 F 1 F 2",
	}
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 0))
		n := commandtest.Start(t)
		fields := 2 + int(seed)
		for range 300 {
			words := strings.Fields(templates[rng.IntN(len(templates))])
			for i, word := range words {
				switch word {
				case "F":
					words[i] = fmt.Sprint(rng.IntN(fields))
				case "T":
					words[i] = fmt.Sprint(rng.IntN(20))
				}
			}
			if reply := n.Do(words...); reply.IsError() {
				t.Fatalf("seed %d: %v: %s", seed, words, reply.Text)
			}
			n.NowMs.Add(rng.Int64N(3))
			if rng.IntN(40) == 0 {
				n.Engine.Tick()
			}
		}
		replayed := n.Replayed("--hash-max-listpack-entries", "3")
		for field := range fields {
			for _, line := range []string{"HLEN h", fmt.Sprint("HPEXPIRETIME h FIELDS 1 ", field), fmt.Sprint("HGET h ", field)} {
				if got, want := commandtest.Text(replayed.Run(line)), commandtest.Text(n.Run(line)); got != want {
					t.Fatalf("seed %d: %s is %s after replay, and was %s", seed, line, got, want)
				}
			}
		}
	}
}

func TestLongRepliesShowOneInstantWithoutExpiredFields(t *testing.T) {
	const fields = 10000
	n := commandtest.Start(t)
	for i := range fields {
		n.Run(fmt.Sprintf("HSETEX h PX %d FIELDS 1 f%d old", 10+i/(fields-1)*100, i))
	}
	n.Send("HVALS", "h")
	n.Send("HSET", "h", "f1", "new")
	if got := commandtest.Text(n.Receive()); strings.Count(got, "old") != fields || n.Receive().IsError() {
		t.Errorf("HVALS has %d of the old values", strings.Count(got, "old"))
	}
	n.Run("HDEL h f1")
	n.NowMs.Add(11)
	n.Expect("HGETALL h", "[f9999 old]")
	n.Expect("HSCAN h 0 COUNT 100000", "[0 [f9999 old]]")
	n.Expect("HRANDFIELD h -2", "[f9999 f9999]")
	n.Expect("HRANDFIELD h", "f9999")
	for tick := 0; tick < fields && n.Run("HLEN h").Int > 1; tick++ {
		n.Engine.Tick()
	}
	n.Expect("HLEN h", "1")
}

func TestEveryFormIsCountedAndExpiresUnasked(t *testing.T) {
	n := commandtest.Start(t)
	for key, fields := range map[string]int{"packed": 2, "flat": 400, "table": 600} {
		for i := range fields {
			n.Run(fmt.Sprintf("HSETEX %s PX 10 FIELDS 1 f%d v", key, i))
		}
		n.Run("HSET " + key + " stays v")
	}
	for _, want := range []string{"subexpiry=3", "subexpiry=0"} {
		if info := commandtest.Text(n.Run("INFO keyspace")); !strings.Contains(info, want) {
			t.Errorf("%q lacks %s", info, want)
		}
		n.NowMs.Add(11)
		for range 20 {
			n.Engine.Tick()
		}
	}
}

func TestLongValuesKeepTheirPlaceInAReply(t *testing.T) {
	n := commandtest.Start(t)
	long := strings.Repeat("v", 300_000)
	n.Do("HSET", "h", "a", "1", "long", long)
	n.Expect("HMGET h a long nothing long a", "[1 "+long+" nil "+long+" 1]")
	n.Expect("HGETEX h EX 10 FIELDS 3 long long a", "["+long+" "+long+" 1]")
	n.Expect("HGETDEL h FIELDS 3 long long a", "["+long+" nil 1]")
}

func TestEventsNameTheirFields(t *testing.T) {
	n := commandtest.Start(t, "--notify-keyspace-events", "KghSTIV")
	listener := n.Engine.Local()
	if reply := listener.Do("PSUBSCRIBE", "*"); reply.IsError() {
		t.Fatalf("%s", reply.Text)
	}
	n.Run("HSETEX h PX 10 FIELDS 1 aa 1")
	n.NowMs.Add(11)
	n.Run("HMGET h aa z")
	n.Run("PUBLISH end end")
	var want []string
	for _, event := range []string{"hset", "hexpire", "hexpired"} {
		want = append(want, "__keyspace@0__:h "+event, "__subkeyspace@0__:h "+event+"|2:aa", "__subkeyevent@0__:"+event+" 1:h|2:aa",
			"__subkeyspaceitem@0__:h\naa "+event, "__subkeyspaceevent@0__:"+event+"|h 2:aa")
	}
	for _, message := range append(want, "__keyspace@0__:h del") {
		if got := commandtest.Text(listener.Receive()); got != "[pmessage * "+message+"]" {
			t.Fatalf("got %q, want %q", got, message)
		}
	}
}

func TestHashesWithTheSameFieldsShareTheirNames(t *testing.T) {
	n := commandtest.Start(t)
	fields := []string{"a-field-with-a-long-name", "another-field-with-a-long-name", "a-third-field-with-a-long-name"}
	for i := range 2000 {
		n.Run(fmt.Sprintf("HSET whole%d %s 1 %s 2 %s 3", i, fields[2], fields[1], fields[0]))
		for _, field := range fields {
			n.Run(fmt.Sprintf("HINCRBY stepwise%d %s 7", i, field))
		}
	}
	for _, server := range []*commandtest.Node{n.Replayed(), n} {
		for _, key := range []string{"whole1999", "stepwise1999"} {
			if size := server.Run("MEMORY USAGE " + key).Int; size > 50 {
				t.Errorf("%s takes %d bytes", key, size)
			}
		}
		server.Expect("HDEL whole1999 "+fields[1], "1")
		server.Expect("HGETALL whole1999", "["+fields[2]+" 1 "+fields[0]+" 3]")
		server.Expect("HEXPIRE stepwise1999 100 FIELDS 1 "+fields[1], "[1]")
		server.Expect("HKEYS stepwise1999", "["+fields[1]+" "+fields[0]+" "+fields[2]+"]")
		server.Expect("HKEYS stepwise1998", "["+strings.Join(fields, " ")+"]")
	}
}
