package engine

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/engine/spec"
)

// Table is every command, and what the engine needs from the families that define them.
type Table struct {
	// ExpireFields removes the due parts of a value that has a NextDeadline, or a
	// bounded number of them, inside Call.Expiring. It is active expiry's hook.
	ExpireFields func(c *Call, k *Key)
	// LoadLibrary defines a function library from its source, as found in a snapshot.
	LoadLibrary func(c *Call, source []byte) error
	// TakeLibraries replaces the function libraries with those of another engine, which is about to close.
	TakeLibraries func(c, from *Call)
	// Setups run before an engine meets the network; see Engine.Setup.
	Setups []func(*Engine) error
	// Info add the families' own fields to a section of INFO, such as "memory".
	Info []func(c *Call, section string) []Field

	commands []*Command
	all      []*Command
	byName   nameIndex
}

// NewTable joins the rows of the families. It copies them.
func NewTable(families ...[]Command) *Table {
	t := new(Table)
	for _, row := range slices.Concat(families...) {
		t.register(&row, nil)
		t.commands = append(t.commands, &row)
		t.byName.add(row.Name, &row)
	}
	slices.SortFunc(t.commands, func(a, b *Command) int { return strings.Compare(a.Name, b.Name) })
	return t
}

func (t *Table) register(cmd, parent *Command) {
	cmd.fullName = strings.ToLower(cmd.Name)
	cmd.id = len(t.all)
	cmd.parent = parent
	if parent != nil {
		cmd.fullName = parent.fullName + "|" + cmd.fullName
		cmd.Group = parent.Group
	}
	if len(cmd.Sub) > 0 && cmd.Run == nil && cmd.Categories == 0 {
		cmd.Categories = spec.SlowCategory
	}
	cmd.Categories = spec.Categorize(cmd.Categories, cmd.Group, cmd.Flags)
	for _, keys := range cmd.Keys {
		if keys.Index == 0 || keys.Keyword != "" || keys.Counted {
			cmd.Flags |= spec.MovableKeys
		}
	}
	if len(cmd.Keys) == 1 && !cmd.Is(spec.MovableKeys) && cmd.Keys[0].Last == 0 && cmd.Keys[0].Index < max(cmd.Arity, -cmd.Arity) {
		cmd.soleKey = cmd.Keys[0].Index
	}
	t.all = append(t.all, cmd)
	cmd.Sub = slices.Clone(cmd.Sub)
	for i := range cmd.Sub {
		t.register(&cmd.Sub[i], cmd)
	}
}

// Commands lists the top-level commands by name.
func (t *Table) Commands() []*Command { return t.commands }

// All lists commands and subcommands by ID.
func (t *Table) All() []*Command { return t.all }

// ByFullName returns a command such as "get" or "object|encoding", in any letter case, or nil.
func (t *Table) ByFullName(name string) *Command {
	name, sub, isSub := strings.Cut(name, "|")
	cmd := t.byName.find([]byte(name))
	if cmd != nil && isSub {
		return cmd.subcommand([]byte(sub))
	}
	return cmd
}

// Resolve returns the command or subcommand that args name. If their number
// does not suit it, it returns the error as well.
func (t *Table) Resolve(args [][]byte) (*Command, error) {
	return resolve(t.byName.find(args[0]), args)
}

func resolve(cmd *Command, args [][]byte) (*Command, error) {
	if cmd == nil {
		return nil, spec.UnknownCommand(args)
	}
	if len(cmd.Sub) > 0 && len(args) > 1 {
		parent := cmd
		cmd = parent.subcommand(args[1])
		if cmd == nil {
			return nil, spec.Errorf("ERR unknown subcommand '%s'. Try %s HELP.", spec.Quote(args[1]), parent.Name)
		}
	}
	if !cmd.Accepts(len(args)) {
		return cmd, cmd.arityError()
	}
	return cmd, nil
}

func (cmd *Command) subcommand(name []byte) *Command {
	for i := range cmd.Sub {
		if spec.Is(name, cmd.Sub[i].Name) {
			return &cmd.Sub[i]
		}
	}
	return nil
}

func (cmd *Command) arityError() error {
	return spec.Errorf("ERR wrong number of arguments for '%s' command", cmd.fullName)
}

// nameIndex finds a command by name in any letter case, without the copy that a map would need.
type nameIndex [2048]struct {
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

func (x *nameIndex) add(name string, cmd *Command) {
	at := nameHash([]byte(name))
	for ; x[at].cmd != nil; at = (at + 1) % uint32(len(x)) {
		if spec.Is([]byte(name), x[at].name) {
			panic("engine: two commands are named " + name)
		}
	}
	x[at].name = name
	x[at].cmd = cmd
}

func (x *nameIndex) find(name []byte) *Command {
	at := nameHash(name)
	for x[at].cmd != nil && !spec.Is(name, x[at].name) {
		at = (at + 1) % uint32(len(x))
	}
	return x[at].cmd
}
