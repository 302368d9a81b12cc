package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// maxIncludeDepth stops a file that includes itself.
const maxIncludeDepth = 16

// loader applies directives to a Config in the order in which they are written.
type loader struct {
	*Config
	all   table
	depth int
	// saving is true once this source has a save line: further ones add to it.
	saving bool
	// source is the file being read, or empty for the command line. userSources has that of each user's definition.
	source      string
	userSources map[string]string
}

func newLoader() *loader {
	c := Default()
	return &loader{Config: c, all: c.table(), userSources: map[string]string{}}
}

func (l *loader) loadFile(path string) error {
	lines, err := ReadLines(path)
	if err != nil {
		return err
	}
	return l.loadLines(path, lines)
}

func (l *loader) loadLines(path string, lines []string) error {
	outer := l.source
	l.source = path
	defer func() { l.source = outer }()
	for i, line := range lines {
		if err := l.applyLine(line); err != nil {
			return fmt.Errorf("%s line %d: %w", path, i+1, err)
		}
	}
	return nil
}

func (l *loader) applyLine(line string) error {
	words, err := splitLine(line)
	if err != nil || len(words) == 0 {
		return err
	}
	return l.apply(words[0], words[1:])
}

// isStatement reports whether a name is one of those that have no row in the table, since they set no value.
func isStatement(name string) bool {
	return name == "include" || name == "user" || name == "rename-command"
}

const errArgCount = reason("wrong number of arguments")

// apply never quotes a value in its error, since it may be a secret.
func (l *loader) apply(name string, args []string) error {
	name = strings.ToLower(name)
	var err error
	switch d := l.all.find(name); {
	case d != nil:
		err = l.set(d, args)
	case name == "include" && len(args) == 1:
		err = l.include(l.resolve(args[0]))
	case name == "user" && len(args) > 0:
		l.addUser(args)
	case name == "rename-command" && len(args) == 2:
		l.Renames = append(l.Renames, Rename{args[0], args[1]})
	case isStatement(name):
		err = errArgCount
	case name == "loadmodule":
		err = reason("Cairn cannot load modules")
	default:
		return fmt.Errorf("unknown directive %+q", withoutValue(name))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// withoutValue cuts a word that starts with a secret directive, as "requirepass=secret" does, after the character that is amiss.
func withoutValue(word string) string {
	for i, r := range word {
		if r != '-' && !unicode.IsLetter(r) && IsSecret(word[:i]) {
			return word[:i] + string(r) + "..."
		}
	}
	return word
}

func (l *loader) set(d *directive, args []string) error {
	if d.name == "save" && len(args) == 0 {
		// In Redis such a line adds no save point, and like any first one it replaces the defaults.
		args = []string{" "}
	}
	if len(args) == 0 || len(args) > 1 && d.traits&several == 0 {
		return errArgCount
	}
	if d.name == "save" && len(args) == 1 && strings.ContainsAny(args[0], `"'`) {
		// Redis splits a lone value once more, so that two quotes within it mean no save points.
		if words, err := splitWords(args[0]); err == nil {
			args = words
		}
	}
	text := strings.Join(args, " ")
	l.noteGiven(d)
	switch d.name {
	case "save":
		if l.saving && text != "" {
			text = d.value.String() + " " + text
		}
		l.saving = true
	case "requirepass":
		if l.RequirePass != "" && l.RequirePass != text {
			l.OverriddenPasswords = append(l.OverriddenPasswords, l.RequirePass)
		}
	case "dir":
		l.base = absolute(text)
	}
	// Paths are resolved when dir is known for good.
	if p, isPath := d.value.(path); isPath {
		*p.to = text
		return nil
	}
	return d.value.Set(text)
}

// addUser lets a definition replace one from another source, as CONFIG REWRITE also saves the users
// of the command line and of included files. Two in one source are a slip, and are both kept to be reported.
func (l *loader) addUser(words []string) {
	name := words[0]
	sameName := func(other []string) bool { return other[0] == name }
	if source, defined := l.userSources[name]; defined && source != l.source {
		l.Users = slices.DeleteFunc(l.Users, sameName)
	}
	l.userSources[name] = l.source
	l.Users = append(l.Users, words)
	if l.depth > 0 {
		l.IncludedUsers = append(slices.DeleteFunc(l.IncludedUsers, sameName), words)
	}
}

func (l *loader) include(pattern string) error {
	l.depth++
	if l.depth > maxIncludeDepth {
		return fmt.Errorf("more than %d files include each other", maxIncludeDepth)
	}
	defer func() { l.depth-- }()
	if !strings.ContainsAny(pattern, "*?[") {
		return l.loadFile(pattern)
	}
	paths, err := filepath.Glob(pattern)
	for i := 0; err == nil && i < len(paths); i++ {
		err = l.loadFile(paths[i])
	}
	return err
}

func (l *loader) finish() (*Config, error) {
	if l.ACLFile != "" && len(l.Users) > 0 {
		return nil, errors.New("both aclfile and user lines are given: keep the users in one place")
	}
	if err := l.checkGroup(); err != nil {
		return nil, err
	}
	l.resolvePaths()
	return l.Config, nil
}

func (l *loader) resolvePaths() {
	for _, d := range l.all {
		if p, isPath := d.value.(path); isPath {
			*p.to = l.resolve(*p.to)
		}
	}
}
