// Package replies writes replies as text, and compares those that Redis defines only in part.
package replies

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine/resp"
)

// Format writes a reply on one line, such that different replies give different text:
//
//	+OK   -ERR text   :1   "bulk"   ["array" :2]   $nil   *nil
//	_   ,1.5   #t   (123   ="txt:verbatim"   %["map" :1]   ~["set"]   >["push"]
func Format(reply resp.Reply) string {
	var text strings.Builder
	format(&text, reply, false)
	return text.String()
}

func format(text *strings.Builder, reply resp.Reply, nested bool) {
	if reply.Null || (reply.Type != '$' && reply.Type != '*') {
		text.WriteByte(reply.Type)
	}
	switch {
	case reply.Type == '_':
	case reply.Null:
		text.WriteString("nil")
	case reply.Type == ':':
		text.WriteString(strconv.FormatInt(reply.Int, 10))
	case isAggregate(reply):
		text.WriteByte('[')
		for i, item := range reply.Items {
			if i > 0 {
				text.WriteByte(' ')
			}
			format(text, item, true)
		}
		text.WriteByte(']')
	case reply.Type == '$' || reply.Type == '=' || needsQuotes(string(reply.Text), nested):
		text.WriteString(strconv.QuoteToASCII(string(reply.Text)))
	default:
		text.Write(reply.Text)
	}
}

func isAggregate(reply resp.Reply) bool { return strings.IndexByte("*%~>|", reply.Type) >= 0 }

// needsQuotes reports whether a line's text would be ambiguous, or lost by an editor, without them.
func needsQuotes(line string, nested bool) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r > '~' }) ||
		strings.HasPrefix(line, `"`) || strings.HasSuffix(line, " ") || (nested && strings.ContainsAny(line, " []"))
}

// Strings returns the texts of an aggregate's items.
func Strings(reply resp.Reply) []string {
	texts := make([]string, len(reply.Items))
	for i, item := range reply.Items {
		texts[i] = string(item.Text)
	}
	return texts
}

// Contrast shows two texts around the place where they first differ.
func Contrast(got, want string) string {
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	if from := same - 100; from > 0 {
		got = "…" + got[from:]
		want = "…" + want[from:]
	}
	return fmt.Sprintf(" got %.300s\nwant %.300s", got, want)
}
