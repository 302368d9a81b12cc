package streams

import (
	"bytes"
	"slices"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/blocking"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/stream"
)

const (
	amountSyntax  = "[COUNT count] [MAXCOUNT maxcount] [MAXSIZE maxsize] [BLOCK milliseconds] "
	streamsSyntax = "STREAMS key [key ...] id [id ...]"
)

var readCommands = []engine.Command{
	{Name: "XREAD", Arity: -4, Group: spec.StreamGroup, Flags: spec.ReadOnly | spec.Blocking, Keys: keysAfterStreams(1), Run: xread,
		Since: "5.0.0", Syntax: amountSyntax + streamsSyntax, Summary: "Reads the entries after an ID from several streams, and may wait for some."},
	{Name: "XREADGROUP", Arity: -7, Group: spec.StreamGroup, Flags: spec.Write | spec.Blocking, Keys: keysAfterStreams(4), FindKeys: groupReadKeys, Run: xreadgroup,
		Since: "5.0.0", Syntax: "GROUP group consumer " + amountSyntax + "[CLAIM min-idle-time] [NOACK] " + streamsSyntax,
		Summary: "Gives a consumer the entries that its group has not read, and may wait for some; or, after an ID, its own pending ones."},
}

func keysAfterStreams(index int) spec.KeySpecs {
	return spec.KeySpecs{{Flags: spec.RO | spec.Access, Index: index, Keyword: "STREAMS", Last: -1, Step: 1, Limit: 2}}
}

// groupReadKeys skips the names of the group and the consumer, either of which
// the key specification could take for the keyword, hiding the real keys from ACLs.
func groupReadKeys(args [][]byte) (keys []spec.KeyArg) {
	at := 1
	for ; at < len(args) && !spec.Is(args[at], "STREAMS"); at++ {
		if spec.Is(args[at], "GROUP") {
			at += 2
		}
	}
	for i := range (len(args) - at - 1) / 2 {
		keys = append(keys, spec.KeyArg{Index: at + 1 + i, Flags: spec.RO | spec.Access})
	}
	return keys
}

// reading is what the arguments of XREAD or XREADGROUP ask for.
type reading struct {
	asGroup, hasGroup bool
	group, consumer   []byte
	limit             int
	budget            budget
	blocks            bool
	timeout           time.Duration
	noAck, claims     bool
	minIdleMs         int64
	keys, ids         [][]byte
}

func (r *reading) parse(c *engine.Call) error {
	r.limit = countLimit(0)
	r.budget = noLimits
	r.budget.resp3 = c.Out.RESP3
	args := c.Args[1:]
	for len(args) < 2 || !spec.Is(args[0], "STREAMS") {
		if len(args) == 0 {
			return spec.ErrSyntax
		}
		taken, err := r.parseOption(c, args)
		if err != nil {
			return err
		}
		args = args[taken:]
	}
	args = args[1:]
	switch {
	case len(args)%2 != 0 && r.asGroup:
		return spec.Error("ERR Unbalanced 'xreadgroup' list of streams: for each stream key an ID or '>' must be specified.")
	case len(args)%2 != 0:
		return spec.Error("ERR Unbalanced 'xread' list of streams: for each stream key an ID, '+', or '$' must be specified.")
	case r.asGroup && !r.hasGroup:
		return spec.Error("ERR Missing GROUP option for XREADGROUP")
	case r.limit != countLimit(0) && r.budget.entries < r.limit:
		return spec.Error("ERR MAXCOUNT must be greater than or equal to COUNT")
	}
	r.keys = args[:len(args)/2]
	r.ids = args[len(args)/2:]
	return nil
}

func (r *reading) parseOption(c *engine.Call, args [][]byte) (taken int, err error) {
	switch option := args[0]; {
	case len(args) > 1 && spec.Is(option, "COUNT"):
		count, err := spec.Int(args[1])
		r.limit = countLimit(count)
		return 2, err
	case len(args) > 1 && spec.Is(option, "MAXCOUNT"):
		count, err := parseAtLeast(args[1], 1, "ERR MAXCOUNT must be a positive integer")
		r.budget.entries = int(count)
		return 2, err
	case len(args) > 1 && spec.Is(option, "MAXSIZE"):
		size, err := parseAtLeast(args[1], 1, "ERR MAXSIZE must be a positive integer")
		r.budget.bytes = int(size)
		r.budget.countsBytes = true
		return 2, err
	case len(args) > 1 && spec.Is(option, "BLOCK"):
		r.blocks = true
		r.timeout, err = spec.TimeoutMillis(args[1], c.Now)
		return 2, err
	case len(args) > 2 && spec.Is(option, "GROUP"):
		taken = 3
		r.hasGroup = true
		r.group = args[1]
		r.consumer = args[2]
	case len(args) > 1 && spec.Is(option, "CLAIM"):
		taken = 2
		r.claims = true
		if r.minIdleMs, err = parseInt(args[1], "ERR min-idle-time is not an integer or out of range"); r.minIdleMs < 0 {
			err = spec.Error("ERR min-idle-time must be a positive integer")
		}
	case spec.Is(option, "NOACK"):
		taken = 1
		r.noAck = true
	default:
		return 0, spec.ErrSyntax
	}
	if !r.asGroup {
		err = spec.Errorf("ERR The %s option is only supported by XREADGROUP. You called XREAD instead.", spec.Word(args[0]))
	}
	return taken, err
}

// source is one of the streams that a command reads.
type source struct {
	key  *engine.Key
	name []byte
	// after is stream.MaxID for what a group has not read yet.
	after stream.ID
	batch
	shown bool
}

func (r *reading) findSources(c *engine.Call, sources []source) ([]source, error) {
	for i, name := range r.keys {
		k, s, err := find(c, name)
		if err != nil {
			return nil, err
		}
		from := source{key: k, name: name, batch: batch{stream: s}}
		if r.asGroup {
			from.after, err = r.parseGroupPosition(r.ids[i], k)
		} else {
			from.after, err = parsePosition(r.ids[i], s)
		}
		if err != nil {
			return nil, err
		}
		sources = append(sources, from)
	}
	return sources, nil
}

func parsePosition(arg []byte, s *stream.Stream) (id stream.ID, err error) {
	switch {
	case is(arg, '>'):
		err = spec.Error("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.")
	case !is(arg, '$') && !is(arg, '+'):
		return parseID(arg)
	case s == nil:
	case is(arg, '$'):
		id = s.LastID
	case s.Len() > 0:
		id, _ = s.TopID().Previous()
	}
	return id, err
}

func xread(c *engine.Call) error {
	var r reading
	if err := r.parse(c); err != nil {
		return err
	}
	sources, err := r.findSources(c, make([]source, 0, 2))
	if err != nil {
		return err
	}
	work := 0
	for i := range sources {
		if from := &sources[i]; from.stream != nil {
			from.setRange(stream.After(from.after, r.budget.most(r.limit)))
		}
		if sources[i].len() > 0 {
			work += sources[i].work()
		}
	}
	if r.budget.countsBytes && c.Long(work) {
		replyWithinLazily(c, r.budget, sources)
		return nil
	}
	r.budget.fitAll(sources)
	if r.reply(c, sources) {
		return nil
	}
	// When the command runs again, $ must still mean what it means now.
	asked := c.Args
	c.Args = slices.Clone(asked)
	for i, arg := range r.ids {
		if is(arg, '$') {
			c.Args[len(asked)-len(r.ids)+i] = idArg(c, sources[i].after)
		}
	}
	err = c.BlockFor(len(r.keys), r.timeout, func(i int) blocking.Interest {
		after := sources[i].after
		return blocking.Interest{Key: r.keys[i], Type: value.Stream, Demand: blocking.Demand{after.Ms, after.Seq}}
	})
	c.Args = asked
	return err
}

// replyWithinLazily leaves the measuring of entries, too, to another goroutine.
func replyWithinLazily(c *engine.Call, left budget, sources []source) {
	var frozen []source
	for _, from := range sources {
		if from.len() > 0 {
			from.key = nil
			from.name = bytes.Clone(from.name)
			from.stream = from.stream.Frozen()
			frozen = append(frozen, from)
		}
	}
	c.ReplyLazily(func(w *resp.Writer) {
		left.fitAll(frozen)
		writeSources(w, frozen, func(i int) { frozen[i].write(w) })
	})
}

// reply reports false, and writes nothing, if the command should block.
func (r *reading) reply(c *engine.Call, sources []source) bool {
	if countShown(sources) == 0 && r.blocks && c.CanBlock() {
		return false
	}
	writeSources(c.Out, sources, func(i int) { sources[i].reply(c) })
	return true
}

func countShown(sources []source) (shown int) {
	for i := range sources {
		if sources[i].shown {
			shown++
		}
	}
	return shown
}

func writeSources(w *resp.Writer, sources []source, writeEntries func(i int)) {
	switch shown := countShown(sources); {
	case shown == 0:
		w.NullArray()
	case w.RESP3:
		w.Map(shown)
	default:
		w.Array(shown)
	}
	for i := range sources {
		if !sources[i].shown {
			continue
		}
		if !w.RESP3 {
			w.Array(2)
		}
		w.Bulk(sources[i].name)
		writeEntries(i)
	}
}
