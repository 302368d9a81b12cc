package rdb

import "fmt"

// Version is the version of a file or a payload.
type Version uint16

// The versions. An Encoder writes these, except 15.
const (
	Version9  Version = 9  // Redis 5 to 6.2
	Version11 Version = 11 // Redis 7.2, Valkey 7 and 8; every current server loads it
	Version12 Version = 12 // Redis 7.4 to 8.4
	Version13 Version = 13 // Redis 8.6
	Version14 Version = 14 // Redis 8.8
	Version15 Version = 15 // Redis 8.10
	Valkey80  Version = 80 // Valkey 9.0 and 9.1, which extend version 11 in their own way
	Valkey81  Version = 81 // Valkey 9.2

	newestRedis  = Version15
	newestValkey = Valkey81
)

// readable is also true of versions that are yet to come. Both servers give a new
// layout a new type byte, so what is known of such a file keeps its meaning.
func (v Version) readable() bool { return v >= 1 && v <= 999 }

// IsValkey reports whether the version is of Valkey's dialect.
func (v Version) IsValkey() bool { return v >= Valkey80 }

// unknown words the refusal of a type byte or an opcode.
func (v Version) unknown(code byte) string {
	what := fmt.Sprintf("unknown type %d", code)
	if code >= lowestOpcode {
		what = fmt.Sprintf("unknown opcode %d", code)
	}
	if v > newestValkey || v > newestRedis && !v.IsValkey() {
		what += fmt.Sprintf(" of %v, which is newer than %v and %v", v, newestRedis, newestValkey)
	}
	return what
}

// String is the header of a file of this version.
func (v Version) String() string {
	if v.IsValkey() {
		return fmt.Sprintf("VALKEY%03d", uint16(v))
	}
	return fmt.Sprintf("REDIS%04d", uint16(v))
}

// Has reports whether version v has what came with version since.
func (v Version) Has(since Version) bool {
	if v.IsValkey() && !since.IsValkey() {
		return since <= Version11
	}
	return since <= v
}

// Format is one way to serialize a type. Its low six bits are the type byte.
type Format uint8

const (
	formatString Format = iota
	formatList
	formatSet
	formatZSetText
	formatHash
	formatZSet
	formatModuleOpaque
	formatModule
	_
	formatHashZipmap
	formatListZiplist
	formatSetIntset
	formatZSetZiplist
	formatHashZiplist
	formatListZiplists
	formatStream1
	formatHashListpack
	formatZSetListpack
	formatListListpacks
	formatStream2
	formatSetListpack
	formatStream3
	formatHashDeadlinesPreGA
	formatHashListpackExPreGA
	formatHashDeadlines
	formatHashListpackEx
	formatStream4
	formatStream5
	formatArray
	formatHashPackedTemplate
	formatHashPackedTemplateRef
	formatHashTemplate
	formatHashTemplateRef

	valkeyDialect             Format = 64
	formatValkeyHashDeadlines        = valkeyDialect + 22
	formatValkeyPathHash             = valkeyDialect + 23
)

// layout says how to read a format. A new format is one more row.
type layout struct {
	of       Type
	encoding string
	since    Version
	packing  packing             // of its nodes, if it has any
	open     func(*Decoder)      // reads what precedes the elements
	next     func(*Decoder) bool // reads one element
}

var layouts [256]layout

// The rows refer to methods that read the table, so they cannot be its initializer.
func init() {
	type d = Decoder
	layouts = [256]layout{
		formatString:                {String, "raw", 1, 0, (*d).openString, (*d).nextPiece},
		formatList:                  {List, "quicklist", 1, 0, (*d).openCounted, (*d).nextMember},
		formatSet:                   {Set, "hashtable", 1, 0, (*d).openCounted, (*d).nextMember},
		formatZSetText:              {ZSet, "skiplist", 1, 0, (*d).openCounted, (*d).nextScored},
		formatHash:                  {Hash, "hashtable", 1, 0, (*d).openCounted, (*d).nextField},
		formatZSet:                  {ZSet, "skiplist", 8, 0, (*d).openCounted, (*d).nextScored},
		formatModuleOpaque:          {Module, "raw", 8, 0, (*d).openModule, (*d).skipModule},
		formatModule:                {Module, "raw", 8, 0, (*d).openModule, (*d).skipModule},
		formatHashZipmap:            {Hash, "zipmap", 2, zipmap, (*d).openPacked, (*d).nextPackedField},
		formatListZiplist:           {List, "ziplist", 2, ziplist, (*d).openPacked, (*d).nextPackedMember},
		formatSetIntset:             {Set, "intset", 2, intset, (*d).openPacked, (*d).nextPackedMember},
		formatZSetZiplist:           {ZSet, "ziplist", 2, ziplist, (*d).openPacked, (*d).nextPackedScored},
		formatHashZiplist:           {Hash, "ziplist", 4, ziplist, (*d).openPacked, (*d).nextPackedField},
		formatListZiplists:          {List, "quicklist", 7, ziplist, (*d).openNodes, (*d).nextInNodes},
		formatStream1:               {Stream, "stream", 9, listpack, (*d).openStream, (*d).nextEntry},
		formatHashListpack:          {Hash, "listpack", 10, listpack, (*d).openPacked, (*d).nextPackedField},
		formatZSetListpack:          {ZSet, "listpack", 10, listpack, (*d).openPacked, (*d).nextPackedScored},
		formatListListpacks:         {List, "quicklist", 10, listpack, (*d).openNodes, (*d).nextInNodes},
		formatStream2:               {Stream, "stream", 10, listpack, (*d).openStream, (*d).nextEntry},
		formatSetListpack:           {Set, "listpack", 11, listpack, (*d).openPacked, (*d).nextPackedMember},
		formatStream3:               {Stream, "stream", 11, listpack, (*d).openStream, (*d).nextEntry},
		formatHashDeadlinesPreGA:    {Hash, "hashtable", 12, 0, (*d).openDeadlines, (*d).nextDeadlineField},
		formatHashListpackExPreGA:   {Hash, "listpackex", 12, listpack, (*d).openPackedDeadlines, (*d).nextPackedDeadlineField},
		formatHashDeadlines:         {Hash, "hashtable", 12, 0, (*d).openDeadlines, (*d).nextDeadlineField},
		formatHashListpackEx:        {Hash, "listpackex", 12, listpack, (*d).openPackedDeadlines, (*d).nextPackedDeadlineField},
		formatStream4:               {Stream, "stream", 13, listpack, (*d).openStream, (*d).nextEntry},
		formatStream5:               {Stream, "stream", 14, listpack, (*d).openStream, (*d).nextEntry},
		formatArray:                 {Array, "sliced-array", 14, 0, (*d).openCounted, (*d).skipArray},
		formatHashPackedTemplate:    {Hash, "template-listpack", 15, listpack, (*d).openPackedTemplate, (*d).nextPackedTemplateField},
		formatHashPackedTemplateRef: {Hash, "template-listpack", 15, listpack, (*d).openPackedTemplateRef, (*d).nextPackedTemplateField},
		formatHashTemplate:          {Hash, "template-array", 15, listpack, (*d).openTemplate, (*d).nextTemplateField},
		formatHashTemplateRef:       {Hash, "template-array", 15, 0, (*d).openTemplateRef, (*d).nextTemplateField},
		formatValkeyPathHash:        {PathHash, "path-hash", Valkey81, 0, (*d).openCounted, (*d).skipPathHash},
		formatValkeyHashDeadlines:   {Hash, "hashtable", Valkey80, 0, (*d).openCounted, (*d).nextValkeyField},
	}
}

// format gives the meaning of a type byte. It reports false for an unknown one.
func (v Version) format(code byte) (Format, bool) {
	f := Format(code)
	if v.IsValkey() && f > formatStream3 {
		f |= valkeyDialect
	}
	return f, Format(code) < valkeyDialect && layouts[f].of != 0
}

func (f Format) code() byte { return byte(f &^ valkeyDialect) }

// Type is the data type that the format holds.
func (f Format) Type() Type { return layouts[f].of }

// Encoding is the in-memory encoding that servers save in this format, or the larger of several.
func (f Format) Encoding() string { return layouts[f].encoding }

// Since is the first version with this format.
func (f Format) Since() Version { return layouts[f].since }

// The bytes that start a record other than a key.
const (
	// lowestOpcode is only a guess at what an unknown byte is: types count up from 0, and opcodes down from 255.
	lowestOpcode = 100

	opTemplate      = 242 // in Valkey 9.2, a write that a full sync has between its keys
	opDialect       = 243 // key metadata in Redis 8.6, a slot import in Valkey 9
	opSlotInfo      = 244
	opFunction      = 245
	opFunctionPreGA = 246
	opModuleAux     = 247
	opIdle          = 248
	opFrequency     = 249
	opAux           = 250
	opResize        = 251
	opDeadlineMs    = 252
	opDeadline      = 253
	opSelect        = 254
	opEnd           = 255
)
