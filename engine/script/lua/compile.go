package lua

import (
	"slices"
	"strings"

	"github.com/yuin/gopher-lua/ast"
)

const (
	maxLocals  = 200  // as in Lua
	maxNesting = 5000 // of the tree, in which a+b+c nests as (a+b)+c does
)

// TreeBytesPerByte is about the most memory that compiling takes for each byte of source.
const TreeBytesPerByte = 128

// Compile turns source into a function. chunk is its name in error messages.
func Compile(source, chunk string) (_ Value, err error) {
	defer func() {
		if raised := recover(); raised != nil {
			err = asError(raised)
		}
	}()
	c := newCompiler(&unit{chunk: chunk}, nil)
	c.code.bytes += len(chunk)
	c.code.variadic = true
	var body []statement
	for source != "" {
		tree, length, err := parseFirst(source, chunk, c.linesBefore)
		if err != nil {
			return Nil, err
		}
		body = c.appendStatements(body, tree)
		c.linesBefore += strings.Count(source[:length], "\n")
		source = source[length:]
	}
	c.code.body = sequence(body)
	return (&Function{code: c.code}).Value(), nil
}

// compiler compiles one function.
type compiler struct {
	*unit
	outer    *compiler
	code     *code
	visible  []*local
	captures []capture
	loops    int
	nesting  int
}

func newCompiler(source *unit, outer *compiler) *compiler {
	return &compiler{unit: source, outer: outer, code: &code{chunk: source.chunk, bytes: functionBytes}}
}

// local is a variable in a function's frame.
type local struct {
	name string
	slot int
	// read is the expression for its value, once there is one.
	read expression
	used bool
	// shared is true if a closure captures the variable, whose slot then holds a box.
	shared bool
}

// declare starts a new life of the variable, apart from closures made in an earlier one.
func (l *local) declare(s *State, v Value) {
	if l.shared {
		v = boxed(v)
	}
	s.stack[s.base+l.slot] = v
}

func (l *local) place(s *State) *Value {
	slot := &s.stack[s.base+l.slot]
	if l.shared {
		return slot.box()
	}
	return slot
}

// capture is where a new closure finds an upvalue: in a local of the function
// around it, or else among that function's upvalues.
type capture struct {
	name    string
	local   *local
	upvalue int
}

func (c *compiler) function(params []string, variadic bool, body []ast.Stmt) *code {
	declared := c.declare(1, params...)
	c.code.params = len(params)
	c.code.variadic = variadic
	var arg *local
	if variadic {
		arg = c.declare(1, "arg")[0]
	}
	c.code.body = c.statements(body)
	for _, param := range declared {
		if param.shared {
			c.code.sharedParams = append(c.code.sharedParams, param)
		}
		if !param.used {
			c.code.bytes -= localBytes // Nothing keeps it.
		}
	}
	if arg != nil && arg.used {
		c.code.arg = arg
	}
	return c.code
}

func (c *compiler) closure(node *ast.FunctionExpr, method bool) expression {
	params := node.ParList.Names
	if method {
		params = append([]string{"self"}, params...)
	}
	inner := newCompiler(c.unit, c)
	inner.nesting = c.nesting
	code := inner.function(params, node.ParList.HasVargs, node.Stmts)
	code.weight -= c.nesting
	captures := inner.captures
	c.code.inner = append(c.code.inner, code)
	c.code.bytes += cap(captures) * originBytes
	return func(s *State) Value {
		s.fuel--
		f := &Function{code: code, upvalues: make([]*Value, len(captures))}
		for i, from := range captures {
			if from.local != nil {
				f.upvalues[i] = from.local.place(s)
			} else {
				f.upvalues[i] = s.function.upvalues[from.upvalue]
			}
		}
		return f.Value()
	}
}

func (c *compiler) declare(line int, names ...string) []*local {
	if len(c.visible)+len(names) > maxLocals {
		c.fail(line, "function has more than 200 local variables")
	}
	c.code.bytes += len(names) * localBytes
	declared := make([]*local, len(names))
	for i, name := range names {
		declared[i] = &local{name: name, slot: len(c.visible)}
		c.visible = append(c.visible, declared[i])
	}
	c.code.slots = max(c.code.slots, len(c.visible))
	return declared
}

// scope returns the function that forgets the variables declared from here on.
func (c *compiler) scope() (end func()) {
	before := len(c.visible)
	return func() { c.visible = c.visible[:before] }
}

// resolve finds a name among the locals, then the upvalues. ok is false for a global.
func (c *compiler) resolve(name string) (found capture, ok bool) {
	for _, l := range slices.Backward(c.visible) {
		if l.name == name {
			l.used = true
			return capture{name: name, local: l}, true
		}
	}
	upvalue := slices.IndexFunc(c.captures, func(from capture) bool { return from.name == name })
	if upvalue < 0 && c.outer != nil {
		if from, ok := c.outer.resolve(name); ok {
			if from.local != nil {
				from.local.shared = true
			}
			upvalue = len(c.captures)
			c.captures = append(c.captures, from)
		}
	}
	return capture{name: name, upvalue: upvalue}, upvalue >= 0
}

// descend counts one level of the tree, until the function that it returns is called.
func (c *compiler) descend(node ast.PositionHolder) (ascend func()) {
	c.nesting++
	if c.nesting > maxNesting {
		c.fail(node.Line(), "chunk has too many syntax levels")
	}
	c.code.weight = max(c.code.weight, c.nesting)
	return func() { c.nesting-- }
}

func (c *compiler) site(node ast.PositionHolder, operands ...ast.Expr) *site {
	origins := make([]origin, 0, 2)
	for _, operand := range operands {
		origins = append(origins, c.origin(operand))
	}
	return c.siteOf(node.Line(), origins...)
}

func (c *compiler) origin(node ast.Expr) origin {
	switch node := node.(type) {
	case *ast.IdentExpr:
		switch found, ok := c.resolve(node.Value); {
		case !ok:
			return origin{"global", node.Value}
		case found.local == nil:
			return origin{"upvalue", node.Value}
		}
		return origin{"local", node.Value}
	case *ast.AttrGetExpr:
		if key, constant := node.Key.(*ast.StringExpr); constant {
			return origin{"field", key.Value}
		}
		return origin{"field", "?"}
	}
	return origin{}
}

func (c *compiler) fail(line int, message string) {
	at := c.siteOf(line)
	panic(&Error{String(at.prefix() + message), at.position()})
}
