package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// CodeBlocks returns the fenced blocks of one language in a page under docs, so that a test can run what the manual shows.
func CodeBlocks(t testing.TB, page, language string) (blocks []string) {
	t.Helper()
	root, err := Root()
	Check(t, err)
	text, err := os.ReadFile(filepath.Join(root, "docs", page))
	Check(t, err)
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?) *```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return blocks
}
