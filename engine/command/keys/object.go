package keys

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/str"
)

var objectCommands = []engine.Command{{
	Name: "OBJECT", Arity: -2, Since: "2.2.3", Summary: "Looks at how a key is kept.",
	Sub: []engine.Command{
		objectRow("ENCODING", "2.2.3", encoding, "Names the encoding that Redis would use for the value."),
		objectRow("FREQ", "4.0.0", frequency, "Returns the key's logarithmic count of uses, under an LFU policy."),
		objectRow("IDLETIME", "2.2.3", idleTime, "Returns the seconds since the key was last used."),
		objectRow("REFCOUNT", "2.2.3", references, "Returns 1, as values are not shared."),
		engine.HelpRow("6.2.0"),
	},
}}

func objectRow(name, since string, describe func(*engine.Call, *engine.Key) error, summary string) engine.Command {
	return engine.Command{
		Name: name, Arity: 3, Flags: spec.ReadOnly, Keys: spec.KeyAt(2, spec.RO), Tips: []string{spec.TipUnpredictable},
		Since: since, Syntax: "key", Summary: summary,
		Run: func(c *engine.Call) error {
			if k := inspect(c, c.Args[2]); k.Exists() {
				return describe(c, k)
			}
			c.Out.Null()
			return nil
		},
	}
}

func encoding(c *engine.Call, k *engine.Key) error {
	c.Out.BulkString(str.KindUnder(len(k.Name), &k.Value).Encoding())
	return nil
}

const afterPolicyChange = " Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust."

func frequency(c *engine.Call, k *engine.Key) error {
	if !c.Config().MaxMemoryPolicy.LFU() {
		return spec.Error("ERR An LFU maxmemory policy is not selected, access frequency not tracked." + afterPolicyChange)
	}
	c.Out.Int(c.Frequency(k))
	return nil
}

func idleTime(c *engine.Call, k *engine.Key) error {
	if c.Config().MaxMemoryPolicy.LFU() {
		return spec.Error("ERR An LFU maxmemory policy is selected, idle time not tracked." + afterPolicyChange)
	}
	c.Out.Int(c.IdleSeconds(k))
	return nil
}

func references(c *engine.Call, _ *engine.Key) error {
	c.Out.Int(1)
	return nil
}
