package value

// Type is a Redis data type.
type Type uint8

// The types that a key can have.
const (
	None Type = iota
	String
	List
	Set
	ZSet
	Hash
	Stream
)

// String is the name that TYPE replies with.
func (t Type) String() string {
	return [...]string{"none", "string", "list", "set", "zset", "hash", "stream"}[t]
}

// Kind is a type together with the encoding that Redis would have chosen.
// It does not decide the form: a "hashtable" that has shrunk may be packed.
type Kind uint8

// The kinds. A record has five bits for them.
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

var kinds = [32]struct {
	of       Type
	encoding string
}{
	StringInt:      {String, "int"},
	StringEmbedded: {String, "embstr"},
	StringRaw:      {String, "raw"},
	ListListpack:   {List, "listpack"},
	ListQuicklist:  {List, "quicklist"},
	SetIntset:      {Set, "intset"},
	SetListpack:    {Set, "listpack"},
	SetHashtable:   {Set, "hashtable"},
	ZSetListpack:   {ZSet, "listpack"},
	ZSetSkiplist:   {ZSet, "skiplist"},
	HashListpack:   {Hash, "listpack"},
	HashListpackEx: {Hash, "listpackex"},
	HashHashtable:  {Hash, "hashtable"},
	StreamTree:     {Stream, "stream"},
}

// Type is the data type of the kind.
func (k Kind) Type() Type { return kinds[k&31].of }

// Encoding is the name that OBJECT ENCODING replies with.
func (k Kind) Encoding() string { return kinds[k&31].encoding }
