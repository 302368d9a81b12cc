// Package hyperloglog has the commands of Redis's hyperloglog group.
package hyperloglog

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/expiry"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/hll"
)

// Commands are the rows of this family.
var Commands = []engine.Command{
	{Name: "PFADD", Arity: -2, Group: spec.HyperLogLogGroup, Flags: spec.Write | spec.Grows | spec.Fast,
		Keys: spec.KeyAt(1, spec.RW|spec.Insert), Run: pfadd,
		Since: "2.8.9", Syntax: "key [element [element ...]]", Summary: "Shows elements to a HyperLogLog, and tells whether it changed."},
	{Name: "PFCOUNT", Arity: -2, Group: spec.HyperLogLogGroup, Flags: spec.ReadOnly | spec.MayWrite,
		Keys: spec.KeysFrom(1, -1, 1, spec.RW|spec.Access), Run: pfcount,
		Since: "2.8.9", Syntax: "key [key ...]", Summary: "Estimates how many different elements the HyperLogLogs have seen together."},
	{Name: "PFMERGE", Arity: -2, Group: spec.HyperLogLogGroup, Flags: spec.Write | spec.Grows,
		Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Insert).And(spec.KeysFrom(2, -1, 1, spec.RO|spec.Access)), Run: pfmerge,
		Since: "2.8.9", Syntax: "destkey [sourcekey [sourcekey ...]]", Summary: "Adds to one HyperLogLog all that others have seen."},
}

func pfadd(c *engine.Call) error {
	t, err := open(c, c.Use(c.Args[1]))
	if err != nil {
		return err
	}
	if !t.k.Exists() {
		t.edit()
	}
	for _, element := range c.Args[2:] {
		if err := t.add(hll.Observe(element)); err != nil {
			return errCorrupt
		}
	}
	if t.edited {
		t.sketch.Invalidate()
		t.store("pfadd")
	}
	c.Out.Flag(t.edited)
	return nil
}

func pfcount(c *engine.Call) error {
	if len(c.Args) > 2 {
		var union hll.Registers
		_, err := mergeAll(c, &union, c.Args[1:])
		if err == nil {
			c.Out.Int(union.Count())
		}
		return err
	}
	t, err := open(c, c.Use(c.Args[1]))
	if err != nil {
		return err
	}
	count, isFresh := t.sketch.CachedCount()
	if !isFresh {
		if count, err = t.recount(); err != nil {
			return err
		}
	}
	c.Out.Int(count)
	return nil
}

// recount counts, and leaves the result in the header unless writes are held.
func (t *target) recount() (int64, error) {
	var registers hll.Registers
	if registers.Merge(t.sketch) != nil {
		return 0, errCorrupt
	}
	count := registers.Count()
	if t.c.Expiry() != expiry.Hide {
		t.edit()
		t.sketch.CacheCount(count)
		t.store("")
	}
	return count, nil
}

// mergeAll adds the sketches of some keys to union, and reports whether any is dense.
func mergeAll(c *engine.Call, union *hll.Registers, names [][]byte) (anyDense bool, err error) {
	for _, name := range names {
		t, err := open(c, c.CountSource(c.Use(name)))
		if err != nil {
			return false, err
		}
		if union.Merge(t.sketch) != nil {
			return false, errCorrupt
		}
		anyDense = anyDense || t.sketch.IsDense()
		c.Done(t.k)
	}
	return anyDense, nil
}

func pfmerge(c *engine.Call) error {
	var union hll.Registers
	anyDense, err := mergeAll(c, &union, c.Args[1:])
	if err != nil {
		return err
	}
	t, err := open(c, c.Use(c.Args[1]))
	if err != nil {
		return err
	}
	t.edit()
	if t.sketch, err = union.Store(t.sketch, anyDense, maxSparseBytes(c)); err != nil {
		return errCorrupt
	}
	t.sketch.Invalidate()
	t.store("pfadd")
	c.Out.OK()
	return nil
}
