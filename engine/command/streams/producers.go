package streams

import (
	"cmp"
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/stream"
)

var producerCommands = []engine.Command{
	{Name: "XCFGSET", Arity: -2, Group: spec.StreamGroup, Flags: fastWrite, Keys: updatedKey, Run: xcfgset,
		Since: "8.6.0", Syntax: "key [IDMP-DURATION seconds] [IDMP-MAXSIZE count]",
		Summary: "Sets how long, and how many, idempotent messages a stream remembers. A change forgets them all."},
	{Name: "XIDMPRECORD", Arity: 5, Group: spec.StreamGroup, Flags: fastWrite | spec.Grows, Keys: updatedKey, Run: xidmprecord,
		Since: "8.6.2", Syntax: "key producer message id", Summary: "Ties a producer's message to an entry, as XADD with IDMP does."},
}

// idempotence is XADD's IDMP option, or IDMPAUTO, which names a message by its content.
type idempotence struct{ producer, message []byte }

func (o *idempotence) parseOption(args [][]byte) (taken int, err error) {
	option := "IDMP"
	switch {
	case len(args) > 2 && spec.Is(args[0], option):
		taken = 3
		o.message = args[2]
	case len(args) > 1 && spec.Is(args[0], "IDMPAUTO"):
		taken = 2
		option = "IDMPAUTO"
	default:
		return 0, nil
	}
	switch {
	case o.producer != nil:
		err = spec.Error("ERR syntax error, IDMP/IDMPAUTO specified multiple times")
	case len(args[1]) == 0:
		err = spec.Errorf("ERR syntax error, %s requires a non-empty producer ID", option)
	case taken == 3 && len(o.message) == 0:
		err = spec.Error("ERR syntax error, IDMP requires a non-empty idempotent ID")
	}
	o.producer = args[1]
	return taken, err
}

// answerDuplicate replies with the entry that the message has made before, if it has.
func (o *idempotence) answerDuplicate(c *engine.Call, k *engine.Key, fields [][]byte) bool {
	if o.message == nil {
		o.message = nameByContent(fields)
	}
	if c.Source.IsForeign() { // Redis logs no duplicate, so it had forgotten this message.
		return false
	}
	id, seen := stream.Of(&k.Value).Recall(o.producer, o.message, c.Now)
	if seen {
		edit(c, k).CountDuplicate()
		c.Recode(k)
		writeID(c.Out, id)
	}
	return seen
}

// nameByContent does not depend on the order of the fields. It is the name
// that Redis gives, so a message is recognised after a move between the two.
func nameByContent(fields [][]byte) []byte {
	le := binary.LittleEndian
	var sum, xor xxh3.Uint128
	pair := make([]byte, 0, 256)
	for i := 0; i < len(fields); i += 2 {
		pair = append(le.AppendUint64(append(pair[:0], fields[i]...), uint64(len(fields[i]))), fields[i+1]...)
		h := xxh3.Hash128(pair)
		sum.Lo, sum.Hi, xor.Lo, xor.Hi = sum.Lo+h.Lo, sum.Hi+h.Hi, xor.Lo^h.Lo, xor.Hi^h.Hi
	}
	return le.AppendUint64(le.AppendUint64(make([]byte, 0, 16), sum.Lo^bits.RotateLeft64(xor.Hi, 1)), sum.Hi^bits.RotateLeft64(xor.Lo, 1))
}

// logWindow logs the window that a new stream took from the settings, unless replay would give it the same.
func logWindow(c *engine.Call, k *engine.Key) {
	if w := stream.Of(&k.Value).Window(); w != stream.DefaultWindow {
		c.LogAs(word(c, "XCFGSET"), k.Name, word(c, "IDMP-DURATION"), c.IntArg(w.Seconds), word(c, "IDMP-MAXSIZE"), c.IntArg(w.Size))
	}
}

func xcfgset(c *engine.Call) error {
	k, s, err := findExisting(c, c.Args[1])
	var w stream.Window
	for args := c.Args[2:]; err == nil && len(args) > 0; args = args[2:] {
		switch {
		case len(args) > 1 && spec.Is(args[0], "IDMP-DURATION"):
			err = parseSetting(args, &w.Seconds, stream.MaxWindow.Seconds, "seconds")
		case len(args) > 1 && spec.Is(args[0], "IDMP-MAXSIZE"):
			err = parseSetting(args, &w.Size, stream.MaxWindow.Size, "entries")
		default:
			return spec.ErrSyntax
		}
	}
	if err == nil && w == (stream.Window{}) {
		err = spec.Error("ERR At least one parameter must be specified")
	}
	if err != nil {
		return err
	}
	w = (stream.Window{Seconds: cmp.Or(w.Seconds, s.Window().Seconds), Size: cmp.Or(w.Size, s.Window().Size)})
	if w != s.Window() {
		edit(c, k).SetWindow(w)
		c.StoreQuietly(k)
	}
	c.Out.OK()
	return nil
}

func parseSetting(args [][]byte, setting *int64, most int64, unit string) (err error) {
	if *setting != 0 {
		return spec.Errorf("ERR %s specified multiple times", spec.Word(args[0]))
	}
	if *setting, err = spec.Int(args[1]); err == nil && (*setting < 1 || *setting > most) {
		err = spec.Errorf("ERR %s must be between 1 and %d %s", spec.Word(args[0]), most, unit)
	}
	return err
}

func xidmprecord(c *engine.Call) error {
	producer := c.Args[2]
	message := c.Args[3]
	id, err := parseID(c.Args[4])
	switch {
	case err != nil:
		return err
	case len(producer) == 0:
		return spec.Error("ERR producer ID must be non-empty")
	case len(message) == 0:
		return spec.Error("ERR idempotent ID must be non-empty")
	}
	k, s, err := findExisting(c, c.Args[1])
	if err != nil {
		return err
	}
	switch earlier, seen := s.Recall(producer, message, c.Now); {
	case !s.Has(id):
		return spec.Error("ERR No such message in stream")
	case seen && earlier != id && c.Source == spec.FromClient: // by a primary's clock, the earlier one had been forgotten
		return spec.Error("ERR IID already exists for this producer with a different stream ID")
	case !seen || earlier != id:
		edit(c, k).Remember(producer, message, id)
		c.StoreQuietly(k)
	}
	c.Out.OK()
	return nil
}
