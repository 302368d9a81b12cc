package admin

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/engine/value/digest"
	"github.com/cairn/cairn/engine/value/str"
)

var debugRow = engine.Command{
	Name: "DEBUG", Arity: -2, Flags: operates | anyTime | spec.Protected, Serve: runDebug,
	Since: "1.0.0", Syntax: "subcommand [arg ...]", Summary: "Helps with testing, if enable-debug-command allows it. See DEBUG HELP.",
}

// debugTool is a subcommand of DEBUG. As in Redis, the command table does not know them.
type debugTool struct {
	minArgs, maxArgs int
	run              func(c *engine.ServerCall, args [][]byte) error
	help             string
}

var debugTools = map[string]debugTool{
	"DIGEST":                   {0, 0, digestAll, "DIGEST: a hash of all data, equal to Redis's for equal data."},
	"DIGEST-VALUE":             {0, 1 << 30, digestValues, "DIGEST-VALUE key ...: a hash of each value."},
	"ERROR":                    {1, 1, echoError, "ERROR text: reply with that error."},
	"OBJECT":                   {1, 1, describeObject, "OBJECT key: the key's encoding, serialized length and idle time."},
	"POPULATE":                 {1, 3, populate, "POPULATE count [prefix] [size]: make string keys."},
	"PROTOCOL":                 {1, 1, sampleReply, "PROTOCOL type: a sample reply of that type."},
	"RELOAD":                   {0, 1, reload, "RELOAD [NOSAVE]: take a snapshot, and do as LOADAOF."},
	"LOADAOF":                  {0, 0, reread, "LOADAOF: replace the keys with what a restart would recover from the disk."},
	"PAUSE-CRON":               {1, 1, pauseTicks, "PAUSE-CRON 0|1: whether timeouts, active expiry and compaction stand still."},
	"SET-ACTIVE-EXPIRE":        {1, 1, setActiveExpiry, "SET-ACTIVE-EXPIRE 0|1: whether keys that nobody asks for expire."},
	"SET-DISABLE-DENY-SCRIPTS": {1, 1, letScriptsDebug, "SET-DISABLE-DENY-SCRIPTS 0|1: whether scripts may run DEBUG."},
	"SLEEP":                    {1, 1, sleep, "SLEEP seconds: stop serving for so long."},
}

func runDebug(c *engine.ServerCall) error {
	name := spec.Word(c.Args[1])
	args := c.Args[2:]
	if name == "HELP" && len(args) == 0 {
		c.Out.Array(1 + len(debugTools))
		c.Out.Status("DEBUG <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
		for _, name := range slices.Sorted(maps.Keys(debugTools)) {
			c.Out.Status(debugTools[name].help)
		}
		return nil
	}
	tool, known := debugTools[name]
	switch {
	case !known || len(args) < tool.minArgs || len(args) > tool.maxArgs:
		return c.SubcommandError()
	case c.Engine().Loading() && name != "SLEEP":
		return spec.ErrLoading
	}
	return tool.run(c, args)
}

// eachKey visits the keys of a database as they are stored.
func eachKey(c *engine.ServerCall, db int, visit func(*engine.Key)) {
	var names keyspace.Names
	for next := uint32(0); next < keyspace.Positions; names.Reset() {
		next = c.Keyspace(db).Scan(next, engine.LongReply, func(key keyspace.Summary) { names.Add(key.Name) })
		for name := range names.All {
			k := c.Peek(db, name)
			visit(k)
			c.Done(k)
		}
	}
}

func digestAll(c *engine.ServerCall, _ [][]byte) error {
	var all digest.Digest
	for db := range c.Config().Databases {
		if c.Keyspace(db).Len() == 0 {
			continue
		}
		all.BeginDatabase(db)
		eachKey(c, db, func(k *engine.Key) { all.AddKey(k.Name, &k.Value, k.Deadline) })
	}
	c.Out.Status(all.String())
	return nil
}

func digestValues(c *engine.ServerCall, names [][]byte) error {
	c.Out.Array(len(names))
	for _, name := range names {
		var one digest.Digest
		if k := c.Peek(c.DB(), name); k.Exists() {
			one.AddValue(&k.Value, k.Deadline)
		}
		c.Out.Status(one.String())
	}
	return nil
}

func reload(c *engine.ServerCall, args [][]byte) error {
	if !c.CanBlock() || slices.ContainsFunc(args, func(arg []byte) bool { return spec.Is(arg, "NOSAVE") }) {
		return reread(c, nil)
	}
	e := c.Engine()
	reply := awaitOutcome(c)
	e.Snapshots().Request(func(err error) {
		if err == nil {
			e.Locked(0, func(c *engine.ServerCall) { err = takeFromDisk(c.Engine()) })
		}
		reply(err)
	})
	return nil
}

func reread(c *engine.ServerCall, _ [][]byte) error {
	err := takeFromDisk(c.Engine())
	if err == nil {
		c.Out.OK()
	}
	return err
}

// takeFromDisk replaces the keys with what a restart would find on the disk.
func takeFromDisk(e *engine.Engine) error {
	same, err := e.RereadAll()
	if err != nil {
		return err
	}
	defer same.Close()
	e.TakeKeys(same)
	return nil
}

func pauseTicks(c *engine.ServerCall, args [][]byte) error {
	c.Engine().PauseTicks(string(args[0]) != "0")
	c.Out.OK()
	return nil
}

func describeObject(c *engine.ServerCall, args [][]byte) error {
	// A payload has a type byte before the value, and a version and a checksum after it.
	const framing = 1 + 2 + 8
	k := c.Peek(c.DB(), args[0])
	if !k.Exists() {
		return spec.ErrNoSuchKey
	}
	c.Out.Status(fmt.Sprintf("Value at:0x0 refcount:1 encoding:%s serializedlength:%d lru:%d lru_seconds_idle:%d",
		str.KindUnder(len(k.Name), &k.Value).Encoding(), len(codec.AppendDump(nil, &k.Value))-framing, k.Access, c.IdleSeconds(k)))
	return nil
}

func populate(c *engine.ServerCall, args [][]byte) error {
	count, err := spec.Positive(args[0])
	prefix := []byte("key")
	size := int64(0)
	if len(args) > 1 {
		prefix = args[1]
	}
	if len(args) > 2 && err == nil {
		size, err = spec.IntBetween(args[2], 0, c.MaxStringSize(), "")
	}
	if err != nil {
		return err
	}
	if err := c.WriteRefusal(); err != nil {
		return err
	}
	for i := range count {
		k := c.Peek(c.DB(), fmt.Appendf(nil, "%s:%d", prefix, i))
		if text := fmt.Appendf(nil, "value:%d", i); !k.Exists() {
			if size > 0 {
				text = append(text, make([]byte, size)...)[:size]
			}
			c.Replace(k, str.MakeText(text), value.NoDeadline, "")
			c.LogAs([]byte("SET"), k.Name, text)
		}
		c.Done(k)
	}
	c.Out.OK()
	return nil
}

func setActiveExpiry(c *engine.ServerCall, args [][]byte) error {
	c.Engine().Sweeper.Off = string(args[0]) == "0"
	c.Out.OK()
	return nil
}

func letScriptsDebug(c *engine.ServerCall, args [][]byte) error {
	c.Engine().LetScriptsDebug(string(args[0]) != "0")
	c.Out.OK()
	return nil
}

func sleep(c *engine.ServerCall, args [][]byte) error {
	seconds, err := spec.Float(args[0])
	if err == nil {
		time.Sleep(time.Duration(seconds * float64(time.Second)))
		c.Out.OK()
	}
	return err
}

func echoError(_ *engine.ServerCall, args [][]byte) error { return spec.Error(args[0]) }
