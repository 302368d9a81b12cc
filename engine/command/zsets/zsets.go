// Package zsets holds the commands of sorted sets.
package zsets

import (
	"bytes"
	"slices"
	"sync"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/zset"
)

// Commands are the rows of the sorted-set group.
var Commands = slices.Concat(memberCommands, rangeCommands, removalCommands, popCommands, algebraCommands, samplingCommands)

var readsKey = spec.KeyAt(1, spec.RO|spec.Access)

// Find looks up a sorted set, which is empty if the key is missing.
func Find(c *engine.Call, name []byte) (*engine.Key, *zset.ZSet, error) {
	k, err := c.UseAs(name, value.ZSet)
	return k, zset.Of(&k.Value), err
}

// FindSource is Find for a set that the command reads in order to write another.
func FindSource(c *engine.Call, name []byte) (*zset.ZSet, error) {
	k := c.CountSource(c.Use(name))
	if k.Exists() && k.Type() != value.ZSet {
		return nil, spec.ErrWrongType
	}
	return zset.Of(&k.Value), nil
}

// FreezeIfLong returns a copy of z for a lazy reply to read, if going through n of
// its entries is too much work to do under the lock. Otherwise it returns nil.
func FreezeIfLong(c *engine.Call, z *zset.ZSet, n int) *zset.ZSet {
	if !c.Long(elements.Work((*value.Value)(z), n, z.Len())) {
		return nil
	}
	return freeze(z)
}

func freeze(z *zset.ZSet) *zset.ZSet {
	frozen := (*value.Value)(z).Clone()
	return zset.Of(&frozen)
}

var builders = sync.Pool{New: func() any { return &zset.Builder{Distinct: true} }}

// StoreResult replaces a key with the distinct entries that fill adds, and
// replies with their number. The entries may come from that key.
func StoreResult(c *engine.Call, k *engine.Key, event string, fill func(*zset.Builder)) {
	unsigned, _ := storeResult(c, k, event, fill, nil) // Only a check can fail.
	logUnsigned(c, k, unsigned)
}

// StoreEffect is StoreResult that logs the entries, and not the command. It fails if the log has no room for them.
// If OffloadEffect has done the work, fill is not called.
func StoreEffect(c *engine.Call, k *engine.Key, event string, fill func(*zset.Builder)) error {
	existed := k.Exists()
	draft := c.Draft()
	hasRoom := func(result *zset.ZSet, size int64) error {
		const scoreDigits = 20
		return c.ReserveLog(int(size) + scoreDigits*result.Len())
	}
	if _, err := storeResult(c, k, event, fill, hasRoom); err != nil {
		return err
	}
	if existed {
		c.LogAs([]byte("DEL"), k.Name)
	}
	if draft != nil {
		c.LogDraft(draft)
	} else if k.Exists() {
		logEntries(c, k.Name, zset.Of(&k.Value))
	}
	return nil
}

// OffloadEffect does the work of a later StoreEffect outside the lock. fill gets a clone of the source, and must own all else that it reads.
func OffloadEffect(c *engine.Call, destination, source []byte, z *zset.ZSet, fill func(*zset.Builder, *zset.ZSet)) {
	frozen := freeze(z)
	derive := deriving(c, func(b *zset.Builder) { fill(b, frozen) })
	name := bytes.Clone(destination)
	c.OffloadDraft([][]byte{source}, func(d *engine.Draft) (made bool) {
		d.Value, made = derive()
		logEntries(d, name, zset.Of(&d.Value))
		return made
	})
}

func logEntries(to engine.Logger, name []byte, z *zset.ZSet) {
	args, left := [][]byte{[]byte("ZADD"), name}, z.Len()
	var text []byte
	z.All(func(member []byte, score float64) bool {
		start := len(text)
		text = number.AppendFloat(append(text, member...), score)
		args = append(args, text[start+len(member):], text[start:start+len(member)])
		left--
		if left == 0 || len(args) > engine.LongReply {
			to.LogAs(args...)
			args = args[:2]
			text = text[:0]
		}
		return true
	})
}

// storeResult returns the members whose score lost its sign. check, unless nil, may refuse a large result.
func storeResult(c *engine.Call, k *engine.Key, event string, fill func(*zset.Builder), check func(*zset.ZSet, int64) error) ([][]byte, error) {
	b := builders.Get().(*zset.Builder)
	defer builders.Put(b)
	b.Exact = c.Source == spec.FromOwnLog
	b.Reset(c.Limits(), 0)
	result, made := c.Offloaded()
	if !made {
		fill(b)
		result, _ = b.Value()
	}
	if check != nil && result.Object != nil {
		if err := check(zset.Of(&result), result.Object.Size()); err != nil {
			return nil, err
		}
	}
	c.Out.Count(zset.Of(&result).Len())
	c.StoreResult(k, result, event)
	return spec.CloneArgs(b.Unsigned), nil
}

// offload does the work of a later StoreResult outside the lock. fill must own what it reads.
func offload(c *engine.Call, names [][]byte, fill func(*zset.Builder)) {
	c.Offload(names, deriving(c, fill))
}

func deriving(c *engine.Call, fill func(*zset.Builder)) func() (value.Value, bool) {
	b := &zset.Builder{Distinct: true}
	b.Reset(c.Limits(), 0)
	return func() (value.Value, bool) {
		fill(b)
		result, _ := b.Value()
		return result, len(b.Unsigned) == 0
	}
}

// logUnsigned logs the command and then corrects the members, if any, whose
// score of -0 was stored as 0, since replay keeps the sign. Each goes by way
// of 1, because to ZADD the two zeros are the same.
func logUnsigned(c *engine.Call, k *engine.Key, members [][]byte) {
	if len(members) == 0 {
		return
	}
	c.LogAs(append([][]byte{[]byte(c.Command.Name)}, c.Args[1:]...)...)
	for _, member := range members {
		c.LogAs([]byte("ZADD"), k.Name, []byte("1"), member, []byte("0"), member)
	}
}

// layout is how a reply shows entries.
type layout uint8

const (
	membersOnly layout = iota
	flat               // member, score, member, score
	paired             // an array for each member and its score
)

// layoutFor is the layout that WITHSCORES, or its absence, asks for.
func layoutFor(c *engine.Call, withScores bool) layout {
	switch {
	case !withScores:
		return membersOnly
	case c.Out.RESP3:
		return paired
	}
	return flat
}

func (l layout) begin(w *resp.Writer, entries int) {
	if l == flat {
		entries *= 2
	}
	w.Array(entries)
}

func (l layout) write(w *resp.Writer, member []byte, score float64) {
	if l == paired {
		w.Array(2)
	}
	w.Bulk(member)
	if l != membersOnly {
		w.Double(score)
	}
}

// span is a range of ranks, without its end, and the direction to go through it.
type span struct {
	from, to int
	reverse  bool
}

func (s span) len() int { return s.to - s.from }

// limit skips offset entries and keeps at most count, or all if count is negative.
func (s span) limit(offset, count int64) span {
	if offset < 0 || offset > int64(s.len()) {
		return span{}
	}
	if rest := int64(s.len()) - offset; count < 0 || count > rest {
		count = rest
	}
	if s.reverse {
		return span{s.to - int(offset+count), s.to - int(offset), true}
	}
	return span{s.from + int(offset), s.from + int(offset+count), false}
}

func (s span) reply(c *engine.Call, z *zset.ZSet, l layout) {
	if frozen := FreezeIfLong(c, z, s.len()); frozen != nil {
		c.ReplyLazily(func(w *resp.Writer) { s.write(w, frozen, l) })
	} else {
		s.write(c.Out, z, l)
	}
}

func (s span) write(w *resp.Writer, z *zset.ZSet, l layout) {
	l.begin(w, s.len())
	z.Walk(s.from, s.to, s.reverse, func(member []byte, score float64) bool {
		l.write(w, member, score)
		return true
	})
}
