package keys

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/engine/value/hash"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/rdb"
)

// logRestore logs a key that has been restored. Redis and Valkey refuse each
// other's payloads past version 11, so replicas get a form that both take.
func logRestore(c *engine.Call, k *engine.Key, options restoreOptions) {
	payload := c.Args[3]
	if c.Replicated() && rdb.PayloadVersion(payload) > rdb.Version11 {
		if k.Type() == value.Hash && hash.Of(&k.Value).NextDeadline() != value.NoDeadline {
			logFields(c, k)
			return
		}
		payload = codec.AppendDump(nil, &k.Value)
	}
	args := append(make([][]byte, 0, 8), engine.Arg(c, "RESTORE"), k.Name, c.IntArg(k.Deadline), payload)
	if !options.replace {
		args = append(args, engine.Arg(c, "REPLACE"))
	}
	// The client's options carry the key's recency.
	args = append(args, c.Args[4:]...)
	if options.unit != spec.PXAT {
		args = append(args, engine.Arg(c, "ABSTTL"))
	}
	c.LogAs(args...)
}

func logFields(c *engine.Call, k *engine.Key) {
	c.LogAs([]byte("DEL"), k.Name)
	var fieldDigits, valueDigits pack.Buffer
	hash.Of(&k.Value).AllTimed(func(field, val pack.Element, deadline int64) bool {
		name := field.Text(&fieldDigits)
		c.LogAs([]byte("HSET"), k.Name, name, val.Text(&valueDigits))
		if deadline != value.NoDeadline {
			c.LogAs([]byte("HPEXPIREAT"), k.Name, c.IntArg(deadline), []byte("FIELDS"), []byte("1"), name)
		}
		return true
	})
	if k.Deadline != value.NoDeadline {
		c.LogAs([]byte("PEXPIREAT"), k.Name, c.IntArg(k.Deadline))
	}
}
