package rdb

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
