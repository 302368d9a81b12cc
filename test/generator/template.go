package generator

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A part is a compiled piece of a template. It adds text to the command being drawn.
type part func(*Drawing)

var (
	token     = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|<[^>]+>|\}[*=]?|\s+|[^"'<\s()\[\]{}|#;]+|.`)
	rangeWord = regexp.MustCompile(`^(x?)(-?\d+)\.\.(-?\d+)$`)
)

// A compiler turns the tokens of one template into parts.
type compiler struct {
	tokens []string
	words  map[string]part
	err    error
}

// compile understands the words that were defined before the template.
func compile(template string, words map[string]part) (part, error) {
	c := compiler{tokens: token.FindAllString(template, -1), words: words}
	whole, _ := c.choice("")
	return whole, c.err
}

func (c *compiler) next() string {
	if len(c.tokens) == 0 {
		return ""
	}
	first := c.tokens[0]
	c.tokens = c.tokens[1:]
	return first
}

// choice compiles alternatives up to one of the closing tokens, and returns that too.
func (c *compiler) choice(closers ...string) (part, string) {
	alternatives := [][]part{nil}
	for {
		switch tok := c.next(); {
		case slices.Contains(closers, tok) || c.err != nil:
			return func(d *Drawing) {
				for _, p := range alternatives[d.IntN(len(alternatives))] {
					p(d)
				}
			}, tok
		case tok == "|":
			alternatives = append(alternatives, nil)
		default:
			last := &alternatives[len(alternatives)-1]
			*last = append(*last, c.part(tok))
		}
	}
}

func (c *compiler) part(tok string) part {
	switch {
	case tok == "" || strings.Contains(`)]}*}="'<`, tok) && tok != "*" && tok != "=":
		c.err = fmt.Errorf("unbalanced at %q", tok)
		return nil
	case tok == "(":
		inner, _ := c.choice(")")
		return inner
	case tok == "[":
		inner, _ := c.choice("]")
		return func(d *Drawing) {
			if d.IntN(2) == 0 {
				inner(d)
			}
		}
	case tok == "{":
		inner, closer := c.choice("}", "}*", "}=")
		return func(d *Drawing) { d.repeat(inner, closer) }
	case tok == "#":
		return (*Drawing).reserveCount
	case tok == ";":
		return (*Drawing).endCommand
	case strings.TrimSpace(tok) == "":
		return (*Drawing).endArgument
	case tok[0] == '<':
		return c.word(tok[1 : len(tok)-1])
	case tok[0] == '"':
		tok, c.err = strconv.Unquote(tok)
	case tok[0] == '\'':
		tok = tok[1 : len(tok)-1]
	}
	return func(d *Drawing) { d.add(tok) }
}

func (c *compiler) word(name string) part {
	if match := rangeWord.FindStringSubmatch(name); match != nil {
		var low, high int
		_, c.err = fmt.Sscan(match[2]+" "+match[3], &low, &high)
		return func(d *Drawing) {
			if n := low + d.IntN(high-low+1); match[1] == "" {
				d.add(strconv.Itoa(n))
			} else {
				d.add(strings.Repeat(string(rune('a'+d.IntN(3))), n))
			}
		}
	}
	name, again := strings.CutPrefix(name, "^")
	word := c.words[name]
	if word == nil {
		c.err = fmt.Errorf("<%s> is not defined above", name)
	}
	return func(d *Drawing) {
		if latest, ok := d.latest[name]; ok && again {
			d.add(latest)
			return
		}
		word(d)
		d.latest[name] = d.argument
	}
}
