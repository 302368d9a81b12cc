package rdb

// A stream is a count of nodes, the nodes, and its state. A node is a base id
// and a listpack:
//
//	live | deleted | n | n field names | 0 | entries...
//
// An entry holds its id as differences from the base:
//
//	flags | ms | seq | values, for the node's field names | listpack entries so far
//	flags | ms | seq | n | n names and values             | listpack entries so far
const (
	entryDeleted    = 1
	entrySameFields = 2
)

type streamReader struct {
	base          StreamID
	live, deleted int64 // entries to come in the node
	names         [][]byte
	nameDigits    []byte

	started         bool
	miscounted      bool
	last            StreamID // live or deleted
	first, lastLive StreamID
	state           *StreamState
}

// Stream is the state of a stream whose entries were read to their end. The caller may keep it.
func (d *Decoder) Stream() *StreamState { return d.stream.state }

// NodeID is the same for the entries of one node of a stream, and differs from node to node.
func (d *Decoder) NodeID() StreamID { return d.stream.base }

func (d *Decoder) openStream() {
	d.openNodes()
	d.stream = streamReader{names: d.stream.names, nameDigits: d.stream.nameDigits}
}

func (d *Decoder) nextEntry() bool {
	s := &d.stream
	for d.in.err == nil {
		switch {
		case s.live > 0 || s.deleted > 0:
			if d.readEntry() {
				return true
			}
		case d.entry():
			d.in.invalid("stream node with more entries than it declares")
		case d.more():
			d.readStreamNode()
		default:
			s.state = d.readStreamState()
			return false
		}
	}
	return false
}

func (d *Decoder) readStreamNode() {
	s := &d.stream
	raw, _ := d.read(&d.nodeBuf, 0)
	if len(raw) != rawIDSize {
		d.in.invalid("stream node without an id")
		return
	}
	s.base = parseRawID(raw)
	if s.started && s.base.Compare(s.last) <= 0 {
		d.in.invalid("stream nodes out of order")
	}
	d.readNode()
	s.live, s.deleted = d.dueNumber(), d.dueNumber()
	s.names = s.names[:0]
	s.nameDigits = s.nameDigits[:0]
	fields := d.dueNumber()
	for n := fields; n > 0 && d.dueEntry(); n-- {
		s.names = append(s.names, d.node.bytes(&s.nameDigits))
	}
	if d.dueNumber() != 0 || s.live < 0 || s.deleted < 0 || fields < 0 {
		d.in.invalid("damaged head of a stream node")
	}
}

// readEntry reports whether the entry that it has read is live.
func (d *Decoder) readEntry() bool {
	s := &d.stream
	start := d.node.seen
	flags := d.dueNumber()
	d.ID = StreamID{s.base.Ms + uint64(d.dueNumber()), s.base.Seq + uint64(d.dueNumber())}
	d.readEntryFields(flags&entrySameFields != 0)
	if size := d.node.seen - start; d.dueNumber() != int64(size) || len(d.Fields) == 0 {
		return d.in.invalid("damaged stream entry")
	}
	if d.ID.Compare(s.base) < 0 || s.started && d.ID.Compare(s.last) <= 0 {
		return d.in.invalid("stream entries out of order")
	}
	s.started = true
	s.last = d.ID
	live := flags&entryDeleted == 0
	left := &s.deleted
	if live {
		left = &s.live
	}
	*left--
	if *left < 0 {
		return d.in.invalid("stream node with wrong counts")
	}
	if live {
		s.lastLive = d.ID
		if d.count == 0 {
			s.first = d.ID
		}
	}
	return live
}

func (d *Decoder) readEntryFields(sameAsNode bool) {
	d.Fields = d.Fields[:0]
	d.valueBuf = d.valueBuf[:0]
	if sameAsNode {
		for i := 0; i < len(d.stream.names) && d.dueEntry(); i++ {
			d.Fields = append(d.Fields, d.stream.names[i], d.node.bytes(&d.valueBuf))
		}
		return
	}
	for n := d.dueNumber(); n > 0 && d.dueEntry(); n-- {
		if name := d.node.bytes(&d.valueBuf); d.dueEntry() {
			d.Fields = append(d.Fields, name, d.node.bytes(&d.valueBuf))
		}
	}
}
