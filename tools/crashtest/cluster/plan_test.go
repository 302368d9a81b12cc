package cluster

import (
	"math/rand/v2"
	"testing"
)

func TestPlansKeepWithinThePromise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, canFill := range []bool{true, false} {
		drawn := map[string]bool{}
		for range 5000 {
			p := drawPlan(random, canFill)
			counts := map[string]int{}
			for _, b := range []*blow{&p.first, p.second, p.relapse} {
				if b != nil {
					counts[b.name]++
					drawn[b.name] = true
				}
			}
			if counts[wipeFault] > 1 {
				t.Fatalf("two disks are lost in: %s", p)
			}
		}
		for _, f := range faults {
			if want := canFill || f.name != fillFault; drawn[f.name] != want {
				t.Errorf("where fills are %t, %s is drawn: %t", canFill, f.name, drawn[f.name])
			}
		}
	}
}
