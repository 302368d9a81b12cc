package config

import (
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/engine/number"
)

// reason is why a value is refused, in Redis's words where it has any.
type reason string

func (r reason) Error() string { return string(r) }

// bound is a flag.Value that parses into, and prints from, one variable.
type bound[T any] struct {
	to     *T
	parse  func(string) (T, error)
	format func(T) string
}

func (b bound[T]) String() string { return b.format(*b.to) }

func (b bound[T]) Set(text string) error {
	parsed, err := b.parse(text)
	if err == nil {
		*b.to = parsed
	}
	return err
}

func verbatim(text string) string { return text }

func text(to *string) flag.Value {
	return bound[string]{to, func(s string) (string, error) { return s, nil }, verbatim}
}

// path is a file's name, resolved as Redis would resolve it.
type path struct {
	to *string
	in *Config
}

func (c *Config) path(to *string) flag.Value { return path{to, c} }

func (p path) String() string { return *p.to }

func (p path) Set(name string) error {
	*p.to = p.in.resolve(name)
	return nil
}

func (c *Config) resolve(name string) string {
	if name == "" || c.base == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.base, name)
}

// directory prints as an absolute path, since clients have another working directory.
func directory(to *string) flag.Value {
	parse := func(name string) (string, error) {
		if name == "" {
			return "", reason("argument must name a directory")
		}
		return name, nil
	}
	return bound[string]{to, parse, absolute}
}

func absolute(name string) string {
	if full, err := filepath.Abs(name); err == nil {
		return full
	}
	return name
}

// fileName is the name of something directly inside dir.
func fileName(to *string) flag.Value {
	parse := func(name string) (string, error) {
		if name != filepath.Base(name) {
			return "", reason("argument can't be a path, just a filename")
		}
		return name, nil
	}
	return bound[string]{to, parse, verbatim}
}

type option[T comparable] struct {
	name  string
	value T
}

func oneOf[T comparable](to *T, options []option[T]) bound[T] {
	parse := func(text string) (none T, _ error) {
		names := make([]string, len(options))
		for i, o := range options {
			if strings.EqualFold(o.name, text) {
				return o.value, nil
			}
			names[i] = o.name
		}
		return none, reason("argument(s) must be one of the following: " + strings.Join(names, ", "))
	}
	format := func(v T) string {
		for _, o := range options {
			if o.value == v {
				return o.name
			}
		}
		return ""
	}
	return bound[T]{to, parse, format}
}

// word is one of the space-separated names.
func word(to *string, names string) flag.Value {
	var options []option[string]
	for name := range strings.FieldsSeq(names) {
		options = append(options, option[string]{name, name})
	}
	return oneOf(to, options)
}

func yesNo(to *bool) flag.Value {
	choice := oneOf(to, []option[bool]{{"yes", true}, {"no", false}})
	parse := func(text string) (bool, error) {
		on, err := choice.parse(text)
		if err != nil {
			err = reason("argument must be 'yes' or 'no'")
		}
		return on, err
	}
	return bound[bool]{to, parse, choice.format}
}

const (
	maxPort  = math.MaxUint16
	maxInt32 = math.MaxInt32
	maxInt64 = math.MaxInt64
)

func integer[T int | int64](to *T, least, most int64) flag.Value {
	return ranged(to, parseInteger, least, most)
}

// memory reads an empty value as 0, as Redis does. That is what an unset variable in a Compose file gives.
func memory(to *int64, least int64) flag.Value {
	parse := func(text string) (int64, error) { return ParseMemory(cmp.Or(text, "0")) }
	return ranged(to, parse, least, maxInt64)
}

func ranged[T int | int64](to *T, parse func(string) (int64, error), least, most int64) flag.Value {
	checked := func(text string) (T, error) {
		n, err := parse(text)
		if err == nil && (n < least || n > most) {
			err = fmt.Errorf("argument must be between %d and %d inclusive", least, most)
		}
		return T(n), err
	}
	return bound[T]{to, checked, func(n T) string { return strconv.FormatInt(int64(n), 10) }}
}

func parseInteger(text string) (int64, error) {
	n, ok := number.ParseInt([]byte(text))
	if !ok {
		return 0, reason("argument couldn't be parsed into an integer")
	}
	return n, nil
}

var memoryUnits = map[string]int64{"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30}

// ParseMemory reads a size such as 100, 5k or 2gb.
func ParseMemory(text string) (int64, error) {
	if n, ok := scaled(text, memoryUnits); ok {
		return n, nil
	}
	return 0, reason("argument must be a memory value")
}

// scaled reads digits followed by one of the units.
func scaled(text string, units map[string]int64) (int64, bool) {
	suffix := strings.TrimLeft(text, "0123456789")
	unit, known := units[strings.ToLower(suffix)]
	n, err := strconv.ParseInt(strings.TrimSuffix(text, suffix), 10, 64)
	return n * unit, known && err == nil && n <= maxInt64/unit
}

var secondsIn = map[string]int64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}

// duration prints as seconds, as Redis's times do.
func duration(to *time.Duration) flag.Value {
	parse := func(text string) (time.Duration, error) {
		seconds, ok := scaled(text, secondsIn)
		if !ok || seconds > int64(maxInt64/time.Second) {
			return 0, reason("argument must be a whole number of seconds, or one followed by s, m, h or d")
		}
		return time.Duration(seconds) * time.Second, nil
	}
	return bound[time.Duration]{to, parse, formatSeconds}
}

func formatSeconds(d time.Duration) string { return strconv.FormatInt(int64(d/time.Second), 10) }

func permissions(to *fs.FileMode) flag.Value {
	parse := func(text string) (fs.FileMode, error) {
		mode, err := strconv.ParseUint(text, 8, 9)
		if err != nil {
			return 0, reason("argument must be an octal number between 0 and 777")
		}
		return fs.FileMode(mode), nil
	}
	return bound[fs.FileMode]{to, parse, func(mode fs.FileMode) string { return strconv.FormatUint(uint64(mode), 8) }}
}

// only accepts just the values of v that print as allowed, for a feature that
// Cairn lacks and that it would be unsafe to pretend to have.
func only(v flag.Value, allowed string, why reason) flag.Value {
	parse := func(text string) (string, error) {
		if err := v.Set(text); err != nil {
			return "", err
		}
		if v.String() != allowed {
			return "", why
		}
		return allowed, nil
	}
	return bound[string]{&allowed, parse, verbatim}
}
