package keys

import (
	"bytes"
	"errors"
	"sync"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/rdb"
)

var dumpCommands = []engine.Command{
	{
		Name: "DUMP", Arity: 2, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Run: dump,
		Tips:  []string{spec.TipUnpredictable},
		Since: "2.6.0", Syntax: "key", Summary: "Serializes a value in Redis's format, with a checksum.",
	},
	{
		Name: "RESTORE", Arity: -4, Flags: spec.Write | spec.Grows, Categories: dangerous, Run: restore,
		Keys:  spec.KeyAt(1, spec.OW|spec.Update),
		Since: "2.6.0", Syntax: "key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
		Summary: "Makes a key from what DUMP returned.",
	},
	migrateRow,
}

// payloadBytesPerElement is how many bytes of a value are as much work to encode or decode as one element.
const payloadBytesPerElement = 16

// dumper is what DUMP reuses.
type dumper struct {
	codec.Encoder
	payload []byte
}

var (
	dumpers  = sync.Pool{New: func() any { return new(dumper) }}
	decoders = sync.Pool{New: func() any { return new(codec.Decoder) }}
)

func dump(c *engine.Call) error {
	k := c.Use(c.Args[1])
	switch {
	case !k.Exists():
		c.Out.Null()
	case k.Value.Object == nil || !c.Long(int(k.Value.Object.Size()/payloadBytesPerElement)):
		d := dumpers.Get().(*dumper)
		d.payload = d.AppendDump(d.payload[:0], &k.Value)
		c.Out.Bulk(d.payload)
		dumpers.Put(d)
	default:
		frozen := k.Value.Clone()
		c.ReplyLazily(func(w *resp.Writer) {
			// Encoding twice, first for the length, needs no memory for the payload. Neither writer can fail.
			var size byteCount
			_ = codec.WriteDump(&size, &frozen)
			w.BeginBulk(int(size))
			_ = codec.WriteDump(w, &frozen)
			w.EndBulk()
		})
	}
	return nil
}

type byteCount int

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
}

type restoreOptions struct {
	replace         bool
	unit            spec.TimeUnit
	idle, frequency int64
}

func parseRestore(args [][]byte) (options restoreOptions, err error) {
	options = restoreOptions{unit: spec.PX, idle: -1, frequency: -1}
	for ; len(args) > 0 && err == nil; args = args[1:] {
		switch word := spec.Word(args[0]); {
		case word == "REPLACE":
			options.replace = true
		case word == "ABSTTL":
			options.unit = spec.PXAT
		case word == "IDLETIME" && len(args) > 1 && options.frequency < 0:
			args = args[1:]
			if options.idle, err = spec.Int(args[0]); options.idle < 0 {
				err = spec.Error("ERR Invalid IDLETIME value, must be >= 0")
			}
		case word == "FREQ" && len(args) > 1 && options.idle < 0:
			args = args[1:]
			if options.frequency, err = spec.Int(args[0]); options.frequency < 0 || options.frequency > 255 {
				err = spec.Error("ERR Invalid FREQ value, must be >= 0 and <= 255")
			}
		default:
			err = spec.ErrSyntax
		}
	}
	return options, err
}

func restore(c *engine.Call) error {
	options, err := parseRestore(c.Args[4:])
	if err != nil {
		return err
	}
	k := c.Use(c.Args[1])
	if k.Exists() && !options.replace {
		return spec.Error("BUSYKEY Target key name already exists.")
	}
	ttl, err := spec.Int(c.Args[2])
	if err != nil {
		return err
	}
	if ttl < 0 {
		return spec.Error("ERR Invalid TTL value, must be >= 0")
	}
	if c.ShouldOffload(len(c.Args[3]) / payloadBytesPerElement) {
		decoder := codec.NewDecoder(c.Limits())
		payload := bytes.Clone(c.Args[3])
		c.Offload(nil, func() (value.Value, bool) {
			v, err := decode(decoder, payload)
			return v, err == nil
		})
		return nil
	}
	decoder := decoders.Get().(*codec.Decoder)
	if !c.Long(len(c.Args[3]) / payloadBytesPerElement) { // Its buffers grow with the value.
		defer decoders.Put(decoder)
	}
	v, made := c.Offloaded()
	if !made {
		v, err = decode(decoder.Under(c.Limits()), c.Args[3])
	}
	if err != nil {
		return err
	}
	deadline, ok := options.unit.Deadline(ttl, c.Now)
	switch {
	case ttl == 0:
		deadline = value.NoDeadline
	case !ok:
		return c.ExpireTimeError()
	case c.AlreadyPast(deadline):
		if remove(c, k) {
			c.LogAs(engine.Arg(c, "DEL"), k.Name)
		}
		c.Out.OK()
		return nil
	}
	k.Access = 0
	c.Replace(k, v, deadline, "restore")
	c.SetRecency(k, options.idle, options.frequency)
	logRestore(c, k, options)
	c.Out.OK()
	return nil
}

func decode(d *codec.Decoder, payload []byte) (value.Value, error) {
	v, err := d.Decode(payload)
	switch {
	case errors.Is(err, rdb.ErrChecksum) || errors.Is(err, rdb.ErrVersion):
		return v, spec.Error("ERR DUMP payload version or checksum are wrong")
	case err != nil || !v.Exists():
		return v, spec.Error("ERR Bad data format")
	}
	return v, nil
}
