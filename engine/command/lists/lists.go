// Package lists holds the list commands.
package lists

import (
	"math"
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/list"
	"github.com/cairn/cairn/engine/value/pack"
)

// Commands are the rows of the list group.
var Commands = slices.Concat(pushCommands, popCommands, moveCommands, moveManyCommands, readCommands, searchCommands, editCommands)

var (
	readKey     = spec.KeyAt(1, spec.RO|spec.Access)
	insertedKey = spec.KeyAt(1, spec.RW|spec.Insert)
	poppedKey   = spec.KeyAt(1, popped)
)

const popped = spec.RW | spec.Access | spec.Delete

// ends is what each end of a list is called.
var ends = [...]struct {
	pushEvent, popEvent           string
	word, pushCommand, popCommand []byte
}{
	list.Front: {"lpush", "lpop", []byte("LEFT"), []byte("LPUSH"), []byte("LPOP")},
	list.Back:  {"rpush", "rpop", []byte("RIGHT"), []byte("RPUSH"), []byte("RPOP")},
}

func parseEnd(word []byte) (list.End, error) {
	switch {
	case spec.Is(word, "LEFT"):
		return list.Front, nil
	case spec.Is(word, "RIGHT"):
		return list.Back, nil
	}
	return 0, spec.ErrSyntax
}

// parseDirected reads a number whose sign says from which end it counts.
func parseDirected(arg []byte) (n int, from list.End, err error) {
	signed, err := spec.IntBetween(arg, -math.MaxInt64, math.MaxInt64, "")
	if signed < 0 {
		return int(-signed), list.Back, err
	}
	return int(signed), list.Front, err
}

// findRange looks up the list of a command whose arguments are "key start stop".
func findRange(c *engine.Call) (k *engine.Key, from, to int, err error) {
	start, err := spec.Int(c.Args[2])
	if err != nil {
		return nil, 0, 0, err
	}
	stop, err := spec.Int(c.Args[3])
	if err != nil {
		return nil, 0, 0, err
	}
	if k, err = c.UseAs(c.Args[1], value.List); err == nil {
		from, to = spec.Span(start, stop, list.Of(&k.Value).Len())
	}
	return k, from, to, err
}

// parseIndex returns the place in l that arg names, or -1 if there is none.
func parseIndex(arg []byte, l *list.List) (int, error) {
	index, err := spec.Int(arg)
	if index < 0 {
		index += int64(l.Len())
	}
	if index < 0 || index >= int64(l.Len()) {
		return -1, err
	}
	return int(index), err
}

// isLong reports whether some elements are too many or too big to send under the lock.
func isLong(c *engine.Call, l *list.List, from, count int) bool {
	return c.Long(count) || c.Long(l.MaxBytes(from, count)/elements.BytesPerElement)
}

// replyLazily sends elements from outside the lock, beginning with the one nearest to an end.
func replyLazily(c *engine.Call, l *list.List, from, count int, end list.End) {
	frozen, start := l.Freeze(from, count)
	c.ReplyLazily(func(w *resp.Writer) { writeElements(w, frozen, start, count, end) })
}

func writeElements(w *resp.Writer, l *list.List, from, count int, end list.End) {
	l.Walk(from, count, end, func(e pack.Element) bool {
		elements.Write(w, e)
		return true
	})
}

// storeGrown is Store for a list that has gained elements, which BLMOVEM may be waiting for.
func storeGrown(c *engine.Call, k *engine.Key, event string) {
	c.Store(k, event)
	c.WakeForGrowth(k)
}
