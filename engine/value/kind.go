package value

// Type is a Redis data type.
type Type uint8

// The types that a key can have. Their order means nothing, and no file has their numbers.
const (
	None Type = iota
	String
	List
	Set
	ZSet
	Hash
	Stream
)

var typeNames = [...]string{
	None:   "none",
	String: "string",
	List:   "list",
	Set:    "set",
	ZSet:   "zset",
	Hash:   "hash",
	Stream: "stream",
}

// TypeLimit is the length of an array that is indexed by Type.
const TypeLimit = len(typeNames)

// String is the name that TYPE replies with.
func (t Type) String() string { return typeNames[t] }

// Kind is a type together with the encoding that Redis would have chosen.
// It does not decide the form: a "hashtable" that has shrunk may be packed.
type Kind uint8

// KindLimit is above every Kind, because a record has five bits for it.
const KindLimit = 32

// The kinds. As with the types, their order means nothing.
const (
	Missing Kind = iota
	StringInt
	StringEmbedded
	StringRaw
	ListListpack
	ListQuicklist
	SetIntset
	SetListpack
	SetHashtable
	ZSetListpack
	ZSetSkiplist
	HashListpack
	HashListpackEx
	HashHashtable
	StreamTree
)

// kinds is here, and not in the types' packages, so that the keyspace and
// the check of a key's type can read it without a call.
var kinds = [KindLimit]struct {
	of       Type
	encoding string
	// stage rises along the encodings that a value of the type passes through as it grows.
	stage uint8
	// listsDeadlines says that the value's bytes start with Deadlines.
	listsDeadlines bool
}{
	StringInt:      {of: String, encoding: "int"},
	StringEmbedded: {of: String, encoding: "embstr", stage: 1},
	StringRaw:      {of: String, encoding: "raw", stage: 2},
	ListListpack:   {of: List, encoding: "listpack"},
	ListQuicklist:  {of: List, encoding: "quicklist", stage: 1},
	SetIntset:      {of: Set, encoding: "intset"},
	SetListpack:    {of: Set, encoding: "listpack", stage: 1},
	SetHashtable:   {of: Set, encoding: "hashtable", stage: 2},
	ZSetListpack:   {of: ZSet, encoding: "listpack"},
	ZSetSkiplist:   {of: ZSet, encoding: "skiplist", stage: 1},
	HashListpack:   {of: Hash, encoding: "listpack"},
	HashListpackEx: {of: Hash, encoding: "listpackex", stage: 1, listsDeadlines: true},
	HashHashtable:  {of: Hash, encoding: "hashtable", stage: 2},
	StreamTree:     {of: Stream, encoding: "stream"},
}

// Type is the data type of the kind.
func (k Kind) Type() Type { return kinds[k%KindLimit].of }

// Encoding is the name that OBJECT ENCODING replies with.
func (k Kind) Encoding() string { return kinds[k%KindLimit].encoding }

// Outgrows reports whether k is less compact than another kind of its type.
func (k Kind) Outgrows(other Kind) bool {
	return kinds[k%KindLimit].stage > kinds[other%KindLimit].stage
}

func (k Kind) listsDeadlines() bool { return kinds[k%KindLimit].listsDeadlines }
