package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// maxIncludeDepth stops a file that includes itself.
const maxIncludeDepth = 16

// Load reads `[redis.conf] [--directive value ...]`. The last value wins.
func Load(args []string) (*Config, error) {
	l := newLoader()
	if len(args) > 0 && !strings.HasPrefix(args[0], "--") {
		l.File, args = absolute(args[0]), args[1:]
		if err := l.loadFile(l.File); err != nil {
			return nil, err
		}
	}
	if err := l.loadArgs(args); err != nil {
		return nil, err
	}
	return l.finish()
}

// loader applies directives to a Config in the order in which they are written.
type loader struct {
	*Config
	all   table
	depth int
	// saving is true once this source has a save line: further ones add to it.
	saving bool
}

func newLoader() *loader {
	c := Default()
	return &loader{Config: c, all: c.table()}
}

func (l *loader) loadFile(path string) error {
	lines, err := ReadLines(path)
	if err != nil {
		return err
	}
	for i, line := range lines {
		words, err := splitLine(line)
		if err == nil && len(words) > 0 {
			err = l.apply(words[0], words[1:])
		}
		if err != nil {
			return fmt.Errorf("%s line %d: %w", path, i+1, err)
		}
	}
	return nil
}

func (l *loader) loadArgs(args []string) error {
	l.saving = false
	for len(args) > 0 {
		name, isDirective := strings.CutPrefix(args[0], "--")
		if !isDirective {
			return errors.New("command line: give one configuration file, then --directive value")
		}
		var values []string
		if at := strings.IndexAny(name, "= "); at >= 0 {
			name, values = name[:at], []string{name[at+1:]}
		}
		// A first value may itself start with "--", as a password can; but a bare --save means none.
		bareSave := strings.EqualFold(name, "save")
		for args = args[1:]; len(args) > 0 && (!strings.HasPrefix(args[0], "--") || len(values) == 0 && !bareSave); args = args[1:] {
			values = append(values, args[0])
		}
		if bareSave && len(values) == 0 {
			values = []string{""}
		}
		if err := l.apply(name, values); err != nil {
			return fmt.Errorf("command line: %w", err)
		}
	}
	return nil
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
		l.Users = append(l.Users, args)
	case name == "rename-command" && len(args) == 2:
		l.Renames = append(l.Renames, Rename{args[0], args[1]})
	case name == "include" || name == "user" || name == "rename-command":
		err = errArgCount
	case name == "loadmodule":
		err = reason("Cairn cannot load modules")
	default:
		return fmt.Errorf("unknown directive %+q", name)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (l *loader) set(d *directive, args []string) error {
	if len(args) == 0 || len(args) > 1 && d.traits&several == 0 {
		return errArgCount
	}
	text := strings.Join(args, " ")
	l.noteGiven(d)
	switch d.name {
	case "save":
		if l.saving && text != "" {
			text = d.value.String() + " " + text
		}
		l.saving = true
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

func (l *loader) include(pattern string) error {
	if l.depth++; l.depth > maxIncludeDepth {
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
