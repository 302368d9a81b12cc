package rdb

// Valkey's path hash:
//
//	count | (path, count, (field, value)...)...
func (d *Decoder) skipPathHash() bool {
	for d.more() {
		d.skipText()
		for range d.in.count {
			d.skipText()
			d.skipText()
		}
	}
	return false
}
