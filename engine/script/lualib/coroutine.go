package lualib

import "github.com/cairn/cairn/engine/script/lua"

var coroutineFunctions = Functions{
	"create": func(c lua.Call) lua.Value { return newCoroutine(c).Value() },
	"status": func(c lua.Call) lua.Value { return lua.String(coroutineArg(c).Status) },
	"yield":  func(c lua.Call) lua.Value { return c.Return(c.Yield(c.Args)...) },
	"resume": resumeCoroutine, "wrap": wrapCoroutine, "running": runningCoroutine,
}

func newCoroutine(c lua.Call) *lua.Coroutine {
	c.Check(c.Arg(1).Function() != nil, 1, "Lua function expected")
	return lua.NewCoroutine(c.Arg(1))
}

func coroutineArg(c lua.Call) *lua.Coroutine {
	co := c.Arg(1).Coroutine()
	c.Check(co != nil, 1, "coroutine expected")
	return co
}

func runningCoroutine(c lua.Call) lua.Value {
	if co := c.Running(); co != nil {
		return co.Value()
	}
	return lua.Nil
}

func resumeCoroutine(c lua.Call) lua.Value {
	co := coroutineArg(c)
	results, failure := c.Resume(co, c.Args[1:])
	c.Push(lua.Bool(failure == nil))
	if failure != nil {
		return c.Return(failure.Value)
	}
	return c.Return(results...)
}

func wrapCoroutine(c lua.Call) lua.Value {
	co := newCoroutine(c)
	return c.NewNative(func(c lua.Call) lua.Value {
		results, failure := c.Resume(co, c.Args)
		if failure != nil {
			c.Args = []lua.Value{failure.Value}
			return raise(c)
		}
		return c.Return(results...)
	}, co.Value())
}
