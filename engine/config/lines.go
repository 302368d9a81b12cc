package config

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cairn/cairn/engine/resp"
)

var lineEnd = regexp.MustCompile(`\r\n|\r|\n`)

// ReadLines reads a text file as people save it.
func ReadLines(path string) ([]string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return lineEnd.Split(string(content), -1), err
}

// splitLine gives a line's words, and none for a comment.
func splitLine(line string) ([]string, error) {
	if strings.HasPrefix(strings.TrimSpace(line), "#") {
		return nil, nil
	}
	args, ok := resp.SplitLine([]byte(line))
	if !ok {
		return nil, reason("unbalanced quotes")
	}
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = string(arg)
	}
	return words, nil
}

// JoinLine is the reverse of splitLine. It quotes only the words that need it.
func JoinLine(words []string) string {
	needsQuotes := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"'\`, r) }
	spelt := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, needsQuotes) {
			spelt[i] = string(resp.AppendQuoted(nil, []byte(word)))
		}
	}
	return strings.Join(spelt, " ")
}
