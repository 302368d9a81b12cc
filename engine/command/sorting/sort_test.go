package sorting_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/command/sorting"
)

func TestASortWithPatternsIsLoggedAsItsResult(t *testing.T) {
	n := commandtest.Start(t)
	n.Run("SADD s 1 2")
	n.Run("HSET h1 f one")
	n.Run("HSETEX h2 PX 10 FIELDS 1 f two")
	n.NowMs.Add(20)
	n.Expect("SORT s DESC STORE out", "2")
	n.Expect("SORT s GET h*->f STORE out", "2")
	want := []string{"SORT s DESC STORE out", "DEL out", "RPUSH out one "}
	if got := n.Logged()[3:]; !slices.Equal(got, want) {
		t.Errorf("logged %q, want %q", got, want)
	}
}

func TestALongResultIsLoggedWhole(t *testing.T) {
	n := commandtest.Start(t)
	for i := range 2*engine.LongReply + 7 {
		n.Run(fmt.Sprint("SADD s ", i))
	}
	n.Run("SORT s BY missing* ALPHA STORE out")
	n.Replayed().Expect("LRANGE out 0 -1", commandtest.Text(n.Run("LRANGE out 0 -1")))
	n.Run("SADD s text")
	n.Expect("SORT s", "ERR One or more scores can't be converted into double")
}

func TestTheKeyThatIsWrittenIsTheOneDeclared(t *testing.T) {
	var args [][]byte
	for _, word := range []string{"SORT", "k", "STORE", "decoy", "GET", "STORE", "STORE", "real", "BY", "STORE", "ALPHA"} {
		args = append(args, []byte(word))
	}
	if keys := sorting.Commands[0].FindKeys(args); len(keys) != 2 || string(args[keys[1].Index]) != "real" {
		t.Errorf("found %v", keys)
	}
}

func TestRepeatedElementsShareALongWeight(t *testing.T) {
	const size = 100_000
	n := commandtest.Start(t)
	n.Do("MSET", "w_a", strings.Repeat("z", size), "w_b", strings.Repeat("y", size))
	n.Run("RPUSH l" + strings.Repeat(" a b", 500))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	n.Expect("SORT l BY w_* ALPHA LIMIT 498 4", "[b b a a]")
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; taken > 50*size {
		t.Errorf("took %d bytes to sort by two weights of %d", taken, size)
	}
}
