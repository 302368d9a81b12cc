package lua

import "strings"

// unit is what the functions of one source share while they are compiled. Long
// scripts repeat their names and constants, and each is kept once.
type unit struct {
	parser
	// chunk is the source's name in errors at run time.
	chunk string

	texts     memo[string, string]
	constants memo[constantKey, expression]
	origins   memo[[2]origin, *[]origin]
	sites     memo[site, *site]
}

type constantKey struct {
	isText bool
	text   string
	// plain is the constant, unless that is a string.
	plain Value
}

// memo forgets everything when it is full, so that it stays small beside what is compiled.
type memo[K comparable, V any] map[K]V

func (m *memo[K, V]) get(key K, create func() V) V {
	const capacity = 2048
	if v, known := (*m)[key]; known {
		return v
	}
	if *m == nil || len(*m) == capacity {
		*m = memo[K, V]{}
	}
	v := create()
	(*m)[key] = v
	return v
}

// What the parts of compiled code take, in bytes. Closures have no size that
// Go would tell, so these are means, which a test compares with the heap.
const (
	functionBytes    = 96
	instructionBytes = 32
	operationBytes   = 32
	logicBytes       = 48
	operandBytes     = 32
	callBytes        = 48
	targetBytes      = 80
	constantBytes    = 32
	fieldBytes       = 32
	siteBytes        = 24
	originBytes      = 32
	captureBytes     = 8
	pairBytes        = 96
	listBytes        = 48

	constructorBytes = 96
	tableFieldBytes  = 48
	layoutBytes      = 112
	destinationBytes = 48
)

// text is a copy, which does not keep the source alive.
func (c *compiler) text(text string) string {
	return c.texts.get(text, func() string {
		c.code.bytes += len(text) + granule/2
		return strings.Clone(text)
	})
}

func (c *compiler) constant(v Value) expression {
	key := constantKey{plain: v}
	if v.is(StringKind) {
		key = constantKey{isText: true, text: v.Text()}
	}
	return c.constants.get(key, func() expression {
		c.code.bytes += constantBytes
		return constant(v)
	})
}

func (c *compiler) field(name string, at *site) *field {
	c.code.bytes += fieldBytes
	return &field{key: String(c.text(name)), hash: hashText(name), at: at}
}

// site is the place of an operation whose last token has just been taken, and whose operands came from those origins.
func (c *compiler) site(origins ...origin) *site { return c.siteOn(c.lastLine, origins...) }

func (c *compiler) siteOn(line int, origins ...origin) *site {
	at := site{code: c.code, line: int32(line), inScope: int32(len(c.visible)), operands: c.operands(origins)}
	return c.sites.get(at, func() *site {
		c.code.bytes += siteBytes
		return new(at)
	})
}

func (c *compiler) operands(origins []origin) *[]origin {
	for len(origins) > 0 && origins[len(origins)-1].kind == "" {
		origins = origins[:len(origins)-1]
	}
	keep := func() *[]origin {
		c.code.bytes += (1 + len(origins)) * originBytes
		kept := make([]origin, len(origins))
		for i, from := range origins {
			kept[i] = origin{from.kind, c.text(from.name)}
		}
		return &kept
	}
	var key [2]origin
	if copy(key[:], origins) < len(origins) {
		return keep()
	}
	return c.origins.get(key, keep)
}
