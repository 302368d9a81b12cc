package hll

import "testing"

func TestProcessorsWithFewerInstructionsAgree(t *testing.T) {
	for _, has := range []*bool{&hasAVX512, &hasAVX2} {
		had := *has
		t.Cleanup(func() { *has = had })
		*has = false
		TestEveryPairOfRanksMergesToTheLargerAndIsCounted(t)
	}
}
