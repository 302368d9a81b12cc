package strs

import (
	"math"
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

var multiCommands = []engine.Command{
	{Name: "MGET", Arity: -2, Group: spec.StringGroup, Flags: reads, Keys: spec.KeysFrom(1, -1, 1, spec.RO|spec.Access), Run: mget,
		Tips:  shardedTips[:1],
		Since: "1.0.0", Syntax: "key [key ...]", Summary: "Reads several strings. A key that holds none gives a null."},
	{Name: "MSET", Arity: -3, Group: spec.StringGroup, Flags: writes | spec.Quick, Keys: spec.KeysFrom(1, -1, 2, spec.OW|spec.Update), Run: mset,
		Tips:  shardedTips,
		Since: "1.0.1", Syntax: pairsSyntax, Summary: "Stores several strings at once."},
	{Name: "MSETNX", Arity: -3, Group: spec.StringGroup, Flags: writes | spec.Quick, Keys: spec.KeysFrom(1, -1, 2, spec.OW|spec.Insert), Run: msetnx,
		Since: "1.0.1", Syntax: pairsSyntax, Summary: "Stores several strings if all their keys are missing."},
	{Name: "MSETEX", Arity: -4, Group: spec.StringGroup, Flags: writes | spec.Quick, Run: msetex,
		Keys: spec.KeySpecs{{Flags: spec.OW | spec.Update, Index: 1, Counted: true, Step: 2}}, Tips: shardedTips,
		Since: "8.4.0", Syntax: "numkeys " + pairsSyntax + " [NX | XX] [" + timeSyntax + " | KEEPTTL]",
		Summary: "Stores several strings at once, with one condition and one deadline for all."},
}

const pairsSyntax = "key value [key value ...]"

var shardedTips = []string{"request_policy:multi_shard", "response_policy:all_succeeded"}

func mget(c *engine.Call) error {
	c.Out.Array(len(c.Args) - 1)
	for _, name := range c.Args[1:] {
		k := c.Use(name)
		reply(c, k)
		c.Done(k)
	}
	return nil
}

func mset(c *engine.Call) error {
	if len(c.Args)%2 == 0 {
		return c.ArityError()
	}
	setAll(c, &options{}, c.Args[1:], value.NoDeadline)
	c.Out.OK()
	return nil
}

func msetnx(c *engine.Call) error {
	if len(c.Args)%2 == 0 {
		return c.ArityError()
	}
	c.Out.Flag(setAll(c, &options{given: ifMissing}, c.Args[1:], value.NoDeadline))
	return nil
}

func msetex(c *engine.Call) error {
	count, err := spec.IntBetween(c.Args[1], 1, math.MaxInt32, "ERR invalid numkeys value")
	if err != nil {
		return err
	}
	end := 2 + 2*int(count)
	if end > len(c.Args) {
		return spec.Error("ERR wrong number of key-value pairs")
	}
	var o options
	if err := o.parse(c.Args[end:], presenceOptions|expires|keepsDeadline); err != nil {
		return err
	}
	deadline, err := o.deadline(c)
	if err != nil {
		return err
	}
	done := setAll(c, &o, c.Args[2:end], deadline)
	switch {
	case !done:
	case c.Replicated():
		logEach(c, &o, c.Args[2:end], deadline)
	case o.has(expires):
		c.LogAs(slices.Concat([][]byte{wordMSETEX}, c.Args[1:end], [][]byte{wordPXAT, c.IntArg(deadline)})...)
	}
	c.Out.Flag(done)
	return nil
}

// logEach logs MSETEX as a SET for each key, since a replica older than Redis 8.4 would skip it.
func logEach(c *engine.Call, o *options, pairs [][]byte, deadline int64) {
	for pair := range slices.Chunk(pairs, 2) {
		o.logText(c, pair[0], pair[1], deadline)
	}
}

// setAll stores all the pairs or, if the options do not admit one of the keys, none.
func setAll(c *engine.Call, o *options, pairs [][]byte, deadline int64) bool {
	for i := 0; i < len(pairs) && o.has(presenceOptions); i += 2 {
		k := c.Use(pairs[i])
		if !o.admits(k) {
			return false
		}
		c.Done(k)
	}
	for i := 0; i < len(pairs); i += 2 {
		k := c.Use(pairs[i])
		if o.has(keepsDeadline) {
			deadline = k.Deadline
		}
		overwrite(c, k, pairs[i+1], deadline, "")
		if o.has(expires) {
			c.Notify(config.EventGeneric, "expire", k)
		}
		c.Notify(config.EventString, "set", k)
		c.Done(k)
	}
	return true
}
