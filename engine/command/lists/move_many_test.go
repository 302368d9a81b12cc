package lists_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
)

// moveOnSlices takes count elements off one list, and then puts them on the other.
func moveOnSlices(lists map[string][]string, source, destination, from, to, order string, count int) (moved []string) {
	all := lists[source]
	if from == "LEFT" {
		moved, lists[source] = slices.Clone(all[:count]), all[count:]
	} else {
		moved, lists[source] = slices.Clone(all[len(all)-count:]), all[:len(all)-count]
	}
	if order == "OBO" && from == to {
		slices.Reverse(moved)
	}
	if to == "LEFT" {
		lists[destination] = slices.Concat(moved, lists[destination])
	} else {
		lists[destination] = slices.Concat(lists[destination], moved)
	}
	return moved
}

func TestLMOVEMAndItsLogAgreeWithSlices(t *testing.T) {
	shown := func(elements []string) string { return "[" + strings.Join(elements, " ") + "]" }
	for _, length := range []int{6, 300, 9000} {
		n := commandtest.Start(t)
		lists := map[string][]string{}
		for i := range length {
			lists["a"] = append(lists["a"], strings.Repeat("x", i%3)+strconv.Itoa(i))
		}
		n.Do(append([]string{"RPUSH", "a"}, lists["a"]...)...)
		n.Run("PEXPIREAT a 4000000000000")
		for choice := range 8 {
			from, to, order := []string{"LEFT", "RIGHT"}[choice&1], []string{"LEFT", "RIGHT"}[choice>>1&1], []string{"OBO", "BULK"}[choice>>2]
			for _, move := range []struct {
				source, destination string
				count               int
			}{{"a", "a", length}, {"a", "a", length - 2}, {"a", "b", length - 1}, {"b", "a", 2}, {"b", "a", length - 3}} {
				want := moveOnSlices(lists, move.source, move.destination, from, to, order, move.count)
				n.Expect(fmt.Sprintln("LMOVEM", move.source, move.destination, from, to, "EXACTLY", move.count, order), shown(want))
			}
		}
		for _, line := range n.Logged() {
			if strings.Contains(line, "MOVEM") {
				t.Fatalf("the log has %s, which an older server does not know", line)
			}
		}
		for _, node := range []*commandtest.Node{n, n.Replayed()} {
			node.Expect("LRANGE a 0 -1", shown(lists["a"]))
			node.Expect("PEXPIRETIME a", "4000000000000")
			node.Expect("EXISTS b", "0")
		}
	}
}
