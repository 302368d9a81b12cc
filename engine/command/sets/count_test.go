package sets_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
)

func TestCountsAgreeWithTheSetsThatTheyCount(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	n := commandtest.Start(t)
	sizes := []int{0, 3, 3, 40, 40, 600, 600, 6000}
	for i, size := range sizes {
		members := make([]string, size)
		for j := range members {
			members[j] = []string{"", "m"}[i%2*random.IntN(2)] + strconv.Itoa(random.IntN(2*size))
		}
		n.Do(append([]string{"SADD", fmt.Sprint("s", i)}, members...)...)
	}
	for range 150 {
		count := 1 + random.IntN(7)
		names := ""
		for range count {
			names += fmt.Sprint(" s", random.IntN(len(sizes)))
		}
		add := []string{"PFADD", "sketch"}
		union := n.Run("SUNION" + names).Items
		for _, member := range union {
			add = append(add, string(member.Text))
		}
		n.Run("DEL sketch")
		n.Do(add...)
		limit := 1 + random.IntN(1+2*len(union))
		for line, want := range map[string]int{
			fmt.Sprint("SUNIONCARD ", count, names):            len(union),
			fmt.Sprint("SDIFFCARD ", count, names):             len(n.Run("SDIFF" + names).Items),
			fmt.Sprint("SUNIONCARD ", count, names, " APPROX"): int(n.Run("PFCOUNT sketch").Int),
		} {
			n.Expect(line, strconv.Itoa(want))
			n.Expect(fmt.Sprint(line, " LIMIT ", limit), strconv.Itoa(min(want, limit)))
		}
	}
}
