package rdb

import "strconv"

const (
	longestInteger  = len("-9223372036854775808")
	longestEmbedded = 41 // bytes of key and value together
)

// Encoding is the name of the in-memory encoding that servers save in this
// format. Strings and lists have one format for several encodings, so for them
// it goes by the defaults of Redis 8.8. Call it before the first Next.
func (d *Decoder) Encoding(keyLen int) string {
	switch {
	case d.Format == formatListListpacks && d.Declared == 1:
		return "listpack"
	case d.Format != formatString || d.Declared > longestEmbedded:
	case d.textIsInteger():
		return "int"
	case keyLen+int(d.Declared) <= longestEmbedded:
		return "embstr"
	}
	return d.Format.Encoding()
}

func (d *Decoder) textIsInteger() bool {
	n := int(d.text.left)
	if d.text.first >= stringInt8 {
		return d.text.first != stringLZF
	}
	if n == 0 || n > longestInteger || !d.in.need(n) {
		return false
	}
	text := d.in.buf[d.in.pos:][:n]
	for i, c := range text {
		if (c < '0' || c > '9') && (c != '-' || i > 0) {
			return false
		}
	}
	number, err := strconv.ParseInt(string(text), 10, 64)
	return err == nil && string(strconv.AppendInt(make([]byte, 0, longestInteger), number, 10)) == string(text)
}
