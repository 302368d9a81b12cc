package config

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cairn/cairn/engine/resp"
)

var lineEnd = regexp.MustCompile(`\r\n|\r|\n`)

// spaces part the words of a line.
const spaces = " \t\r\n\v\f"

// ReadLines reads a text file as people save it.
func ReadLines(path string) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readLines(file)
}

func readLines(text io.Reader) ([]string, error) {
	content, err := io.ReadAll(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
	return lineEnd.Split(string(content), -1), err
}

// splitLine gives a line's words, and none for a comment.
func splitLine(line string) ([]string, error) {
	if strings.HasPrefix(strings.TrimSpace(line), "#") {
		return nil, nil
	}
	return splitWords(line)
}

func splitWords(text string) ([]string, error) {
	args, ok := resp.SplitLine([]byte(text))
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
