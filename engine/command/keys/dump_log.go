package keys

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/engine/value/hash"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/rdb"
)

// logRestore logs a key that has been restored. Redis and Valkey refuse each
// other's payloads past version 11, so replicas get a form that both take.
func logRestore(c *engine.Call, k *engine.Key, payload []byte) {
	if c.Replicated() && rdb.PayloadVersion(payload) > rdb.Version11 {
		if k.Type() == value.Hash && hash.Of(&k.Value).NextDeadline() != value.NoDeadline {
			logFields(c, k)
			return
		}
		payload = codec.AppendDump(nil, &k.Value)
	}
	c.LogAs(engine.Arg(c, "RESTORE"), k.Name, c.IntArg(k.Deadline), payload, engine.Arg(c, "REPLACE"), engine.Arg(c, "ABSTTL"))
}

func logFields(c *engine.Call, k *engine.Key) {
	c.LogAs([]byte("DEL"), k.Name)
	var fieldDigits, valueDigits pack.Buffer
	hash.Of(&k.Value).AllTimed(func(field, val pack.Element, deadline int64) bool {
		name := field.Text(&fieldDigits)
		if c.LogAs([]byte("HSET"), k.Name, name, val.Text(&valueDigits)); deadline != value.NoDeadline {
			c.LogAs([]byte("HPEXPIREAT"), k.Name, c.IntArg(deadline), []byte("FIELDS"), []byte("1"), name)
		}
		return true
	})
	if k.Deadline != value.NoDeadline {
		c.LogAs([]byte("PEXPIREAT"), k.Name, c.IntArg(k.Deadline))
	}
}
