package engine

import (
	"strings"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/value"
)

// Command is one row of the command table. Dispatch, COMMAND, ACLs and the
// command reference all read it.
type Command struct {
	// Name is in upper case. A subcommand's is its own word only.
	Name string
	// Arity counts the words, the name included; -n means at least n.
	Arity int
	Group Group
	Flags Flag
	// Categories replaces the ACL category that Group implies. Those that Flags imply are added.
	Categories Category
	Keys       KeySpecs
	// FindKeys overrides Keys where positions depend on options.
	FindKeys func(args [][]byte) []KeyArg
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
func (cmd *Command) Is(flags Flag) bool { return cmd.Flags&flags != 0 }

// Accepts reports whether the command can have this many words.
func (cmd *Command) Accepts(words int) bool {
	return words == cmd.Arity || cmd.Arity < 0 && words >= -cmd.Arity
}

// Flag is a set of properties of a command.
type Flag uint32

// The flags that COMMAND INFO shows, in its order, and then the rest.
const (
	Write Flag = 1 << iota
	ReadOnly
	Grows // refused when memory is full
	Admin
	PubSub
	NoScript
	Blocking
	Loading // allowed while loading
	Stale
	SkipMonitor
	SkipSlowlog
	Fast
	NoAuth
	NoMandatoryKeys
	NoAsyncLoading
	NoMulti
	MovableKeys // set by NewTable
	AllowBusy

	MayWrite   // not Write, yet it can add to the log or publish, as EVAL can
	Protected  // needs enable-debug-command
	NoData     // its reply shows no data, so it never waits for the disk
	Immediate  // runs at once inside MULTI
	Subscribed // allowed to a RESP2 client that has subscriptions
	Shrinks    // only deletes, so it may use the reserve when the disk is full
	Quick      // as brief as a Fast command, though Redis does not call it one
	Probes     // asks whether the node is well, so it is refused while the node cannot write
	Observes   // only shows counters, so it is answered beside a busy script, though Redis refuses it
)

// Names lists the flags that COMMAND INFO shows.
func (f Flag) Names() []string {
	return namesOfBits(uint64(f), "write readonly denyoom admin pubsub noscript blocking loading stale "+
		"skip_monitor skip_slowlog fast no_auth no_mandatory_keys no_async_loading no_multi movablekeys allow_busy")
}

func namesOfBits(set uint64, all string) (names []string) {
	for bit, name := range strings.Fields(all) {
		if set&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Category is a set of ACL categories.
type Category uint32

// The categories, in Redis's order.
const (
	KeyspaceCategory Category = 1 << iota
	ReadCategory
	WriteCategory
	SetCategory
	SortedSetCategory
	ListCategory
	HashCategory
	StringCategory
	BitmapCategory
	HyperLogLogCategory
	GeoCategory
	StreamCategory
	PubSubCategory
	AdminCategory
	FastCategory
	SlowCategory
	BlockingCategory
	DangerousCategory
	ConnectionCategory
	TransactionCategory
	ScriptingCategory
)

// Names lists the categories, without their @.
func (c Category) Names() []string {
	return namesOfBits(uint64(c), "keyspace read write set sortedset list hash string bitmap hyperloglog geo stream "+
		"pubsub admin fast slow blocking dangerous connection transaction scripting")
}

func (cmd *Command) addImpliedCategories() {
	if cmd.Categories == 0 {
		cmd.Categories = groups[cmd.Group].category
	}
	for flag, category := range map[Flag]Category{
		Write: WriteCategory, Admin: AdminCategory | DangerousCategory, PubSub: PubSubCategory,
		Fast: FastCategory, Blocking: BlockingCategory,
	} {
		if cmd.Is(flag) {
			cmd.Categories |= category
		}
	}
	if cmd.Is(ReadOnly) && cmd.Categories&ScriptingCategory == 0 {
		cmd.Categories |= ReadCategory
	}
	if cmd.Categories&FastCategory == 0 {
		cmd.Categories |= SlowCategory
	}
}

// Group is the chapter of the command reference that a command is in.
type Group uint8

// The groups.
const (
	GenericGroup Group = iota
	StringGroup
	BitmapGroup
	ListGroup
	HashGroup
	SetGroup
	SortedSetGroup
	StreamGroup
	HyperLogLogGroup
	GeoGroup
	TransactionsGroup
	PubSubGroup
	ScriptingGroup
	ConnectionGroup
	ServerGroup
	ClusterGroup
)

var groups = [...]struct {
	name     string
	category Category
	events   config.Events
}{
	GenericGroup:      {"generic", KeyspaceCategory, config.EventGeneric},
	StringGroup:       {"string", StringCategory, config.EventString},
	BitmapGroup:       {"bitmap", BitmapCategory, config.EventString},
	ListGroup:         {"list", ListCategory, config.EventList},
	HashGroup:         {"hash", HashCategory, config.EventHash},
	SetGroup:          {"set", SetCategory, config.EventSet},
	SortedSetGroup:    {"sorted-set", SortedSetCategory, config.EventZSet},
	StreamGroup:       {"stream", StreamCategory, config.EventStream},
	HyperLogLogGroup:  {"hyperloglog", HyperLogLogCategory, config.EventString},
	GeoGroup:          {"geo", GeoCategory, config.EventZSet},
	TransactionsGroup: {name: "transactions", category: TransactionCategory},
	PubSubGroup:       {name: "pubsub"},
	ScriptingGroup:    {name: "scripting", category: ScriptingCategory},
	ConnectionGroup:   {name: "connection", category: ConnectionCategory},
	ServerGroup:       {name: "server"},
	ClusterGroup:      {name: "cluster"},
}

// String is the group's name in COMMAND DOCS.
func (g Group) String() string { return groups[g].name }
