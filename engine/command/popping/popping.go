// Package popping holds what the pops of lists and of sorted sets share.
package popping

import (
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

// Request is the arguments of LMPOP, ZMPOP or their blocking forms.
type Request[End any] struct {
	Names [][]byte
	End   End
	Count int64
}

// Parse reads "numkeys key [key ...] end [COUNT count]".
func Parse[End any](args [][]byte, parseEnd func([]byte) (End, error)) (r Request[End], err error) {
	keys, err := spec.IntBetween(args[0], 1, math.MaxInt64, "ERR numkeys should be greater than 0")
	if err != nil {
		return r, err
	}
	if keys > int64(len(args)-2) {
		return r, spec.ErrSyntax
	}
	r.Names = args[1 : 1+keys]
	r.Count = 1
	args = args[1+keys:]
	if r.End, err = parseEnd(args[0]); err != nil {
		return r, err
	}
	args = args[1:]
	if len(args) >= 2 && spec.Is(args[0], "COUNT") {
		r.Count, err = spec.IntBetween(args[1], 1, math.MaxInt64, "ERR count should be greater than 0")
		args = args[2:]
	}
	if err == nil && len(args) > 0 {
		err = spec.ErrSyntax
	}
	return r, err
}

// FindFirst returns the first of the keys that exists, or nil. It must have the type.
func FindFirst(c *engine.Call, names [][]byte, want value.Type) (*engine.Key, error) {
	for _, name := range names {
		k, err := c.UseAs(name, want)
		if err != nil {
			return nil, err
		}
		if k.Exists() {
			return k, nil
		}
		c.Done(k)
	}
	return nil, nil
}
