package sorting

import (
	"bytes"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/hash"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/str"
)

// pattern names a string, as in "prefix*suffix", or a hash's field, as in
// "prefix*suffix->field". The star stands for an element, and "#" is the element itself.
type pattern struct {
	isElement, hasStar bool
	prefix, suffix     []byte
	field              pack.Element // nil for a string
}

func parsePattern(arg []byte) pattern {
	// Redis looks for the special characters only up to a NUL.
	visible := resp.CutAtNUL(arg, len(arg))
	star := bytes.IndexByte(visible, '*')
	if star < 0 {
		return pattern{isElement: string(visible) == "#"}
	}
	p := pattern{hasStar: true, prefix: arg[:star], suffix: arg[star+1:]}
	if suffix, field, _ := bytes.Cut(visible[star+1:], []byte("->")); len(field) > 0 {
		p.suffix, p.field = suffix, pack.Append(nil, p.suffix[len(suffix)+len("->"):])
	}
	return p
}

// reader follows patterns.
type reader struct {
	call *engine.Call
	name []byte
	room pack.Buffer
}

// read returns the text that p names for an element. It lasts until the next read.
func (r *reader) read(p *pattern, element []byte) (text []byte, found bool) {
	if p.isElement {
		return element, true
	}
	if !p.hasStar {
		return nil, false
	}
	r.name = append(append(append(r.name[:0], p.prefix...), element...), p.suffix...)
	k := r.call.CountSource(r.call.Use(r.name))
	defer r.call.Done(k)
	switch {
	case p.field == nil && k.Type() == value.String:
		return str.Of(&k.Value).Bytes(r.room[:0]), true
	case p.field != nil && k.Type() == value.Hash:
		h := hash.Of(&k.Value)
		if e := h.Get(p.field); e != nil && !keyspace.IsPast(h.Deadline(p.field), r.call.HidesBefore()) {
			return e.Text(&r.room), true
		}
	}
	return nil, false
}
