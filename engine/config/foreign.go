package config

import (
	"flag"
	"maps"
	"slices"
	"strings"
)

// foreign is a directive of Redis or Valkey that tunes something Cairn does
// not have. Its value is checked and remembered, since files, client libraries
// and test suites set these and read them back.
type foreign struct {
	name, aliases, initial string
	check                  func() flag.Value
	traits                 traits
}

func anyText() flag.Value  { return text(new(string)) }
func anyYesNo() flag.Value { return yesNo(new(bool)) }

func anyWord(names string) func() flag.Value {
	return func() flag.Value { return word(new(string), names) }
}

func anyInteger(least, most int64) func() flag.Value {
	return func() flag.Value { return integer(new(int64), least, most) }
}

func anyMemory(least int64) func() flag.Value {
	return func() flag.Value { return memory(new(int64), least) }
}

// anyShare is a size, or a percentage of maxmemory.
func anyShare() flag.Value {
	parse := func(text string) (string, error) {
		if digits, isPercentage := strings.CutSuffix(text, "%"); isPercentage {
			if integer(new(int), 0, 100).Set(digits) != nil {
				return "", reason("percentage argument must be less or equal to 100")
			}
			return text, nil
		}
		size := memory(new(int64), 0)
		if size.Set(text) != nil {
			return "", reason("argument must be a memory or percent value")
		}
		return size.String(), nil
	}
	return bound[string]{new(string), parse, verbatim}
}

func noCluster() flag.Value {
	return only(anyYesNo(), "no", "Cairn has no cluster mode")
}

func exactCopy() flag.Value {
	return only(anyYesNo(), "yes", "a Cairn replica changes only as its primary does")
}

// memo is the value of a foreign directive in one Config.
type memo struct {
	*foreign
	in *Config
}

func (m memo) Set(text string) error {
	v := m.check()
	if err := v.Set(text); err != nil {
		return err
	}
	if m.in.remembered == nil {
		m.in.remembered = map[string]string{}
	}
	m.in.remembered[m.name] = v.String()
	return nil
}

func (m memo) String() string {
	if text, given := m.in.remembered[m.name]; given {
		return text
	}
	return m.initial
}

func (c *Config) meaningless() table {
	all := make(table, len(foreigners))
	for i := range foreigners {
		f := &foreigners[i]
		all[i] = directive{f.name, f.aliases, f.initial, memo{f, c}, f.traits | ignored, ""}
	}
	return all
}

// Ignored names the directives that were given and have no meaning here.
func (c *Config) Ignored() []string { return slices.Sorted(maps.Keys(c.remembered)) }
