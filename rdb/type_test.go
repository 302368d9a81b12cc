package rdb

import (
	"slices"
	"testing"
)

func TestEveryTypeIsListedWithANameAndAFormat(t *testing.T) {
	for number := 1; number < TypeLimit; number++ {
		of := Type(number)
		if !slices.Contains(Types[:], of) || of.String() == "" || traits[of].plain.Type() != of {
			t.Errorf("type %d is not in Types, or its row lacks a name or a format", number)
		}
	}
}
