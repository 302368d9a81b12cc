package rdb

import (
	"bytes"
	"strconv"
)

// The kinds of a quicklist's node.
const (
	nodePlain  = 1
	nodePacked = 2
)

// readNode reads a packed string. It stays valid, since nothing is read until its entries are done.
func (d *Decoder) readNode() {
	b, _ := d.read(&d.nodeBuf, 0)
	d.node.open(layouts[d.Format].packing, b)
}

// entry moves to the node's next entry, if it has one.
func (d *Decoder) entry() bool {
	if d.node.next() {
		return true
	}
	return d.node.damaged && d.in.invalid("damaged "+d.node.packing.String())
}

// dueEntry moves to an entry that must be there.
func (d *Decoder) dueEntry() bool {
	return d.entry() || d.in.invalid(d.node.packing.String()+" ends within an element")
}

// dueNumber reads an entry that must be a number.
func (d *Decoder) dueNumber() int64 {
	if !d.dueEntry() {
		return 0
	}
	if !d.node.isNumber {
		d.in.invalid("text in place of a number")
		return 0
	}
	return d.node.number
}

func (d *Decoder) entryBytes(scratch *[]byte) ([]byte, int64) {
	if !d.node.isNumber {
		return d.node.text, int64(len(d.node.text))
	}
	*scratch = strconv.AppendInt((*scratch)[:0], d.node.number, 10)
	return *scratch, int64(len(*scratch))
}

func (d *Decoder) openPacked() {
	d.readNode()
	d.Declared = uint64(max(d.node.declared, 0))
	if t := d.Type(); t == Hash || t == ZSet {
		d.Declared /= 2
	}
}

func (d *Decoder) nextPackedMember() bool {
	if !d.entry() {
		return false
	}
	d.Member, d.MemberLen = d.entryBytes(&d.memberBuf)
	return true
}

func (d *Decoder) nextPackedField() bool {
	if !d.nextPackedMember() || !d.dueEntry() {
		return false
	}
	d.Value, d.ValueLen = d.entryBytes(&d.valueBuf)
	return true
}

func (d *Decoder) nextPackedScored() bool {
	previous := d.Member
	previousScore := d.Score
	d.memberBuf, d.valueBuf = d.valueBuf, d.memberBuf // previous may be in memberBuf
	if !d.nextPackedMember() || !d.dueEntry() {
		return false
	}
	d.Score = float64(d.node.number)
	if !d.node.isNumber {
		d.Score = parseScore(d.node.text)
	}
	if d.count > 0 && (d.Score < previousScore || d.Score == previousScore && bytes.Compare(d.Member, previous) <= 0) {
		return d.in.invalid("sorted set out of order")
	}
	return d.checkScore()
}

func (d *Decoder) openPackedDeadlines() {
	if d.Format == formatHashListpackEx {
		d.in.millis() // The earliest deadline, which the entries repeat.
	}
	d.readNode()
	d.Declared = uint64(max(d.node.declared, 0)) / 3
}

func (d *Decoder) nextPackedDeadlineField() bool {
	if !d.nextPackedField() {
		return false
	}
	d.Deadline = d.dueNumber()
	return d.checkDeadline()
}

func (d *Decoder) openNodes() {
	d.openCounted()
	d.node = node{}
}

func (d *Decoder) nextInNodes() bool {
	d.StartsNode = false
	for !d.nextPackedMember() {
		d.StartsNode = d.more()
		if !d.StartsNode {
			return false
		}
		kind := uint64(nodePacked)
		if d.Format == formatListListpacks {
			kind = d.in.length()
		}
		switch kind {
		case nodePacked:
			d.readNode()
		case nodePlain:
			d.Member, d.MemberLen = d.read(&d.memberBuf, d.Clip)
			return true
		default:
			return d.in.invalid("unknown kind of list node")
		}
	}
	return true
}
