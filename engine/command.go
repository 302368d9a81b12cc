package engine

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
	"github.com/cairn/cairn/engine/value"
)

// Command is one row of the command table. Dispatch, COMMAND, ACLs and the
// command reference all read it.
type Command struct {
	// Name is in upper case. A subcommand's is its own word only.
	Name string
	// Arity counts the words, the name included; -n means at least n.
	Arity int
	Group spec.Group
	Flags spec.Flag
	// Categories replaces the ACL category that Group implies. Those that Flags imply are added.
	Categories spec.Category
	Keys       spec.KeySpecs
	// FindKeys overrides Keys where positions depend on options.
	FindKeys func(args [][]byte) []spec.KeyArg
	// Run is the handler of a command about keys. It validates, changes and replies, in that order. An error is the reply.
	Run func(*Call) error
	// Serve takes the place of Run for a command about the connection or the server.
	Serve func(*ServerCall) error
	// OnlyReads, if set, tells the calls of a MayWrite command that need not wait while writes do.
	OnlyReads func(*ServerCall) bool
	// Warm, if set, pulls into the processor's cache what a run of requests will need of the one Object
	// that they all name. After the first, they may be for any command of the Group that has a Warm. It changes nothing.
	Warm func(v *value.Value, run [][][]byte)
	// Sub are the subcommands, which take their Group from this row.
	Sub []Command

	// Syntax is the arguments, such as "key value [NX | XX] [field ...]".
	Since, Syntax, Summary string
	// Tips are COMMAND INFO's hints for clients.
	Tips []string

	fullName string
	id       int
	parent   *Command
	// soleKey is the index of the key, if every call has just one and has it there.
	soleKey int
}

// FullName is the name in lower case, such as "get" or "object|encoding".
func (cmd *Command) FullName() string { return cmd.fullName }

// ID numbers the commands and subcommands of a table from 0.
func (cmd *Command) ID() int { return cmd.id }

// Parent is the command that this is a subcommand of, or nil.
func (cmd *Command) Parent() *Command { return cmd.parent }

func (cmd *Command) top() *Command {
	if cmd.parent != nil {
		return cmd.parent
	}
	return cmd
}

// Is reports whether the command has any of the flags.
func (cmd *Command) Is(flags spec.Flag) bool { return cmd.Flags&flags != 0 }

// HasHandler is false for a command that does nothing without a subcommand.
func (cmd *Command) HasHandler() bool { return cmd.Run != nil || cmd.Serve != nil }

// Accepts reports whether the command can have this many words.
func (cmd *Command) Accepts(words int) bool {
	return words == cmd.Arity || cmd.Arity < 0 && words >= -cmd.Arity
}

// AppendKeys appends the keys among args, which have the command's arity.
// ok is false if a count or a keyword promises keys that are not there.
func (cmd *Command) AppendKeys(keys []spec.KeyArg, args [][]byte) (_ []spec.KeyArg, ok bool) {
	if cmd.FindKeys != nil {
		return append(keys, cmd.FindKeys(args)...), true
	}
	return cmd.Keys.Append(keys, args)
}

// Table is every command, and what the engine needs from the families that define them.
type Table struct {
	// ExpireFields removes the due parts of a value that has a NextDeadline, or a
	// bounded number of them, inside Call.Expiring. It is active expiry's hook.
	ExpireFields func(c *Call, k *Key)
	// LoadLibrary defines a function library from its source, as found in a snapshot.
	LoadLibrary func(c *ServerCall, source []byte) error
	// TakeLibraries replaces the function libraries with those of another engine, which is about to close.
	TakeLibraries func(c, from *ServerCall)
	// NewReplication makes an engine's side of replication.
	NewReplication func(*Engine) Replication
	// Setups run before an engine meets a client; see Engine.Setup.
	Setups []func(*Engine) error
	// Info add the families' own fields to a section of INFO, such as "memory".
	Info []func(c *ServerCall, section string) []stats.Field

	commands []*Command
	all      []*Command
	byName   spec.Names[Command]
}

// NewTable joins the rows of the families. It copies them.
func NewTable(families ...[]Command) *Table {
	t := new(Table)
	for _, row := range slices.Concat(families...) {
		t.register(&row, nil)
		t.commands = append(t.commands, &row)
		t.byName.Add(row.Name, &row)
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
	if len(cmd.Sub) > 0 && !cmd.HasHandler() && cmd.Categories == 0 {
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
	cmd := t.byName.Find([]byte(name))
	if cmd != nil && isSub {
		return cmd.subcommand([]byte(sub))
	}
	return cmd
}

// Resolve returns the command or subcommand that args name. If their number
// does not suit it, it returns the error as well.
func (t *Table) Resolve(args [][]byte) (*Command, error) {
	return resolve(t.byName.Find(args[0]), args)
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

// renamed returns the names that clients use. The log always has the true ones.
func (t *Table) renamed(renames []config.Rename) (*spec.Names[Command], error) {
	if len(renames) == 0 {
		return &t.byName, nil
	}
	names := make([]string, len(t.commands))
	for i, cmd := range t.commands {
		names[i] = cmd.Name
	}
	index := new(spec.Names[Command])
	if err := spec.Rename(names, renames); err != nil {
		return index, err
	}
	for i, name := range names {
		if name != "" {
			index.Add(name, t.commands[i])
		}
	}
	return index, nil
}

// Resolve is Table.Resolve under the names that clients use. It needs no lock.
func (e *Engine) Resolve(args [][]byte) (*Command, error) {
	return resolve(e.names.Find(args[0]), args)
}

// help replies with a container command's subcommands, from their rows.
func help(c *Call) error {
	parent := c.Command.top()
	c.Out.Array(1 + 2*len(parent.Sub))
	c.Out.Status(parent.Name + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
	for i := range parent.Sub {
		sub := &parent.Sub[i]
		if sub.Syntax == "" {
			c.Out.Status(sub.Name)
		} else {
			c.Out.Status(sub.Name + " " + sub.Syntax)
		}
		c.Out.Status("    " + sub.Summary)
	}
	return nil
}

// HelpRow is the HELP subcommand that every container command has.
func HelpRow(since string) Command {
	return Command{Name: "HELP", Arity: 2, Flags: spec.Loading | spec.Stale | spec.NoData, Run: help, Since: since, Summary: "Lists the subcommands."}
}
