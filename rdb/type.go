package rdb

// Type is a data type.
type Type uint8

// The data types. Their order means nothing.
const (
	String Type = iota + 1
	List
	Set
	ZSet
	Hash
	Stream
	Module
	Array
	PathHash
)

// Types lists them all, in the order in which reports show them.
var Types = [...]Type{String, List, Set, ZSet, Hash, Stream, Module, Array, PathHash}

// TypeLimit is the length of an array that is indexed by Type.
const TypeLimit = len(traits)

var traits = [...]struct {
	name string
	// plain is the format that an Encoder writes, unless the value needs a newer one.
	plain Format
	// opaque values yield no elements.
	opaque bool
	// vanishes says that a key of the type goes with its last element.
	vanishes bool
}{
	0:        {name: "none"},
	String:   {name: "string", plain: formatString},
	List:     {name: "list", plain: formatList, vanishes: true},
	Set:      {name: "set", plain: formatSet, vanishes: true},
	ZSet:     {name: "zset", plain: formatZSet, vanishes: true},
	Hash:     {name: "hash", plain: formatHash, vanishes: true},
	Stream:   {name: "stream", plain: formatStream1},
	Module:   {name: "module", plain: formatModule, opaque: true},
	Array:    {name: "array", plain: formatArray, opaque: true},
	PathHash: {name: "path-hash", plain: formatValkeyPathHash, opaque: true},
}

// String is the name that TYPE replies with, or "module".
func (t Type) String() string { return traits[t].name }

// IsOpaque reports whether Next only checks and measures a value of the type, and
// yields no elements. Tools pass such a value on as its serialized bytes.
func (t Type) IsOpaque() bool { return traits[t].opaque }
