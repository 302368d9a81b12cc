package lualib

import (
	"strings"
	"unsafe"

	"github.com/cairn/cairn/engine/script/lua"
)

const maxCaptures = 32

// pattern is one of Lua's patterns, compiled. It has no alternatives, so all about its captures is known but their places.
type pattern struct {
	parts    []part
	anchored bool
	// skipped is the bytes with which no match starts.
	skipped  byteSet
	captures []captureKind
}

type captureKind uint8

const (
	unfinished captureKind = iota
	ofText
	// ofPosition is an empty ().
	ofPosition
)

// part is one item of a pattern.
type part struct {
	kind partKind
	// capture is the one that the part opens, closes or repeats. pair is the two bytes of a %b.
	capture uint8
	pair    [2]byte
	set     byteSet
	// problem is raised when a match reaches a malformed part. Lua does not notice it any sooner.
	problem string
}

type partKind uint8

const (
	single partKind = iota
	optional
	// longest and shortest are x* and x-. whole is an x* for which giving bytes back could not help.
	longest
	shortest
	whole
	opening
	closing
	atEnd
	balanced
	frontier
	repeated
	malformed
)

const partBytes = int(unsafe.Sizeof(part{}))

// patterns remembers those that scripts have used, up to a total of parts.
type patterns struct {
	bySource map[string]*pattern
	parts    int
	// spans is the captures of the last match. Each caller reads them before it runs any Lua.
	spans [maxCaptures]span
}

func (all *patterns) compiled(c lua.Call, source string) *pattern {
	const mostParts, longestSource = 512, 128
	if p := all.bySource[source]; p != nil {
		return p
	}
	c.Take(len(source) * partBytes)
	p := compilePattern(lua.UntilNUL(source)) // In Lua 5.1 a pattern ends at a zero byte.
	if len(source) > longestSource {
		return p
	}
	if all.bySource == nil || all.parts > mostParts {
		all.bySource = map[string]*pattern{}
		all.parts = 0
	}
	all.bySource[strings.Clone(source)] = p
	all.parts += 1 + cap(p.parts)
	return p
}

func compilePattern(source string) *pattern {
	p := new(pattern)
	source, p.anchored = strings.CutPrefix(source, "^")
	p.parts = make([]part, 0, len(source)) // No item makes more parts than it has bytes.
	for source != "" {
		source = p.read(source)
	}
	for i := range p.parts {
		each := &p.parts[i]
		rest := withoutMarks(p.parts[i+1:])
		if next := firstNeeded(rest); each.kind == longest && (len(rest) == 0 || next != nil && !each.set.meets(next)) {
			each.kind = whole
		}
	}
	if first := firstNeeded(p.parts); first != nil && !p.anchored {
		p.skipped = first.complement()
	}
	return p
}

// withoutMarks passes over the first parts that only open or close captures.
func withoutMarks(parts []part) []part {
	for len(parts) > 0 && (parts[0].kind == opening || parts[0].kind == closing) {
		parts = parts[1:]
	}
	return parts
}

// firstNeeded is the bytes with which a match of the parts must start, or nil if that is not known.
func firstNeeded(parts []part) *byteSet {
	parts = withoutMarks(parts)
	if len(parts) > 0 && parts[0].kind == single {
		return &parts[0].set
	}
	return nil
}

// read adds the first item of source, and returns the rest.
func (p *pattern) read(source string) (rest string) {
	switch {
	case strings.HasPrefix(source, "()"):
		return p.open(ofPosition, source[2:])
	case source[0] == '(':
		return p.open(unfinished, source[1:])
	case source[0] == ')':
		return p.close(source[1:])
	case source == "$":
		return p.add(part{kind: atEnd}, "")
	case strings.HasPrefix(source, "%b") && len(source) < len("%b()"):
		return p.refuse("unbalanced pattern")
	case strings.HasPrefix(source, "%b"):
		return p.add(part{kind: balanced, pair: [2]byte{source[2], source[3]}}, source[4:])
	case strings.HasPrefix(source, "%f["):
		class, problem := firstClass(source[2:])
		if problem != "" {
			return p.refuse(problem)
		}
		return p.add(part{kind: frontier, set: classSet(class)}, source[2+len(class):])
	case strings.HasPrefix(source, "%f"):
		return p.refuse("missing '[' after '%f' in pattern")
	case source[0] == '%' && len(source) > 1 && isDigit(source[1]):
		capture := source[1] - '1'
		if int(capture) >= len(p.captures) || p.captures[capture] == unfinished {
			return p.refuse("invalid capture index")
		}
		return p.add(part{kind: repeated, capture: capture}, source[2:])
	}
	return p.readClass(source)
}

func (p *pattern) add(next part, rest string) string {
	p.parts = append(p.parts, next)
	return rest
}

func (p *pattern) refuse(problem string) (rest string) {
	return p.add(part{kind: malformed, problem: problem}, "")
}

func (p *pattern) open(kind captureKind, rest string) string {
	if len(p.captures) == maxCaptures {
		return p.refuse("too many captures")
	}
	p.captures = append(p.captures, kind)
	return p.add(part{kind: opening, capture: uint8(len(p.captures) - 1)}, rest)
}

func (p *pattern) close(rest string) string {
	for i := len(p.captures) - 1; i >= 0; i-- {
		if p.captures[i] == unfinished {
			p.captures[i] = ofText
			return p.add(part{kind: closing, capture: uint8(i)}, rest)
		}
	}
	return p.refuse("invalid pattern capture")
}

func (p *pattern) readClass(source string) (rest string) {
	class, problem := firstClass(source)
	if problem != "" {
		return p.refuse(problem)
	}
	set := classSet(class)
	rest = source[len(class):]
	switch rest[:min(len(rest), 1)] {
	case "?":
		return p.add(part{kind: optional, set: set}, rest[1:])
	case "-":
		return p.add(part{kind: shortest, set: set}, rest[1:])
	case "+":
		p.add(part{kind: single, set: set}, "")
		fallthrough
	case "*":
		return p.add(part{kind: longest, set: set}, rest[1:])
	}
	return p.add(part{kind: single, set: set}, rest)
}

// firstClass is the start of source that stands for one byte: x, %x or [set].
func firstClass(source string) (class, problem string) {
	switch {
	case source == "%":
		return "", "malformed pattern (ends with '%')"
	case source[0] == '%':
		return source[:2], ""
	case source[0] != '[':
		return source[:1], ""
	}
	first := len(source) - len(strings.TrimPrefix(source[1:], "^"))
	for i := first; i < len(source); i++ {
		if source[i] == '%' {
			i++
		} else if source[i] == ']' && i > first {
			return source[:i+1], ""
		}
	}
	return "", "malformed pattern (missing ']')"
}
