package lua

import (
	"fmt"
	"slices"
)

// Lua's limits. Only the first two protect Cairn, but a script that passes here should pass in Redis too.
const (
	maxLevels    = 200
	maxLocals    = 200
	maxUpvalues  = 60
	maxRegisters = 249
)

// maxHeight bounds the nesting of closures, in which a+b+c nests as (a+b)+c does. Lua has no such limit.
const maxHeight = 100_000

// CodeBytesPerByte is about the most memory that compiling takes for each byte of source.
const CodeBytesPerByte = 128

// Compile turns source into a function, or gives a SyntaxError. name is the chunk's, as loadstring takes it.
//
// There is no syntax tree: each construct is compiled as soon as it has been read. So the
// compiler knows what Lua's does at the same token, and can give the same errors and line numbers.
func Compile(source, name string) (_ Value, err error) {
	defer func() {
		raised := recover()
		if failure, ok := raised.(SyntaxError); ok {
			err = failure
		} else if raised != nil {
			panic(raised)
		}
	}()
	whole := &unit{chunk: shownName(name, nameBytes)}
	whole.scanner = scanner{name: shownName(name, syntaxNameBytes), rest: source, line: 1}
	c := newCompiler(whole, nil, 0)
	c.code.bytes += len(whole.chunk)
	c.code.variadic = true
	c.advance()
	c.body()
	c.expect(endToken)
	return (&Function{code: c.code}).Value(), nil
}

// compiler compiles one function.
type compiler struct {
	*unit
	outer *compiler
	code  *code
	// firstLine is where the function starts, or 0 for the chunk itself.
	firstLine int

	visible  []binding
	upvalues []string // the names of the captures
	captures []variable
	// locals is how many Lua would count.
	// registers adds the values that Lua would be holding for unfinished operations.
	locals, registers int

	// loop is the innermost one that is open.
	loop *loop
	// height is how deep the closures nest that have been made in the innermost open construct.
	height      int
	usesVarargs bool
	// zero is the first of 0 and -0 that the function uses. Lua keeps them as one constant.
	zero Value
}

func newCompiler(source *unit, outer *compiler, firstLine int) *compiler {
	return &compiler{unit: source, outer: outer, firstLine: firstLine, code: &code{chunk: source.chunk, bytes: functionBytes}}
}

func (c *compiler) body() {
	c.statements()
	c.code.body = slices.Clone(c.code.body)
	c.code.bytes += cap(c.code.body) * instructionBytes
	c.code.weight = c.height
}

// closure compiles a function from its parameters on.
func (c *compiler) closure(line int, isMethod bool) term {
	inner := newCompiler(c.unit, c, line)
	inner.function(isMethod)
	code := inner.code
	captures := inner.captures
	c.code.inner = append(c.code.inner, code)
	c.code.bytes += operationBytes + cap(captures)*captureBytes
	return computed(func(s *State) Value {
		s.fuel--
		f := s.newFunction(len(captures))
		f.code = code
		for i, from := range captures {
			if from.isLocal {
				f.upvalues[i] = s.share(from.index)
			} else {
				f.upvalues[i] = s.function.upvalues[from.index]
			}
		}
		return f.Value()
	})
}

func (c *compiler) function(isMethod bool) {
	names := c.parameters(isMethod)
	c.declare(names...)
	c.body()
	c.expectClosing("end", "function", c.firstLine)
	c.code.params = len(names)
	if c.code.variadic {
		c.code.params--
		c.code.readsArg = c.visible[c.code.params].used
		c.code.fillsArg = !c.usesVarargs
	}
}

// parameters ends with Lua 5.1's arg, if the function takes varargs.
func (c *compiler) parameters(isMethod bool) (names []string) {
	c.expect("(")
	if isMethod {
		names = c.withLocal(names, "self")
	}
	for more := c.token.kind != ")"; more; more = !c.code.variadic && c.accept(",") {
		switch {
		case c.token.kind == nameToken:
			names = c.withLocal(names, c.expectName())
		case c.accept("..."):
			names = c.withLocal(names, "arg")
			c.code.variadic = true
		default:
			c.refuse("<name> or '...' expected")
		}
	}
	c.expect(")")
	return names
}

// enter opens a block or an expression, and returns what leave needs.
func (c *compiler) enter() (outerHeight int) {
	c.level++
	if c.level > maxLevels {
		c.failNesting()
	}
	return c.measure()
}

func (c *compiler) leave(outerHeight int) {
	c.level--
	c.nest()
	c.measured(outerHeight)
}

// measure starts to find the height of a construct, which measured then sets beside that of its siblings.
func (c *compiler) measure() (outerHeight int) {
	outerHeight = c.height
	c.height = 0
	return outerHeight
}

func (c *compiler) measured(outerHeight int) { c.height = max(c.height, outerHeight) }

// nest counts a closure that runs all those made since measure.
func (c *compiler) nest() {
	c.height++
	if c.height > maxHeight {
		c.failNesting()
	}
}

func (c *compiler) failNesting() { c.fail("chunk has too many syntax levels") }

// reserve counts values for which Lua would take registers. Its caller gives them back.
func (c *compiler) reserve(count int) {
	c.registers += count
	if c.registers > maxRegisters {
		c.refuse("function or expression too complex")
	}
}

func (c *compiler) checkLimit(count, limit int, what string) {
	if count <= limit {
		return
	}
	function := "main function"
	if c.firstLine > 0 {
		function = fmt.Sprintf("function at line %d", c.firstLine)
	}
	c.fail(fmt.Sprintf("%s has more than %d %s", function, limit, what))
}
