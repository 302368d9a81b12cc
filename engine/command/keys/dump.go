package keys

import (
	"errors"
	"slices"
	"sync"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/engine/value/pack"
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

// restorer is what RESTORE reuses.
type restorer struct {
	decoder codec.Decoder
	args    [][]byte
	digits  pack.Buffer
}

var (
	dumpers   = sync.Pool{New: func() any { return new(dumper) }}
	restorers = sync.Pool{New: func() any { return new(restorer) }}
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
	deadline := value.NoDeadline
	isValid := true
	if ttl != 0 {
		deadline, isValid = options.unit.Deadline(ttl, c.Now)
	}
	if c.ShouldOffload(len(c.Args[3]) / payloadBytesPerElement) {
		offloadRestore(c, deadline, options)
		return nil
	}
	r := restorers.Get().(*restorer)
	if !c.Long(len(c.Args[3]) / payloadBytesPerElement) { // Its buffers grow with the value.
		defer restorers.Put(r)
	}
	var v value.Value
	draft := c.Draft()
	if draft != nil {
		v, deadline, err = draft.Value, draft.Number, draft.Err
	} else {
		v, err = r.decode(c.Args[3], c.Limits())
	}
	switch {
	case err != nil:
		return err
	case !isValid:
		return c.ExpireTimeError()
	case ttl != 0 && c.AlreadyPast(deadline):
		if remove(c, k) {
			c.LogAs(engine.Arg(c, "DEL"), k.Name)
		}
		c.Out.OK()
		return nil
	}
	k.Access = 0
	c.Replace(k, v, deadline, "restore")
	c.SetRecency(k, options.idle, options.frequency)
	if draft != nil {
		c.LogDraft(draft)
	} else {
		r.log(c, c.Args, &k.Value, deadline, options)
	}
	c.Out.OK()
	return nil
}

// offloadRestore fixes the deadline, since it is part of what is logged.
func offloadRestore(c *engine.Call, deadline int64, options restoreOptions) {
	limits := c.Limits()
	args := slices.Concat(spec.CloneArgs(c.Args[:3]), [][]byte{c.KeepArg(3)}, spec.CloneArgs(c.Args[4:]))
	c.OffloadDraft(nil, func(d *engine.Draft) bool {
		var r restorer
		d.Number = deadline
		d.Value, d.Err = r.decode(args[3], limits)
		if d.Err == nil {
			r.log(d, args, &d.Value, deadline, options)
		}
		return true
	})
}

func (r *restorer) decode(payload []byte, limits *value.Limits) (value.Value, error) {
	v, err := r.decoder.Under(limits).Decode(payload)
	switch {
	case errors.Is(err, rdb.ErrChecksum) || errors.Is(err, rdb.ErrVersion):
		return v, spec.Error("ERR DUMP payload version or checksum are wrong")
	case err != nil || !v.Exists():
		return v, spec.Error("ERR Bad data format")
	}
	return v, nil
}
