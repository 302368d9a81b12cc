package lua

import (
	"fmt"
	"strings"
)

// parser is the tokens of a source, as the compiler takes them.
type parser struct {
	scanner
	token token
	// ahead is the token after it, if that has been looked at.
	ahead token
	// lastLine is the line of the last token taken. Lua gives it to the operations that it compiles next.
	lastLine int
	// level is the number of blocks and expressions that are open.
	level int
}

func (p *parser) advance() {
	p.lastLine = p.line
	if p.ahead.kind == "" {
		p.token = p.scan()
		return
	}
	p.token = p.ahead
	p.ahead = token{}
}

// following is the kind of the token after the current one. It may be asked once for each.
func (p *parser) following() string {
	p.ahead = p.scan()
	return p.ahead.kind
}

// accept takes the current token if it is of that kind.
func (p *parser) accept(kind string) bool {
	if p.token.kind != kind {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(kind string) {
	if !p.accept(kind) {
		p.refuse("'" + kind + "' expected")
	}
}

// expectClosing names the opening token too, if that is on another line.
func (p *parser) expectClosing(kind, opening string, line int) {
	if p.token.kind != kind && line != p.line {
		p.refuse(fmt.Sprintf("'%s' expected (to close '%s' at line %d)", kind, opening, line))
	}
	p.expect(kind)
}

func (p *parser) expectName() string {
	name := p.token.written
	p.expect(nameToken)
	return name
}

// refuse blames the current token. Lua takes a zero byte for no token at all.
func (p *parser) refuse(message string) {
	if p.token.kind == "\x00" {
		p.fail(message)
	}
	p.failNear(message, p.token.shown())
}

func (p *parser) atBlockEnd() bool {
	switch p.token.kind {
	case "else", "elseif", "end", "until", endToken:
		return true
	}
	return false
}

// The room that Lua has for a chunk's name in syntax errors, and in all others.
const (
	syntaxNameBytes = 79
	nameBytes       = 59
)

// shownName is how Lua shows a chunk in errors: as it was named, or by the start of its source.
func shownName(name string, room int) string {
	name = UntilNUL(name)
	if given, ok := strings.CutPrefix(name, "="); ok {
		return strings.Clone(given[:min(len(given), room)])
	}
	if file, ok := strings.CutPrefix(name, "@"); ok {
		if excess := len(file) - (room - len(" '...' ")); excess > 0 {
			return "..." + file[excess:]
		}
		return strings.Clone(file)
	}
	shown := name[:min(len(name), room-len(` [string "..."] `))]
	if end := strings.IndexAny(shown, "\r\n"); end >= 0 {
		shown = shown[:end]
	}
	if len(shown) < len(name) {
		shown += "..."
	}
	return `[string "` + shown + `"]`
}

// UntilNUL is as much of a string as C sees.
func UntilNUL(text string) string {
	if end := strings.IndexByte(text, 0); end >= 0 {
		return text[:end]
	}
	return text
}
