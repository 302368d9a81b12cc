package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/engine/glob"
)

// Setting is a directive's name with its value as text.
type Setting struct{ Name, Value string }

// Get returns the settings whose names match any of the patterns. A pattern
// without wildcards is echoed as it was spelt.
func (c *Config) Get(patterns ...string) []Setting {
	var found []Setting
	seen := map[string]bool{}
	add := func(name string, d *directive) {
		if key := strings.ToLower(name); !seen[key] {
			seen[key] = true
			found = append(found, Setting{name, d.value.String()})
		}
	}
	all := c.table()
	for _, pattern := range patterns {
		if d := all.find(pattern); d != nil {
			add(pattern, d)
			continue
		}
		for _, d := range all {
			for _, name := range d.names() {
				if d.traits&hidden == 0 && glob.MatchFold([]byte(pattern), []byte(name)) {
					add(name, &d)
				}
			}
		}
	}
	return found
}

// With returns a copy with all of the changes made, as CONFIG SET makes them
// on a running server. Its errors are Redis's.
func (c *Config) With(changes ...Setting) (*Config, error) {
	changed := *c
	changed.remembered = maps.Clone(c.remembered)
	changed.given = maps.Clone(c.given)
	all := changed.table()
	for i, s := range changes {
		sameName := func(earlier Setting) bool { return strings.EqualFold(earlier.Name, s.Name) }
		switch d := all.find(s.Name); {
		case d == nil:
			return nil, reason("Unknown option or number of arguments for CONFIG SET - '" + s.Name + "'")
		case d.traits&fixed != 0:
			return nil, SetFailed(s.Name, reason("can't set immutable config"))
		case (d.traits&restated != 0 || d.traits&ofGroup != 0 && c.InGroup()) && s.Value != d.value.String():
			return nil, SetFailed(s.Name, reason("it changes only at a restart"))
		case d.traits&protected != 0:
			return nil, SetFailed(s.Name, reason("can't set protected config"))
		case slices.ContainsFunc(changes[:i], sameName):
			return nil, SetFailed(s.Name, reason("duplicate parameter"))
		}
	}
	for _, s := range changes {
		d := all.find(s.Name)
		if err := d.value.Set(s.Value); err != nil {
			return nil, SetFailed(strings.ToLower(s.Name), err)
		}
		changed.noteGiven(d)
	}
	if c.InGroup() && changed.MemoryOnly() {
		return nil, SetFailed(strings.ToLower(changes[0].Name), errMemoryOnlyMember)
	}
	if c.InGroup() && (changed.Port != c.Port || changed.TLS.Port != c.TLS.Port && c.Port == 0) {
		return nil, SetFailed(strings.ToLower(changes[0].Name), reason("the port of a group's member changes only at a restart"))
	}
	return &changed, nil
}

func (c *Config) noteGiven(d *directive) {
	if d.traits&telling == 0 {
		return
	}
	if c.given == nil {
		c.given = map[string]bool{}
	}
	c.given[d.name] = true
}

// SetFailed words the refusal of a change as CONFIG SET does.
func SetFailed(name string, why error) error {
	return reason(fmt.Sprintf("CONFIG SET failed (possibly related to argument '%s') - %s", name, why))
}

// IsSecret reports whether a directive's value must stay out of logs, SLOWLOG and MONITOR.
func IsSecret(name string) bool {
	return secrets.find(name) != nil
}

var secrets = slices.DeleteFunc(new(Config).table(), func(d directive) bool { return d.traits&secret == 0 })
