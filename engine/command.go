package engine

import (
	"github.com/cairn/cairn/engine/spec"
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
	// Run validates, changes and replies, in that order. An error is the reply.
	Run func(*Call) error
	// OnlyReads, if set, tells the calls of a MayWrite command that need not wait while writes do.
	OnlyReads func(*Call) bool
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
