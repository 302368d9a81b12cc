package script

import (
	"strings"

	"github.com/cairn/cairn/engine/script/lua"
	"github.com/cairn/cairn/engine/script/lualib"
)

// registration is the loading of one library.
type registration struct {
	*machine
	library *Library // nil once it is over, since a function may have kept hold of the API
	names   map[string]bool
	// bodies shows a census what has been registered.
	bodies *lua.Table
}

// register runs a library's body, which can reach nothing but a small redis table.
func (m *machine) register(host Host, library *Library, compiled lua.Value, version string) error {
	r := &registration{machine: m, library: library, names: map[string]bool{}, bodies: new(lua.Table)}
	api := withConstants(version, lualib.Functions{"register_function": r.registerFunction, "log": m.log})
	ordinary := m.Globals
	few := new(lua.Table)
	setAPI(few, api)
	api.Meta, few.Meta, few.ReadOnly = strict, strict, true

	m.host = host
	m.Globals = few
	main := m.NewNative(func(c lua.Call) lua.Value { return c.Apply(compiled) }, compiled, r.bodies.Value())
	_, raised := m.Run(0, main)
	m.Globals = ordinary
	r.library = nil
	m.release()
	switch {
	case raised != nil:
		return refuse("Error registering functions: %v", explain(raised))
	case len(library.Functions) == 0:
		return refuse("No functions registered")
	}
	return nil
}

func (r *registration) registerFunction(c lua.Call) lua.Value {
	check(c, r.library != nil, "redis.register_function can only be called on FUNCTION LOAD command")
	check(c, len(c.Args) == 1 || len(c.Args) == 2, "wrong number of arguments to redis.register_function")
	f := &Function{Program: Program{machine: r.machine, library: r.library}}
	if len(c.Args) == 1 {
		f.readNamed(c)
	} else {
		f.Name, f.body = textOf(c, c.Arg(1), "first argument to"), c.Arg(2)
		check(c, f.body.Function() != nil, "second argument to redis.register_function must be a function")
	}
	check(c, isName(f.Name), badName)
	check(c, !r.names[strings.ToLower(f.Name)], "Function already exists in the library")
	r.names[strings.ToLower(f.Name)] = true
	r.library.Functions = append(r.library.Functions, f)
	r.bodies.Append(f.body)
	return c.Return()
}

func textOf(c lua.Call, v lua.Value, role string) string {
	text, ok := v.ToString()
	check(c, ok, role+" redis.register_function must be a string")
	return text
}

func (f *Function) readNamed(c lua.Call) {
	named := c.Arg(1).Table()
	hasName := false
	check(c, named != nil, "calling redis.register_function with a single argument is only applicable to Lua table (representing named arguments).")
	for key, v := range named.All {
		name, ok := key.ToString()
		check(c, ok, "named argument key given to redis.register_function is not a string")
		switch strings.ToLower(name) {
		case "function_name":
			f.Name = textOf(c, v, "function_name argument given to")
			hasName = true
		case "description":
			f.Description = new(textOf(c, v, "description argument given to"))
		case "callback":
			check(c, v.Function() != nil, "callback argument given to redis.register_function must be a function")
			f.body = v
		case "flags":
			check(c, v.Table() != nil, "flags argument to redis.register_function must be a table representing function flags")
			for i := range v.Table().Leading() {
				check(c, f.Flags.add(strings.ToLower(v.Table().At(i+1).Text())), "unknown flag given")
			}
		default:
			check(c, false, "unknown argument given to redis.register_function")
		}
	}
	check(c, hasName, "redis.register_function must get a function name argument")
	check(c, !f.body.IsNil(), "redis.register_function must get a callback argument")
}
