package generator

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

// Realign marks a template after which Redis's encoding is a matter of chance.
const Realign = "@realign"

const generators = "../testdata/generators" // from any package under test

// A family is a generator file. A template stands in it as many times as it weighs.
type family struct {
	words     map[string]part
	templates []Template
}

// A Template is a line of a generator.
type Template struct {
	whole  part
	Marker string
	Intact bool // never spoiled
}

var (
	definition   = regexp.MustCompile(`^([\w-]+) += +(.+)$`)
	templateLine = regexp.MustCompile(`^(?:(\d+)x +)?(! *)?(?:(@\w+) +)?(.+)$`)
)

// Families leaves out common.txt, whose words and templates belong to all.
func Families(t *testing.T) (names []string) {
	entries, err := os.ReadDir(generators)
	harness.Check(t, err)
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".txt"))
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "common" })
}

// SharedFamilies are those of which Redis 8.8 has every command.
func SharedFamilies(t *testing.T) []string {
	return slices.DeleteFunc(Families(t), func(name string) bool { return name == harness.ValkeyOnly || name == harness.NewerThanPeers })
}

func readFamily(t *testing.T, name string, words map[string]part) family {
	path := filepath.Join(generators, name+".txt")
	data, err := os.ReadFile(path)
	harness.Check(t, err)
	f := family{words: maps.Clone(words)}
	for i, line := range strings.Split(string(data), "\n") {
		if err := f.add(strings.TrimSpace(line)); err != nil {
			t.Fatalf("%s:%d: %v", path, i+1, err)
		}
	}
	return f
}

func (f *family) add(line string) error {
	if line == "" || line[0] == '#' {
		return nil
	}
	if match := definition.FindStringSubmatch(line); match != nil {
		word, err := compile(match[2], f.words)
		f.words[match[1]] = word
		return err
	}
	match := templateLine.FindStringSubmatch(line)
	if _, known := replies.Markers[match[3]]; !known && match[3] != "" && match[3] != Realign {
		return fmt.Errorf("unknown marker %s", match[3])
	}
	whole, err := compile(match[4], f.words)
	weight, _ := strconv.Atoi(match[1]) // absent, it counts as 1
	entry := Template{whole: whole, Marker: match[3], Intact: match[2] != ""}
	f.templates = append(f.templates, slices.Repeat([]Template{entry}, max(weight, 1))...)
	return err
}

// Templates returns the templates of common.txt, and those of the named families.
func Templates(t *testing.T, names ...string) (background, own []Template) {
	common := readFamily(t, "common", builtinWords)
	for _, name := range names {
		own = append(own, readFamily(t, name, common.words).templates...)
	}
	return common.templates, own
}
