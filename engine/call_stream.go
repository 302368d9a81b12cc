package engine

import (
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/resp"
)

// LongReply is the work, in elements, above which a reply is produced outside
// the engine lock. 64 bytes of a string count as one element.
const LongReply = 4096

// Long reports whether a reply that takes so much work should go through Stream.
func (c *Call) Long(elements int) bool { return elements > LongReply }

// Streams reports whether Stream would run its function later, without the lock.
func (c *Call) Streams() bool { return !c.Client.replays && !c.Client.silent() && c.script == nil }

// Stream has produce write this part of the reply on another goroutine,
// without the lock, and only as fast as the client reads. So produce may use
// nothing but what it owns: clones of values and copies of arguments. If the
// client leaves, produce ends inside one of its writes, as by runtime.Goexit.
// Call it before Done on the keys that were cloned, so that their clones are accounted for.
//
// For a script, produce runs at once, and a reply above script-max-memory becomes an error.
func (c *Call) Stream(produce func(w *resp.Writer)) {
	c.mayTakeLong()
	switch {
	case c.Streams():
		s := newStream(c.timedStream(produce), c.Out.RESP3)
		s.pins = c.pinKeys()
		c.Client.addStream(s)
	case c.script != nil:
		c.script.collect(produce)
	}
}

// pinKeys pins the values of the keys that the command is looking at.
func (c *Call) pinKeys() (pins []keyspace.Pin) {
	e := c.engine
	for _, k := range e.keys[:e.keysInUse] {
		if pin, holds := e.space.Table(k.DB).Pin(&k.Entry); holds {
			pins = append(pins, pin)
		}
	}
	return pins
}
