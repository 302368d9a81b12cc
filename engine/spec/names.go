package spec

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/engine/config"
)

// Names finds a command by name in any letter case, without the copy that a map would need.
type Names[Command any] [2048]struct {
	name string
	cmd  *Command
}

func nameHash(name []byte) uint32 {
	var hash uint32
	for _, c := range name[:min(len(name), 32)] {
		hash = hash*31 + uint32(c|0x20)
	}
	return hash * 0x9e3779b1 >> 21
}

// Add adds a command under a name in upper case.
func (x *Names[Command]) Add(name string, cmd *Command) {
	at := nameHash([]byte(name))
	for ; x[at].cmd != nil; at = (at + 1) % uint32(len(x)) {
		if Is([]byte(name), x[at].name) {
			panic("spec: two commands are named " + name)
		}
	}
	x[at].name = name
	x[at].cmd = cmd
}

// Find returns the command that has a name, or nil.
func (x *Names[Command]) Find(name []byte) *Command {
	at := nameHash(name)
	for x[at].cmd != nil && !Is(name, x[at].name) {
		at = (at + 1) % uint32(len(x))
	}
	return x[at].cmd
}

// Rename applies rename-command lines to the names of all commands. A command that is taken away gets the empty name.
func Rename(names []string, renames []config.Rename) error {
	for _, rename := range renames {
		from := slices.Index(names, upper(rename.From))
		to := upper(rename.To)
		switch {
		case to != "" && slices.Contains(names, to):
			return fmt.Errorf("rename-command %s: the new name is taken", rename.From)
		case from < 0 && IsAbsent(rename.From):
			continue
		case from < 0:
			// A misspelt name would leave the real command exposed.
			return fmt.Errorf("rename-command %s: no such command", rename.From)
		}
		names[from] = to
	}
	return nil
}

// upper changes only ASCII letters, as Is compares them.
func upper(name string) string {
	text := []byte(name)
	for i, c := range text {
		if c-'a' < 26 {
			text[i] -= 'a' - 'A'
		}
	}
	return string(text)
}
