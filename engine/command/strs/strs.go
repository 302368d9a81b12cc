// Package strs holds the string commands.
package strs

import (
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/str"
)

// Commands are the rows of the string group.
var Commands = slices.Concat(getCommands, setCommands, multiCommands, compareCommands, rangeCommands,
	counterCommands, increxCommands, lcsCommands)

const (
	reads  = spec.ReadOnly | spec.Fast
	writes = spec.Write | spec.Grows
)

var (
	readKey    = spec.KeyAt(1, spec.RO|spec.Access)
	updatedKey = spec.KeyAt(1, spec.RW|spec.Access|spec.Update)
)

// Words of the commands that are logged in place of others.
var (
	wordDEL       = []byte("DEL")
	wordKEEPTTL   = []byte("KEEPTTL")
	wordMSETEX    = []byte("MSETEX")
	wordPERSIST   = []byte("PERSIST")
	wordPEXPIREAT = []byte("PEXPIREAT")
	wordPXAT      = []byte("PXAT")
	wordSET       = []byte("SET")
)

// intRoom is room for an integer value, which lasts for the call.
func intRoom(c *engine.Call) []byte { return engine.Arg(c, "        ") }

// overwrite sets a key to text, whatever it held.
func overwrite(c *engine.Call, k *engine.Key, text []byte, deadline int64, event string) {
	if len(text) > str.MaxPacked && k.Type() == value.String && k.Value.Object != nil {
		str.Of(c.Edit(k)).Refill(text)
	} else {
		str.Of(&k.Value).Set(text, intRoom(c), len(k.Name))
	}
	k.Deadline = deadline
	c.Overwrite(k, event)
}

// findToRead looks up the first key of a write command that also reads it.
func findToRead(c *engine.Call) (*engine.Key, error) {
	k, err := c.UseAs(c.Args[1], value.String)
	c.CountRead(k)
	return k, err
}

// remove deletes a key, and logs just that.
func remove(c *engine.Call, k *engine.Key) {
	if c.Delete(k) {
		c.Notify(config.EventGeneric, "del", k)
		c.LogAs(wordDEL, k.Name)
	}
}

// reply writes a key's string, or a null if it holds none.
func reply(c *engine.Call, k *engine.Key) {
	switch s := str.Of(&k.Value); {
	case k.Type() != value.String:
		c.Out.Null()
	case s.Kind == value.StringInt:
		n, _ := s.Int()
		c.Out.BulkInt(n)
	case s.Object == nil:
		c.Out.Bulk(s.Packed)
	default:
		replyRange(c, s, 0, s.Len())
	}
}

func replyRange(c *engine.Call, s *str.String, from, to int) {
	if c.Long((to - from) / elements.BytesPerElement) {
		spans := make([][]byte, 0, (to-from)/str.PieceSize+2)
		s.Freeze().Spans(from, to, func(_ int, span []byte) bool {
			spans = append(spans, span)
			return true
		})
		c.ReplyLongText(spans)
		return
	}
	c.Out.BeginBulk(to - from)
	s.Spans(from, to, func(_ int, span []byte) bool {
		_, err := c.Out.Write(span)
		return err == nil
	})
	c.Out.EndBulk()
}
