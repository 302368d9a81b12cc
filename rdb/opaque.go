package rdb

import "fmt"

// A module's value is its 64-bit id and then tagged items, up to moduleEnd.
const (
	moduleEnd = iota
	moduleSigned
	moduleUnsigned
	moduleFloat
	moduleDouble
	moduleString
)

// moduleName gives the nine characters above the ten bits of version in an id.
func moduleName(id uint64) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	var name [9]byte
	for i := range name {
		name[i] = alphabet[id>>(58-6*i)&63]
	}
	return string(name[:])
}

func (d *Decoder) openModule() {
	d.Module = moduleName(d.in.length())
	d.Declared = 0
	if d.Format == formatModuleOpaque {
		d.in.invalid(fmt.Sprintf("only its module can find the end of this %s value", d.Module))
	}
}

func (d *Decoder) skipModule() bool {
	for {
		switch d.in.length() {
		case moduleEnd:
			return false
		case moduleSigned, moduleUnsigned:
			d.in.length()
		case moduleFloat:
			d.in.fixed(4)
		case moduleDouble:
			d.in.fixed(8)
		case moduleString:
			d.skipText()
		default:
			return d.in.invalid("unknown item in a module's data")
		}
	}
}

// An array:
//
//	count | 0, or 1 and the insert position | (index, tag, item)...
const (
	arrayString = iota
	arrayInteger
	arrayDouble
	arrayShortString
)

func (d *Decoder) skipArray() bool {
	if d.in.length() != 0 {
		d.in.length()
	}
	for d.more() {
		d.in.length()
		switch d.in.length() {
		case arrayString, arrayShortString:
			d.skipText()
		case arrayInteger, arrayDouble:
			d.in.fixed(8)
		default:
			d.in.invalid("unknown item in an array")
		}
	}
	return false
}
