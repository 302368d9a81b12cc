// Package lualib is the libraries that Redis gives to scripts: the parts of
// Lua's own that cannot reach outside, and cjson, cmsgpack, struct and bit.
package lualib

import (
	"maps"
	"slices"
	"time"

	"github.com/cairn/cairn/engine/script/lua"
)

// Functions is a library before it becomes a table.
type Functions map[string]lua.Native

// Table makes the library's table, which scripts cannot change.
func (functions Functions) Table() *lua.Table {
	t := lua.NewTable(len(functions))
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		t.SetField(name, lua.NewNative(functions[name]))
	}
	t.ReadOnly = true
	return t
}

// Open gives a state its globals.
func Open(s *lua.State) {
	started := time.Now()
	clock := func(lua.Call) lua.Value { return lua.Number(time.Since(started).Seconds()) }
	globals := base.Table()
	text := openString()
	libraries := map[string]*lua.Table{
		"_G": globals, "string": text, "table": tableFunctions.Table(), "math": openMath(),
		"coroutine": coroutineFunctions.Table(), "os": Functions{"clock": clock}.Table(),
		"cjson": openJSON(), "cmsgpack": openMessagePack(), "struct": structFunctions.Table(), "bit": bitFunctions.Table(),
	}
	for _, name := range slices.Sorted(maps.Keys(libraries)) {
		globals.SetField(name, libraries[name].Value())
	}
	globals.SetField("next", lua.Next)
	globals.SetField("_VERSION", lua.String("Lua 5.1"))
	s.Globals, s.StringMeta = globals, Indexing(text.Value())
}

// Indexing makes a metatable, which scripts cannot change, of just an __index.
func Indexing(handler lua.Value) *lua.Table {
	meta := lua.NewTable(1)
	meta.SetField("__index", handler)
	meta.ReadOnly = true
	return meta
}
