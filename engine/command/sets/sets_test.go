package sets_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/resp"
)

func fill(n *commandtest.Node, key, prefix string, from, to int) {
	args := []string{"SADD", key}
	for i := from; i < to; i++ {
		args = append(args, fmt.Sprint(prefix, i))
	}
	n.Do(args...)
}

func sorted(replies ...resp.Reply) (members []string) {
	for _, reply := range replies {
		for _, item := range reply.Items {
			members = append(members, string(item.Text))
		}
	}
	slices.Sort(members)
	return members
}

func TestPoppedMembersAreLoggedByName(t *testing.T) {
	n := commandtest.Start(t)
	fill(n, "s", "m", 0, 5000)
	all := sorted(n.Run("SMEMBERS s"))
	popped := []resp.Reply{n.Run("SPOP s 1"), n.Run("SPOP s 2500"), n.Run("SPOP s 2400")}
	if left := n.Replayed().Run("SMEMBERS s"); !slices.Equal(sorted(append(popped, left)...), all) {
		t.Error("after replay, the popped members and the rest are not the whole set")
	}
	n.Run("SPOP s 99")
	n.Replayed().Expect("EXISTS s", "0")
}

func TestSamplesAreUniform(t *testing.T) {
	const each = 100
	n := commandtest.Start(t)
	for key, size := range map[string]int{"": 100, "listpack": 100, "table": 400} {
		fill(n, key, key, 0, size)
		for _, count := range []int{2, size / 2, -10} {
			seen := map[string]float64{}
			for range each * size / max(count, -count) {
				members := sorted(n.Do("SRANDMEMBER", key, fmt.Sprint(count)))
				if count > 0 && len(slices.Compact(members)) != count {
					t.Fatalf("SRANDMEMBER %q %d gave %v", key, count, members)
				}
				for _, member := range members {
					seen[member]++
				}
			}
			chiSquare := 0.0
			for _, times := range seen {
				chiSquare += (times - each) * (times - each) / each
			}
			if len(seen) != size || chiSquare > 2.2*float64(size) {
				t.Errorf("SRANDMEMBER %q %d met %d members, with a chi-square of %.0f", key, count, len(seen), chiSquare)
			}
		}
	}
}

func TestAnEndlessSampleHoldsUpNobody(t *testing.T) {
	n := commandtest.Start(t)
	n.Run("SADD s a")
	greedy := n.Engine.Local()
	defer greedy.Close()
	greedy.Send("SRANDMEMBER", "s", "-9223372036854775807")
	n.Expect("SPOP s", "a")
}

func TestLongAlgebraShowsOneInstant(t *testing.T) {
	const size = 30000
	for line, want := range map[string]int{"SINTER a b": size / 2, "SUNION a b": size * 3 / 2, "SDIFF a b": size / 2, "SMEMBERS a": size} {
		n := commandtest.Start(t)
		fill(n, "a", "m", 0, size)
		fill(n, "b", "m", size/2, size*3/2)
		n.Send(strings.Fields(line)...)
		other := n.Engine.Local()
		other.Do("SPOP", "a", "10000")
		other.Do("SPOP", "b", "10000")
		if got := slices.Compact(sorted(n.Receive())); len(got) != want {
			t.Errorf("%s has %d members, want %d", line, len(got), want)
		}
	}
}
