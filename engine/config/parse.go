package config

import (
	"strings"
)

// Parse reads directives as a Go program gives them, on top of some defaults. These all mean the same:
//
//	"maxmemory 1gb"                       lines of redis.conf, with its quotes and comments
//	"maxmemory", "1gb"                    a name, and then its values as they are
//	"maxmemory=1gb"                       a name and one value as it is
//	"--maxmemory", "1gb"                  the command line, in any of its forms
//
// A first string that ends in ".conf" is the configuration file, as on the command line.
func Parse(defaults, directives []string) (*Config, error) {
	l := newLoader()
	l.presets = defaults
	if err := l.parse(defaults); err != nil {
		return nil, err
	}
	if len(directives) > 0 && l.namesFile(directives[0]) {
		l.File = absolute(directives[0])
		directives = directives[1:]
		l.saving = false
		if err := l.loadFile(l.File); err != nil {
			return nil, err
		}
	}
	if err := l.parse(directives); err != nil {
		return nil, err
	}
	return l.finish()
}

func (l *loader) namesFile(text string) bool {
	return strings.HasSuffix(text, ".conf") && !l.startsDirective(text)
}

func (l *loader) parse(texts []string) error {
	l.saving = false
	for len(texts) > 0 {
		taken, err := l.parseFirst(texts[0], texts[1:])
		if err != nil {
			return err
		}
		texts = texts[1+taken:]
	}
	return nil
}

// parseFirst applies what text begins, and returns how many of the following strings were its values.
func (l *loader) parseFirst(text string, following []string) (taken int, err error) {
	text, dashed := strings.CutPrefix(text, "--")
	name, rest := cutName(text)
	switch {
	case name == "" || name[0] == '#':
		return 0, l.parseLines(text)
	case rest == "":
		values := l.valuesOf(name, following)
		if dashed && strings.EqualFold(name, "save") && (len(values) == 0 || strings.HasPrefix(values[0], "--")) {
			return 0, l.apply(name, []string{""})
		}
		return len(values), l.apply(name, values)
	case dashed || rest[0] == '=':
		return 0, l.applyArgument(newArgument(text))
	}
	return 0, l.parseLines(text)
}

// cutName returns the first word of text, and the rest with the character that has ended the word.
func cutName(text string) (name, rest string) {
	if at := strings.IndexAny(text, "="+spaces); at >= 0 {
		return text[:at], text[at:]
	}
	return text, ""
}

// valuesOf takes the first string whatever it is, since a password may look like a directive.
func (l *loader) valuesOf(name string, following []string) []string {
	count := min(len(following), 1)
	d := l.all.find(name)
	takesSeveral := d == nil || d.traits&several != 0
	for takesSeveral && count < len(following) && !l.startsDirective(following[count]) {
		count++
	}
	return following[:count]
}

func (l *loader) startsDirective(text string) bool {
	name, _ := cutName(strings.ToLower(text))
	return strings.HasPrefix(name, "--") || l.all.find(name) != nil || isStatement(name)
}

func (l *loader) parseLines(text string) error {
	for _, line := range lineEnd.Split(text, -1) {
		if err := l.applyLine(line); err != nil {
			return err
		}
	}
	return nil
}
