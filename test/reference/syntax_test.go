package reference

import (
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/harness"
)

// argumentWords returns the keywords and the names of values in a part of COMMAND DOCS.
func argumentWords(docs resp.Reply) (words []string) {
	for _, argument := range field(docs, "arguments").Items {
		words = append(words, string(field(argument, "token").Text), string(field(argument, "name").Text))
		words = append(words, argumentWords(argument)...)
	}
	return words
}

// A stray bracket or bar in a row's syntax would silently cut redis-cli's hint short.
func TestDocsHoldTheWholeSyntax(t *testing.T) {
	client := harness.StartCairn(t).Client()
	for _, row := range command.Table().All() {
		documented := argumentWords(field(client.Must("COMMAND", "DOCS", row.FullName()), row.FullName()))
		for _, word := range strings.FieldsFunc(row.Syntax, func(r rune) bool { return strings.ContainsRune(" []<>|", r) }) {
			if word != "..." && !slices.Contains(documented, word) {
				t.Errorf("COMMAND DOCS %s lacks %q of %q", row.FullName(), word, row.Syntax)
			}
		}
	}
}
