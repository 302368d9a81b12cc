package config

import (
	"os"
	"regexp"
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
