package keys

import (
	"bytes"
	"strings"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/expiry"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

var searchCommands = []engine.Command{
	{
		Name: "SCAN", Arity: -2, Flags: spec.ReadOnly, Run: scan,
		Tips:  []string{spec.TipUnpredictable, spec.TipToSpecial, spec.TipSpecial},
		Since: "2.8.0", Syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type]", Summary: "Lists some keys, and the cursor for the next ones.",
	},
	{
		Name: "KEYS", Arity: 2, Flags: spec.ReadOnly, Categories: dangerous, Run: listKeys,
		Tips:  []string{spec.TipToAllShards, spec.TipUnordered},
		Since: "1.0.0", Syntax: "pattern", Summary: "Lists all keys that match a pattern.",
	},
	{
		Name: "RANDOMKEY", Arity: 1, Flags: spec.ReadOnly, Run: randomKey,
		Tips:  []string{spec.TipToAllShards, spec.TipSpecial, spec.TipUnpredictable},
		Since: "1.0.0", Summary: "Names a random key.",
	},
}

const (
	dangerous = spec.KeyspaceCategory | spec.DangerousCategory
	// maxScanCount bounds how long one SCAN keeps the lock. COUNT is only a hint.
	maxScanCount = 1 << 15
)

func scan(c *engine.Call) error {
	cursor, err := spec.Cursor(c.Args[1])
	if err != nil {
		return err
	}
	options, err := spec.ParseScan(c.Command.Group, c.Args[2:])
	if err != nil {
		return err
	}
	var expired keyspace.Names
	start, found := c.Out.Mark(), 0
	from := uint32(min(cursor, keyspace.Positions))
	next := c.Keyspace(c.DB()).Scan(from, min(options.Count, maxScanCount), func(key keyspace.Summary) {
		switch {
		case !options.Matches(key.Name):
		case keyspace.IsPast(key.Deadline, c.Now):
			expired.Add(key.Name)
		case options.Type == nil || strings.EqualFold(string(options.Type), key.Kind.Type().String()):
			c.Out.Bulk(key.Name)
			found++
		}
	})
	spec.FinishScan(c.Out, start, uint64(next%keyspace.Positions), found)
	expireAll(c, &expired)
	return nil
}

func expireAll(c *engine.Call, names *keyspace.Names) {
	for name := range names.All {
		c.Done(c.FindOrExpire(c.DB(), name))
	}
}

func listKeys(c *engine.Call) error {
	options := spec.ScanOptions{Pattern: append([]byte{}, c.Args[1]...)}
	if table := c.Keyspace(c.DB()); !c.Long(int(table.Len())) || !c.CanWalkNames() {
		var expired keyspace.Names
		start, found := c.Out.Mark(), 0
		table.Scan(0, int(table.Len()), func(key keyspace.Summary) {
			switch {
			case !options.Matches(key.Name):
			case !keyspace.IsPast(key.Deadline, c.Now):
				c.Out.Bulk(key.Name)
				found++
			case c.MustLogMisses():
				expired.Add(key.Name)
			}
		})
		c.Out.InsertArray(start, found)
		expireAll(c, &expired)
		return nil
	}
	walk := c.WalkNames()
	c.ReplyLazily(func(w *resp.Writer) {
		// The count comes first in the reply, so the names must be gathered.
		parts := []keyspace.Names{{}}
		found := 0
		walk(func(name []byte) {
			if !options.Matches(name) {
				return
			}
			found++
			if found%engine.LongReply == 0 {
				parts = append(parts, keyspace.Names{})
			}
			parts[len(parts)-1].Add(name)
		})
		w.Array(found)
		for i := range parts {
			for name := range parts[i].All {
				w.Bulk(name)
			}
			parts[i] = keyspace.Names{}
		}
	})
	return nil
}

func randomKey(c *engine.Call) error {
	// While expired keys cannot be removed, they may be all that there is.
	const triesWithoutRemoval = 100
	table := c.Keyspace(c.DB())
	for tries := 1; table.Len() > 0; tries++ {
		var name []byte
		table.Sample(c.Random(), 1, false, func(key keyspace.Summary) { name = bytes.Clone(key.Name) })
		k := c.FindOrExpire(c.DB(), name)
		c.Done(k)
		if k.Exists() || tries >= triesWithoutRemoval && c.Expiry() != expiry.Remove {
			c.Out.Bulk(name)
			return nil
		}
	}
	c.Out.Null()
	return nil
}
