package lualib

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine/script/lua"
)

var base = Functions{
	"assert": assert, "error": raise, "pcall": pcall, "xpcall": xpcall,
	"getmetatable": getMetatable, "setmetatable": setMetatable,
	"select": selectArgs, "unpack": unpack, "tonumber": toNumber, "tostring": toString,
	"load": load, "loadstring": loadString, "collectgarbage": collectGarbage,
	"gcinfo":   func(c lua.Call) lua.Value { return lua.Int(int(c.Kept() >> 10)) },
	"type":     func(c lua.Call) lua.Value { return lua.String(c.Any(1).Kind().String()) },
	"pairs":    func(c lua.Call) lua.Value { return c.Return(lua.Next, c.Table(1).Value(), lua.Nil) },
	"ipairs":   func(c lua.Call) lua.Value { return c.Return(lua.NextItem, c.Table(1).Value(), lua.Int(0)) },
	"rawequal": func(c lua.Call) lua.Value { return lua.Bool(c.Any(1).RawEqual(c.Any(2))) },
	"rawget": func(c lua.Call) lua.Value {
		c.Spend(len(c.Arg(2).Text()))
		return c.Table(1).Get(c.Any(2))
	},
	"rawset": func(c lua.Call) lua.Value {
		c.Store(c.Table(1), c.Any(2), c.Any(3))
		return c.Arg(1)
	},
}

func assert(c lua.Call) lua.Value {
	if !c.Any(1).Truthy() {
		c.Fail("%s", lua.UntilNUL(c.TextOr(2, "assertion failed!")))
	}
	return c.Return(c.Args...)
}

func raise(c lua.Call) lua.Value {
	raised := c.Arg(1)
	level := c.IntOr(2, 1)
	if message, ok := raised.ToString(); ok && level > 0 {
		raised = lua.String(c.Where(level) + message)
	}
	c.Raise(raised)
	return lua.Nil
}

// protected returns true and the function's results, or what it raised.
func protected(c lua.Call, args []lua.Value) *lua.Error {
	function := c.Any(1)
	return c.Protect(func() {
		c.Push(lua.Bool(true))
		c.Return(c.ApplyAll(function, args...)...)
	})
}

// pcall gives an error reply as its text, as Redis's does.
func pcall(c lua.Call) lua.Value {
	failure := protected(c, c.Args[min(1, len(c.Args)):])
	if failure == nil {
		return lua.Pushed
	}
	if t := failure.Value.Table(); t != nil {
		if text, ok := t.Field("err").ToString(); ok {
			return c.Return(lua.Bool(false), lua.String(text))
		}
	}
	return c.Return(lua.Bool(false), failure.Value)
}

func xpcall(c lua.Call) lua.Value {
	handler := c.Any(2)
	failure := protected(c, nil)
	if failure == nil {
		return lua.Pushed
	}
	handled := lua.String("error in error handling")
	_ = c.Protect(func() { handled = c.Apply(handler, failure.Value) }) // If it fails, the text above stands.
	return c.Return(lua.Bool(false), handled)
}

func getMetatable(c lua.Call) lua.Value {
	if mask := c.Metamethod(c.Any(1), "__metatable"); !mask.IsNil() {
		return mask
	}
	if meta := c.Metatable(c.Arg(1)); meta != nil {
		return meta.Value()
	}
	return lua.Nil
}

func setMetatable(c lua.Call) lua.Value {
	c.Table(1)
	meta := c.Arg(2)
	c.Check(len(c.Args) > 1 && (meta.IsNil() || meta.Table() != nil), 2, "nil or table expected")
	if !c.Metamethod(c.Arg(1), "__metatable").IsNil() {
		c.Fail("cannot change a protected metatable")
	}
	c.Writable(1).Meta = meta.Table()
	return c.Arg(1)
}

func selectArgs(c lua.Call) lua.Value {
	if strings.HasPrefix(c.Arg(1).Text(), "#") {
		return lua.Int(len(c.Args) - 1)
	}
	from := c.Int(1)
	if from < 0 {
		from += len(c.Args)
	}
	c.Check(from >= 1, 1, "index out of range")
	return c.Return(c.Args[min(from, len(c.Args)):]...)
}

func unpack(c lua.Call) lua.Value {
	t := c.Table(1)
	from := c.IntOr(2, 1)
	to := c.IntOr(3, t.Len())
	if from <= to && uint(to-from) >= lua.MaxResults {
		c.Fail("too many results to unpack")
	}
	for i := from; i <= to; i++ {
		c.Push(t.At(i))
	}
	return lua.Pushed
}

func toNumber(c lua.Call) lua.Value {
	radix := c.IntOr(2, 10)
	if radix == 10 {
		if f, ok := c.Any(1).ToNumber(); ok {
			return lua.Number(f)
		}
		return lua.Nil
	}
	digits := strings.ToLower(strings.Trim(lua.UntilNUL(c.Text(1)), lua.Spaces))
	c.Check(2 <= radix && radix <= 36, 2, "base out of range")
	// C's strtoul takes a sign, wraps around on a minus, and stops at its largest value.
	digits, negative := strings.CutPrefix(digits, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	if radix == 16 {
		digits = strings.TrimPrefix(digits, "0x")
	}
	n, err := strconv.ParseUint(digits, radix, 64)
	if err != nil && n == 0 {
		return lua.Nil
	} else if err == nil && negative {
		n = -n
	}
	return lua.Number(float64(n))
}

func toString(c lua.Call) lua.Value {
	if handler := c.Metamethod(c.Any(1), "__tostring"); !handler.IsNil() {
		return c.Apply(handler, c.Arg(1))
	}
	if c.Arg(1).Kind() == lua.NumberKind {
		return c.Spell(c.Arg(1).Float())
	}
	return lua.String(c.Arg(1).String())
}

func loadString(c lua.Call) lua.Value { return compile(c, c.Text(1), c.TextOr(2, c.Text(1))) }

func load(c lua.Call) lua.Value {
	reader := c.Of(1, lua.FunctionKind)
	source := newBuilder(c)
	for piece := c.Apply(reader); !piece.IsNil() && piece.String() != ""; piece = c.Apply(reader) {
		text, ok := piece.ToString()
		if !ok {
			return c.Return(lua.Nil, lua.String(c.Where(1)+"reader function must return a string"))
		}
		source.write(text)
	}
	return compile(c, source.value().Text(), c.TextOr(2, "=(load)"))
}

func compile(c lua.Call, source, name string) lua.Value {
	c.Take(len(source) * lua.CodeBytesPerByte)
	function, err := lua.Compile(source, name)
	if err != nil {
		return c.Return(lua.Nil, lua.String(err.Error()))
	}
	return function
}

// collectGarbage only lets go of garbage. Go frees it when it collects the whole server.
func collectGarbage(c lua.Call) lua.Value {
	options := []string{"collect", "stop", "restart", "count", "step", "setpause", "setstepmul"}
	switch options[option(c, 1, "collect", options...)] {
	case "collect":
		c.Collect()
	case "count":
		return lua.Number(float64(c.Kept()) / 1024)
	case "step":
		return lua.Bool(false)
	}
	return lua.Int(0)
}

// option is the place of an argument among the allowed words.
func option(c lua.Call, n int, otherwise string, allowed ...string) int {
	word := c.TextOr(n, otherwise)
	c.Check(slices.Contains(allowed, word), n, "invalid option '"+word+"'")
	return slices.Index(allowed, word)
}
