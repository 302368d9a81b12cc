package spec

import "github.com/cairn/cairn/engine/config"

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
	SentinelGroup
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
	SentinelGroup:     {name: "sentinel"},
}

// String is the group's name in COMMAND DOCS.
func (g Group) String() string { return groups[g].name }

// Events is the class of the keyspace events that the group's commands announce.
func (g Group) Events() config.Events { return groups[g].events }
