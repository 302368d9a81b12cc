package hashes

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

const (
	quickWrite = spec.Write | spec.Fast
	quickGrow  = quickWrite | spec.Grows
)

var (
	updateKey     = spec.KeyAt(1, spec.RW|spec.Update)
	readUpdateKey = spec.KeyAt(1, spec.RW|spec.Access|spec.Update)
)

var writeCommands = []engine.Command{
	{Name: "HSET", Arity: -4, Group: spec.HashGroup, Flags: quickGrow, Keys: updateKey, Run: hset, Warm: warm,
		Since: "2.0.0", Syntax: "key field value [field value ...]", Summary: "Sets fields, clears their deadlines, and counts the new ones."},
	{Name: "HMSET", Arity: -4, Group: spec.HashGroup, Flags: quickGrow, Keys: updateKey, Run: hmset, Warm: warm,
		Since: "2.0.0", Syntax: "key field value [field value ...]", Summary: "The older HSET, which replies OK."},
	{Name: "HSETNX", Arity: 4, Group: spec.HashGroup, Flags: quickGrow, Keys: spec.KeyAt(1, spec.RW|spec.Insert), Run: hsetnx, Warm: warm,
		Since: "2.0.0", Syntax: "key field value", Summary: "Sets a field unless it is there."},
	{Name: "HDEL", Arity: -3, Group: spec.HashGroup, Flags: quickWrite | spec.Shrinks, Keys: spec.KeyAt(1, spec.RW|spec.Delete), Run: hdel, Warm: warm,
		Since: "2.0.0", Syntax: "key field [field ...]", Summary: "Removes fields, and the key with the last of them."},
	{Name: "HINCRBY", Arity: 4, Group: spec.HashGroup, Flags: quickGrow, Keys: readUpdateKey, Run: hincrby, Warm: warm,
		Since: "2.0.0", Syntax: "key field increment", Summary: "Adds an integer to a field, which counts as 0 if it is missing."},
	{Name: "HINCRBYFLOAT", Arity: 4, Group: spec.HashGroup, Flags: quickGrow, Keys: readUpdateKey, Run: hincrbyfloat, Warm: warm,
		Since: "2.6.0", Syntax: "key field increment", Summary: "Adds a decimal number to a field, which counts as 0 if it is missing."},
}

func hset(c *engine.Call) error {
	added, err := setPairs(c)
	if err == nil {
		c.Out.Count(added)
	}
	return err
}

func hmset(c *engine.Call) error {
	_, err := setPairs(c)
	if err == nil {
		c.Out.OK()
	}
	return err
}

func setPairs(c *engine.Call) (added int, err error) {
	if len(c.Args)%2 != 0 {
		return 0, c.ArityError()
	}
	t, err := open(c)
	if err != nil {
		return 0, err
	}
	return t.set(c.Args[2:], false), nil
}

// set sets fields to values, stores the hash, and counts the new fields.
func (t target) set(pairs [][]byte, keepDeadlines bool) (added int) {
	h := t.edit()
	limits := t.c.Limits()
	h.Expect(len(pairs)/2, limits)
	var fieldRoom pack.Buffer
	var room valueRoom
	for i := 0; i < len(pairs); i += 2 {
		field := fieldRoom.Encode(pairs[i])
		if h.Set(field, pack.Append(room[:0], pairs[i+1]), limits) {
			added++
		} else if !keepDeadlines {
			h.Persist(field)
		}
	}
	t.store("hset", ofPairs(pairs))
	t.c.CountChanges(len(pairs)/2 - 1)
	return added
}

func hsetnx(c *engine.Call) error {
	t, err := openLive(c, each(c.Args[2:3]))
	if err == nil {
		c.Out.Flag(t.get(c.Args[2]) == nil && t.set(c.Args[2:], false) == 1)
	}
	return err
}

func hdel(c *engine.Call) error {
	t, err := open(c)
	if err != nil {
		return err
	}
	var few fewNames
	gone := t.remove(few[:0], each(c.Args[2:]))
	if len(gone) > 0 {
		t.store("hdel", each(gone))
		c.CountChanges(len(gone) - 1)
	}
	c.Out.Count(len(gone))
	return nil
}

// remove deletes fields, and appends those that were there to gone.
func (t target) remove(gone [][]byte, fields names) [][]byte {
	h := t.edit()
	var room pack.Buffer
	for name := range fields.all {
		if h.Delete(room.Encode(name)) {
			gone = append(gone, name)
		}
	}
	return gone
}

func hincrby(c *engine.Call) error {
	increment, err := spec.Int(c.Args[3])
	if err != nil {
		return err
	}
	t, err := openLive(c, each(c.Args[2:3]))
	if err != nil {
		return err
	}
	var fieldRoom, room pack.Buffer
	field := fieldRoom.Encode(c.Args[2])
	old := int64(0)
	isInt := true
	if val := t.hash().Get(field); val != nil {
		old, isInt = val.Int()
	}
	sum := old + increment
	if !isInt {
		return spec.Error("ERR hash value is not an integer")
	}
	if (sum < old) != (increment < 0) {
		return spec.ErrOverflow
	}
	t.edit().Set(field, room.Int(sum), c.Limits())
	t.store("hincrby", each(c.Args[2:3]))
	c.Out.Int(sum)
	return nil
}

func hincrbyfloat(c *engine.Call) error {
	increment, ok := number.ParseExtended(c.Args[3])
	if !ok {
		return spec.ErrNotFloat
	}
	if increment.IsInf() {
		return spec.Error("ERR value is NaN or Infinity")
	}
	t, err := openLive(c, each(c.Args[2:3]))
	if err != nil {
		return err
	}
	var fieldRoom, room pack.Buffer
	var sum number.Extended
	field := fieldRoom.Encode(c.Args[2])
	if val := t.hash().Get(field); val != nil {
		sum, ok = number.ParseExtended(val.Text(&room))
		if !ok {
			return spec.Error("ERR hash value is not a float")
		}
	}
	sum = sum.Add(increment)
	if sum.IsInf() {
		return spec.Error("ERR increment would produce NaN or Infinity")
	}
	text := engine.Arg(c, number.AppendExtended(room[:0], sum))
	t.edit().Set(field, room.Encode(text), c.Limits())
	t.store("hincrbyfloat", each(c.Args[2:3]))
	if t.hash().Deadline(field) == value.NoDeadline {
		c.LogAs(wordHSET, t.k.Name, c.Args[2], text)
	} else {
		t.logKeepingSet(ofPairs([][]byte{c.Args[2], text}))
	}
	c.Out.Bulk(text)
	return nil
}
