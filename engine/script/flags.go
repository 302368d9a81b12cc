package script

import (
	"bytes"
	"slices"
	"strings"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/script/lua"
)

// Flags are what a script or a function declares about itself.
type Flags uint8

// The flags, in the order of flagNames.
const (
	NoWrites Flags = 1 << iota
	AllowOOM
	AllowStale
	NoCluster
	AllowCrossSlot
	// Undeclared marks a script without a shebang, which is judged by each command that it runs.
	Undeclared
)

var flagNames = []string{"no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"}

// add sets the flag with that name, if there is one.
func (f *Flags) add(name string) (known bool) {
	bit := slices.Index(flagNames, name)
	if bit >= 0 {
		*f |= 1 << bit
	}
	return bit >= 0
}

// Names lists the flags that are set.
func (f Flags) Names() (names []string) {
	for bit, name := range flagNames {
		if f&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// cutShebang splits the first line into words. The body keeps the line break, so that line numbers stay true.
func cutShebang(source string) (words [][]byte, body string, ok bool) {
	end := strings.IndexByte(lua.UntilNUL(source), '\n')
	if end < 0 {
		return nil, "", false
	}
	words, ok = resp.SplitLine([]byte(source[:end]))
	return words, source[end:], ok
}

// scriptFlags reads a first line such as "#!lua flags=no-writes,allow-oom".
func scriptFlags(source string) (flags Flags, body string, err error) {
	if !strings.HasPrefix(source, "#!") {
		return Undeclared, source, nil
	}
	words, body, ok := cutShebang(source)
	switch {
	case body == "":
		return 0, "", refuse("Invalid script shebang")
	case !ok:
		return 0, "", refuse("Invalid engine in script shebang")
	case string(words[0]) != "#!lua":
		return 0, "", refuse("Unexpected engine in script shebang: %s", words[0])
	}
	for _, word := range words[1:] {
		names, isFlags := strings.CutPrefix(string(word), "flags=")
		if !isFlags {
			return 0, "", refuse("Unknown lua shebang option: %s", word)
		}
		for name := range strings.SplitSeq(names, ",") {
			if names != "" && !flags.add(name) {
				return 0, "", refuse("Unexpected flag in script shebang: %s", name)
			}
		}
	}
	return flags, body, nil
}

// DeclaresNoWrites reports whether a script's first line has that flag.
func DeclaresNoWrites(source []byte) bool {
	flags, _, _ := scriptFlags(string(source[:bytes.IndexByte(source, '\n')+1]))
	return flags&NoWrites != 0
}

// libraryName reads a first line such as "#!lua name=mylib".
func libraryName(source string) (name, body string, err error) {
	if !strings.HasPrefix(source, "#!") {
		return "", "", refuse("Missing library metadata")
	}
	words, body, ok := cutShebang(source)
	if !ok {
		return "", "", refuse("Invalid library metadata")
	}
	for i, word := range words[1:] {
		key, value, isPair := strings.Cut(string(word), "=")
		if !isPair || !strings.EqualFold(key, "name") {
			return "", "", refuse("Invalid metadata value given: %s", word)
		} else if i > 0 {
			return "", "", refuse("Invalid metadata value, name argument was given multiple times")
		}
		name = value
	}
	switch language := string(words[0][len("#!"):]); {
	case len(words) == 1:
		err = refuse("Library name was not given")
	case !isName(name):
		err = refuse(badName)
	case !strings.EqualFold(language, "lua"):
		err = refuse("Engine '%s' not found", language)
	}
	return name, body, err
}

const badName = "Library names can only contain letters, numbers, or underscores(_) and must be at least one character long"

func isName(name string) bool {
	return name != "" && strings.TrimLeft(name, "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}
