package lualib

import "github.com/cairn/cairn/engine/script/lua"

var tableFunctions = Functions{
	"concat": concat, "insert": insert, "remove": remove, "sort": sortItems,
	"maxn": largestKey, "foreach": forEach, "foreachi": forEachItem,
	"getn": func(c lua.Call) lua.Value { return lua.Int(c.Table(1).Len()) },
	"setn": func(c lua.Call) lua.Value {
		c.Table(1)
		c.Fail("'setn' is obsolete")
		return lua.Nil
	},
}

func concat(c lua.Call) lua.Value {
	separator := c.TextOr(2, "")
	t := c.Table(1)
	from := c.IntOr(3, 1)
	to := c.IntOr(4, t.Len())
	for i := from; i <= to; i++ {
		if kind := t.At(i).Kind(); kind != lua.StringKind && kind != lua.NumberKind {
			c.Fail("invalid value (%s) at index %d in table for 'concat'", kind, i)
		}
	}
	if from > to {
		return lua.String("")
	}
	c.Count((to - from) * lua.ValueBytes)
	if items := t.Dense(max(to, 0)); from > 0 && items != nil {
		return c.Join(items[from-1:], separator)
	}
	parts := make([]lua.Value, to-from+1)
	for i := range parts {
		parts[i] = t.At(from + i)
	}
	return c.Join(parts, separator)
}

func insert(c lua.Call) lua.Value {
	t := c.Writable(1)
	switch len(c.Args) {
	case 2:
		c.StoreAt(t, t.Len()+1, c.Arg(2))
	case 3:
		at := c.Int(2)
		shiftUp(c, t, at)
		c.StoreAt(t, at, c.Arg(3))
	default:
		c.Fail("wrong number of arguments to 'insert'")
	}
	return c.Return()
}

// shiftUp moves the items from one on up by a place.
func shiftUp(c lua.Call, t *lua.Table, from int) {
	for i := t.Len(); i >= from; i-- {
		if items := t.Dense(max(i+1, 0)); from > 0 && items != nil {
			c.Spend(copy(items[from:], items[from-1:]))
			return
		}
		c.Spend(0)
		c.StoreAt(t, i+1, t.At(i))
	}
}

func remove(c lua.Call) lua.Value {
	t := c.Writable(1)
	last := t.Len()
	at := c.IntOr(2, last)
	if at < 1 || at > last {
		return c.Return()
	}
	c.Push(t.At(at))
	if items := t.Dense(last); items != nil {
		c.Spend(copy(items[at-1:], items[at:]))
	} else {
		for ; at < last; at++ {
			c.Spend(0)
			c.StoreAt(t, at, t.At(at+1))
		}
	}
	c.StoreAt(t, last, lua.Nil)
	return lua.Pushed
}

func largestKey(c lua.Call) lua.Value {
	largest := 0.0
	for key := range c.Table(1).All {
		c.Spend(0)
		if key.Kind() == lua.NumberKind {
			largest = max(largest, key.Float())
		}
	}
	return lua.Number(largest)
}

func forEach(c lua.Call) lua.Value {
	t := c.Table(1)
	visit := c.Of(2, lua.FunctionKind)
	for key, v := c.NextOf(t, lua.Nil); !key.IsNil(); key, v = c.NextOf(t, key) {
		mark := c.Hold(key)
		result := c.Apply(visit, key, v)
		c.Release(mark)
		if !result.IsNil() {
			return result
		}
	}
	return c.Return()
}

func forEachItem(c lua.Call) lua.Value {
	t := c.Table(1)
	visit := c.Of(2, lua.FunctionKind)
	for i := range t.Len() {
		if result := c.Apply(visit, lua.Int(i+1), t.At(i+1)); !result.IsNil() {
			return result
		}
	}
	return c.Return()
}
