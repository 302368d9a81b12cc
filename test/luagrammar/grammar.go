// Package luagrammar draws random Lua programs from the grammars in test/testdata/lua.
//
// A line that is not indented names a rule, and each indented line after it is one way to spell the rule:
//
//	# A comment.
//	sum
//		$1..9
//		$sum + $sum
//		f($argument*3)
//
// $name is a rule, $name*3 is up to three of it in a row, and $1..9 is a whole number. ${name} is a
// rule before more letters, and $$ is a dollar sign. A line that ends in a backslash goes on in the
// next. Deep in a program a line that names a rule gives way to the first, which must lead to an end.
// All grammars share the rules of common.txt, and start from the rule named program.
package luagrammar

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

const (
	folder   = "../testdata/lua"
	maxDepth = 7
)

// Grammar has the spellings of each rule.
type Grammar map[string][]string

// Names lists the grammars.
func Names(t testing.TB) (names []string) {
	entries, err := os.ReadDir(folder)
	harness.Check(t, err)
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), ".txt"); name != "common" {
			names = append(names, name)
		}
	}
	return names
}

// Read reads a grammar.
func Read(t testing.TB, name string) Grammar {
	g := Grammar{}
	for _, file := range []string{"common", name} {
		text, err := os.ReadFile(filepath.Join(folder, file+".txt"))
		harness.Check(t, err)
		rule := ""
		for line := range strings.SplitSeq(strings.ReplaceAll(string(text), "\\\n", ""), "\n") {
			if spelling, indented := strings.CutPrefix(line, "\t"); indented {
				g[rule] = append(g[rule], spelling)
			} else if line != "" && line[0] != '#' {
				rule = line
			}
		}
	}
	return g
}

var (
	namesRule = regexp.MustCompile(`\$[{a-z]`)
	reference = regexp.MustCompile(`\$(?:\$|(-?\d+)\.\.(\d+)|(\{[a-z_]+\}|[a-z_]+)(?:\*(\d+))?)`)
)

// Draw spells a rule.
func (g Grammar) Draw(random *rand.Rand, rule string) string { return g.draw(random, rule, 0) }

func (g Grammar) draw(random *rand.Rand, rule string, depth int) string {
	spellings := g[rule]
	if len(spellings) == 0 {
		panic("the grammar has no rule " + rule)
	}
	spelling := spellings[random.IntN(len(spellings))]
	if depth >= maxDepth && namesRule.MatchString(spelling) {
		spelling = spellings[0]
	}
	return reference.ReplaceAllStringFunc(spelling, func(found string) string {
		parts := reference.FindStringSubmatch(found)
		switch name := strings.Trim(parts[3], "{}"); {
		case found == "$$":
			return "$"
		case name == "":
			least := integer(parts[1])
			return strconv.Itoa(least + random.IntN(integer(parts[2])-least+1))
		case parts[4] == "":
			return g.draw(random, name, depth+1)
		default:
			var all strings.Builder
			for range random.IntN(integer(parts[4]) + 1) {
				all.WriteString(g.draw(random, name, depth+1))
			}
			return all.String()
		}
	})
}

func integer(digits string) int {
	n, _ := strconv.Atoi(digits) // The pattern lets nothing else through.
	return n
}
