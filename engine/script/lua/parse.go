package lua

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// pieceBytes is how much source is parsed at a time, where its statements allow.
const pieceBytes = 16 << 10

// parseFirst parses some leading statements of a source, which follows linesBefore others.
//
// A tree is many times the size of its source, so a long one is compiled in pieces. The
// parser cannot stop early. But if all that precedes a line is whole statements, and the line
// cannot continue the last of them, the two parts mean the same apart as together.
func parseFirst(source, chunk string, linesBefore int) (tree []ast.Stmt, length int, err error) {
	for least := pieceBytes; ; least = 2 * length {
		length = nextCut(source, least)
		tree, err = parse.Parse(strings.NewReader(source[:length]), chunk)
		switch {
		case length == len(source) && err != nil:
			return nil, 0, syntaxError(err, source, chunk, linesBefore)
		case length == len(source), err == nil && !endsBlock(tree):
			return tree, length, nil
		}
	}
}

var (
	lineOfName = regexp.MustCompile(`\n[A-Za-z_]\w*`)
	continuing = map[string]bool{"and": true, "or": true, "then": true, "else": true, "elseif": true, "end": true, "until": true}
)

// nextCut finds a line, after least bytes, that is likely to start a statement outside any block. Without one, it gives the end.
func nextCut(source string, least int) int {
	for least < len(source) {
		found := lineOfName.FindStringIndex(source[least:])
		if found == nil {
			break
		}
		start := least + found[0] + 1
		end := least + found[1]
		switch {
		case continuing[source[start:end]]:
			least = end
		case strings.Count(source[:start], "\r") == strings.Count(source[:start], "\r\n"):
			return start
		default:
			// A lone carriage return ends a line too, so later lines would get the wrong numbers.
			return len(source)
		}
	}
	return len(source)
}

// endsBlock reports whether nothing may follow the statements, or what follows might be a value to return.
func endsBlock(tree []ast.Stmt) bool {
	if len(tree) == 0 {
		return false
	}
	switch tree[len(tree)-1].(type) {
	case *ast.ReturnStmt, *ast.BreakStmt:
		return true
	}
	return false
}

func syntaxError(err error, source, chunk string, linesBefore int) error {
	failure, ok := errors.AsType[*parse.Error](err)
	if !ok {
		return err
	}
	line := failure.Pos.Line
	near := failure.Token
	if line == parse.EOF {
		line = 1 + strings.Count(source, "\n")
		near = "<eof>"
	}
	return fmt.Errorf("%s:%d: %s near '%s'", chunk, linesBefore+line, inLuasWords.Replace(failure.Message), cmp.Or(near, "<eof>"))
}

var inLuasWords = strings.NewReplacer("syntax error", "unexpected symbol", "parse error", "unexpected symbol", "unterminated", "unfinished")
