package lists

import (
	"bytes"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/list"
	"github.com/cairn/cairn/engine/value/pack"
)

const (
	moves      = spec.Write | spec.Grows | spec.Quick
	moveSyntax = "source destination <LEFT | RIGHT> <LEFT | RIGHT>"
)

var (
	movedKeys = poppedKey.And(spec.KeyAt(2, spec.RW|spec.Insert))
	wordLMOVE = []byte("LMOVE")
)

var moveCommands = []engine.Command{
	{Name: "LMOVE", Arity: 5, Group: spec.ListGroup, Flags: moves, Keys: movedKeys, Run: lmove,
		Since: "6.2.0", Syntax: moveSyntax, Summary: "Moves an element from an end of one list to an end of another, or of the same."},
	{Name: "BLMOVE", Arity: 6, Group: spec.ListGroup, Flags: moves | spec.Blocking, Keys: movedKeys, Run: lmove,
		Since: "6.2.0", Syntax: moveSyntax + " timeout", Summary: "Moves an element as LMOVE does, or waits for one."},
	{Name: "RPOPLPUSH", Arity: 3, Group: spec.ListGroup, Flags: moves, Keys: movedKeys, Run: rpoplpush,
		Since: "1.2.0", Syntax: "source destination", Summary: "Moves an element from the back of one list to the front of another, or of the same."},
	{Name: "BRPOPLPUSH", Arity: 4, Group: spec.ListGroup, Flags: moves | spec.Blocking, Keys: movedKeys, Run: rpoplpush,
		Since: "2.2.0", Syntax: "source destination timeout", Summary: "Moves an element as RPOPLPUSH does, or waits for one."},
}

// parseEnds reads the two arguments after the keys.
func parseEnds(c *engine.Call) (from, to list.End, err error) {
	if from, err = parseEnd(c.Args[3]); err == nil {
		to, err = parseEnd(c.Args[4])
	}
	return from, to, err
}

func lmove(c *engine.Call) error {
	from, to, err := parseEnds(c)
	if err != nil {
		return err
	}
	return moveOrWait(c, from, to)
}

func rpoplpush(c *engine.Call) error { return moveOrWait(c, list.Back, list.Front) }

func moveOrWait(c *engine.Call, from, to list.End) (err error) {
	var timeout time.Duration
	blocking := c.Command.Is(spec.Blocking)
	if blocking {
		if timeout, err = spec.TimeoutSeconds(c.Args[len(c.Args)-1], c.Now); err != nil {
			return err
		}
	}
	source, err := c.UseAs(c.Args[1], value.List)
	switch {
	case err != nil:
		return err
	case !source.Exists() && blocking && c.CanBlock():
		return c.Block(c.Args[1:2], value.List, timeout)
	case !source.Exists():
		c.Out.Null()
		return nil
	case bytes.Equal(c.Args[1], c.Args[2]):
		rotate(c, source, from, to)
	default:
		err = move(c, source, from, to)
	}
	if blocking && err == nil {
		c.LogAs(wordLMOVE, c.Args[1], c.Args[2], ends[from].word, ends[to].word)
	}
	return err
}

func move(c *engine.Call, source *engine.Key, from, to list.End) error {
	destination, err := c.UseAs(c.Args[2], value.List)
	if err != nil {
		return err
	}
	list.Of(c.Edit(source)).Pop(from, c.Limits(), func(e pack.Element) {
		var scratch pack.Buffer
		text := e.Text(&scratch)
		list.Of(c.Edit(destination)).Push(to, c.Limits(), text)
		c.Out.Bulk(text)
	})
	storeGrown(c, destination, ends[to].pushEvent)
	c.Store(source, ends[from].popEvent)
	c.CountChanges(-1) // a move is one change
	return nil
}

func rotate(c *engine.Call, k *engine.Key, from, to list.End) {
	var room [256]byte
	c.Out.Bulk(list.Of(c.Edit(k)).Rotate(room[:0], from, to, c.Limits()))
	c.Store(k, ends[to].pushEvent)
	c.Notify(config.EventList, ends[from].popEvent, k)
}
