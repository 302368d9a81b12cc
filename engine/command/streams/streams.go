// Package streams holds the stream commands.
//
// Whatever depends on the clock or on where nodes end is logged as its effect:
// XADD with its ID, a trim as an exact XTRIM, a delivery as a forced XCLAIM.
package streams

import (
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/stream"
)

// Commands are the rows of the stream group.
var Commands = slices.Concat(addCommands, trimCommands, deleteCommands, producerCommands, rangeCommands, readCommands,
	groupCommands, ackCommands, pendingCommands, claimCommands, infoCommands)

var (
	readKey    = spec.KeyAt(1, spec.RO|spec.Access)
	updatedKey = spec.KeyAt(1, spec.RW|spec.Update)
	prunedKey  = spec.KeyAt(1, spec.RW|spec.Delete)

	unpredictable = []string{spec.TipUnpredictable}
)

const fastWrite = spec.Write | spec.Fast

// find returns a key and its stream, which is nil if the key is missing.
func find(c *engine.Call, name []byte) (*engine.Key, *stream.Stream, error) {
	k, err := c.UseAs(name, value.Stream)
	return k, stream.Of(&k.Value), err
}

// findExisting is find for a key that must be there.
func findExisting(c *engine.Call, name []byte) (*engine.Key, *stream.Stream, error) {
	k, s, err := find(c, name)
	if !k.Exists() {
		err = spec.ErrNoSuchKey
	}
	return k, s, err
}

// findGroup returns the key and the group that the first two arguments name, which must be there.
func findGroup(c *engine.Call) (*engine.Key, *stream.Group, error) {
	k, s, err := find(c, c.Args[1])
	g := s.Group(c.Args[2])
	if err == nil && g == nil {
		err = errNoKeyOrGroup(c.Args[1], c.Args[2], "")
	}
	return k, g, err
}

func errNoKeyOrGroup(key, group []byte, context string) error {
	return spec.Errorf("NOGROUP No such key '%s' or consumer group '%s'%s", quote(key), quote(group), context)
}

func errNoGroup(key, group []byte) error {
	return spec.Errorf("NOGROUP No such consumer group '%s' for key name '%s'", quote(group), quote(key))
}

func quote(arg []byte) []byte { return resp.CutAtNUL(arg, len(arg)) }

func edit(c *engine.Call, k *engine.Key) *stream.Stream { return stream.Of(c.Edit(k)) }

// create gives a missing key an empty stream, which must then be stored and have logWindow called.
func create(c *engine.Call, k *engine.Key) *stream.Stream {
	k.Value = stream.New()
	s := stream.Of(&k.Value)
	if c.Source == spec.FromClient {
		s.SetWindow(stream.Window{Seconds: c.Config().StreamIdmpSeconds, Size: c.Config().StreamIdmpSize})
	}
	return s
}

// storeQuietly stores a change that leaves the entries alone, and announces it.
func storeQuietly(c *engine.Call, k *engine.Key, event string) {
	c.StoreQuietly(k)
	c.Notify(config.EventStream, event, k)
}

// word is an argument for LogAs.
func word(c *engine.Call, text string) []byte { return engine.Arg(c, text) }
