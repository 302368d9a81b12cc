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

func noCluster() flag.Value {
	return only(anyYesNo(), "no", "Cairn has no cluster mode")
}

func exactCopy() flag.Value {
	return only(anyYesNo(), "yes", "a Cairn replica changes only as its primary does")
}

func noImport() flag.Value {
	return only(anyYesNo(), "no", "Cairn has no import mode, and would expire and evict keys all the same")
}

func noRDMA() flag.Value { return only(anyInteger(0, maxPort)(), "0", "Cairn has no RDMA") }

// byteOrder takes the locales that compare strings byte by byte, and the empty name, which leaves the choice to the server.
func byteOrder() flag.Value {
	parse := func(name string) (string, error) {
		if name != "" && name != "C" && name != "POSIX" && !strings.HasPrefix(name, "C.") {
			return "", reason("Cairn compares strings byte by byte, as only the locale C does")
		}
		return name, nil
	}
	return bound[string]{new(string), parse, verbatim}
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
