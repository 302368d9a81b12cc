package rdb

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// A module's value:
//
//	id | (tag, item)... | moduleEnd
const moduleEnd = 0

// ModuleID names a module's type in nine characters, above ten bits for the version of its encoding.
type ModuleID uint64

const (
	moduleAlphabet    = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	moduleNameLen     = 9
	moduleVersionBits = 10
)

// NewModuleID is for constants, so it panics at a name or a version that no module can have.
func NewModuleID(name string, version int) ModuleID {
	var id ModuleID
	for i := range len(name) {
		id = id<<6 | ModuleID(strings.IndexByte(moduleAlphabet, name[i]))
	}
	id = id<<moduleVersionBits | ModuleID(version)
	if id.Name() != name || id.Version() != version {
		panic(fmt.Sprintf("rdb: no module's type can be %q of version %d", name, version))
	}
	return id
}

// Name is what TYPE replies with.
func (id ModuleID) Name() string {
	var name [moduleNameLen]byte
	for i := range name {
		name[i] = moduleAlphabet[id>>(58-6*i)&63]
	}
	return string(name[:])
}

// Version is that of the encoding. Only the module knows what it means.
func (id ModuleID) Version() int { return int(id % (1 << moduleVersionBits)) }

// ItemTag says what a ModuleItem is.
type ItemTag uint64

// The tags have the numbers that files give them.
const (
	SignedItem   ItemTag = 1
	UnsignedItem ItemTag = 2
	FloatItem    ItemTag = 3
	DoubleItem   ItemTag = 4
	StringItem   ItemTag = 5
)

// ModuleItem is what a module has saved with one call.
type ModuleItem struct {
	Tag  ItemTag
	Bits uint64 // of a number
	Text []byte // of a string
}

func (d *Decoder) openModule() {
	d.ModuleID = ModuleID(d.in.length())
	d.Module = d.ModuleID.Name()
	d.Declared = 0
	if d.Format == formatModuleOpaque {
		d.in.invalid(fmt.Sprintf("only its module can find the end of this %s value", d.Module))
	}
}

// NextItem is Next for a caller who understands a module's value. It reads a
// string whole, whatever Clip is. After it has returned false, check Err.
func (d *Decoder) NextItem() (ModuleItem, bool) {
	if d.size >= 0 {
		return ModuleItem{}, false
	}
	item, ok := d.openItem()
	if item.Tag == StringItem {
		item.Text, _ = d.read(&d.memberBuf, 0)
	}
	if !ok || d.in.err != nil {
		d.finish()
		return ModuleItem{}, false
	}
	return item, true
}

// openItem reads an item, but for the text of a string. It reports false at the end.
func (d *Decoder) openItem() (ModuleItem, bool) {
	item := ModuleItem{Tag: ItemTag(d.in.length())}
	switch item.Tag {
	case moduleEnd:
		return item, false
	case SignedItem, UnsignedItem:
		item.Bits = d.in.length()
	case FloatItem:
		item.Bits = uint64(binary.LittleEndian.Uint32(d.in.fixed(4)))
	case DoubleItem:
		item.Bits = d.in.uint64()
	case StringItem:
	default:
		return item, d.in.invalid("unknown item in a module's data")
	}
	return item, true
}

func (d *Decoder) skipModule() bool {
	for {
		item, ok := d.openItem()
		if !ok {
			return false
		}
		if item.Tag == StringItem {
			d.skipText()
		}
	}
}

// ModuleItem writes an item of a module's value.
func (e *Encoder) ModuleItem(item ModuleItem) {
	e.length(uint64(item.Tag))
	switch item.Tag {
	case SignedItem, UnsignedItem:
		e.length(item.Bits)
	case FloatItem:
		e.buf = binary.LittleEndian.AppendUint32(e.buf, uint32(item.Bits))
	case DoubleItem:
		e.buf = binary.LittleEndian.AppendUint64(e.buf, item.Bits)
	case StringItem:
		e.Member(item.Text)
	}
	e.flushIfFull()
}

// EndModule follows the last item.
func (e *Encoder) EndModule() { e.length(moduleEnd) }
