package rdb

import "strconv"

// From version 15, hashes that have the same fields may share a template of their names.
//
//	opTemplate                id | count | name...
//	packed, by reference      listpack of the id and the values
//	plain, by reference       id | value...
//	packed, on its own        names | listpack of some id and the values
//	plain, on its own         names | value...
//
// Files use references, and payloads cannot. The names of a hash on its own are
// namesPacked and a listpack, or namesPlain, a count and the names.
const (
	namesPacked = 0
	namesPlain  = 1
)

// template is the names of a hash's fields, end to end.
type template struct {
	text []byte
	ends []int
}

func (t *template) add(name []byte) {
	t.text = append(t.text, name...)
	t.ends = append(t.ends, len(t.text))
}

func (t *template) name(i uint64) []byte {
	start := 0
	if i > 0 {
		start = t.ends[i-1]
	}
	return t.text[start:t.ends[i]:t.ends[i]]
}

func (d *Decoder) readPlainNames(t *template) {
	for range d.in.count {
		name, _ := d.read(&d.memberBuf, 0)
		t.add(name)
	}
}

func (r *Reader) readTemplate() {
	d := &r.Value
	r.Kind = templateRecord
	id := d.in.length()
	t := new(template)
	d.readPlainNames(t)
	r.Text = t.text
	switch {
	case len(t.ends) == 0:
		d.in.invalid("hash template without fields")
	case d.templates[id] != nil:
		d.in.invalid("duplicate hash template")
	case d.in.err == nil && !r.probing:
		d.templates[id] = t
	}
}

// ShareTemplates lets d open values that were read by the Value of a Reader, and may refer to its file's templates.
func (d *Decoder) ShareTemplates(with *Decoder) { d.templates = with.templates }

func (d *Decoder) useTemplate(t *template) {
	d.template = t
	d.left = uint64(len(t.ends))
	d.Declared = d.left
}

func (d *Decoder) referTo(id uint64) {
	t := d.templates[id]
	if t == nil {
		d.in.invalid("unknown hash template " + strconv.FormatUint(id, 10))
		t = new(template)
	}
	d.useTemplate(t)
}

func (d *Decoder) openTemplateRef() { d.referTo(d.in.length()) }

func (d *Decoder) openPackedTemplateRef() {
	d.readNode()
	d.referTo(uint64(d.dueNumber()))
}

func (d *Decoder) openTemplate() {
	t := &d.ownTemplate
	t.text = t.text[:0]
	t.ends = t.ends[:0]
	switch d.in.length() {
	case namesPacked:
		d.readNode()
		for d.nextPackedMember() {
			t.add(d.Member)
		}
	case namesPlain:
		d.readPlainNames(t)
	default:
		d.in.invalid("unknown form of a hash's field names")
	}
	d.useTemplate(t)
}

func (d *Decoder) openPackedTemplate() {
	d.openTemplate()
	d.readNode()
	d.dueNumber()
}

func (d *Decoder) nextName() bool {
	if !d.more() {
		return false
	}
	d.Member = d.template.name(d.count)
	d.MemberLen = int64(len(d.Member))
	return true
}

func (d *Decoder) nextTemplateField() bool {
	if !d.nextName() {
		return false
	}
	d.Value, d.ValueLen = d.read(&d.valueBuf, d.Clip)
	return true
}

func (d *Decoder) nextPackedTemplateField() bool {
	if !d.nextName() {
		return d.entry() && d.in.invalid("more values than a hash's template has fields")
	}
	if !d.dueEntry() {
		return false
	}
	d.Value, d.ValueLen = d.entryBytes(&d.valueBuf)
	return true
}
