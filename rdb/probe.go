package rdb

import "bytes"

// Evidence that records are real, and not bytes inside a value that happen to read as records.
// A key gives 1, its name as much again for each byte of text up to nameEvidence, and a sound
// packed node more. So one plain key never convinces, and a dozen with binary names do.
const (
	convincing     = 12
	nameEvidence   = 6
	packedEvidence = 4
	// Unless a file has shown that its names vary, only convincingOdd unusual ones in a row count, or severalOdd that end it.
	convincingOdd = 48
	severalOdd    = 3
	// maxOddElements bounds what is read of a collection with an unusual name. Zeros would pass for any number of elements.
	maxOddElements = 64
)

// The deadlines that are believed right after a gap, in Unix milliseconds: from 2009 to 2286.
const (
	earliestLikely = 1_230_000_000_000
	latestLikely   = 10_000_000_000_000
)

const (
	// bytesPerEffort is the length of name that takes about as long to copy as an element does to read.
	bytesPerEffort = 64
	// effortPerByte is what a search earns as it goes.
	effortPerByte = 16
)

// prober looks for the place at which a damaged file goes on.
type prober struct {
	*Survey
	looks
	reader, main *Reader
	// weakEnd is where the first record of the latest try ends, or a later one whose name says little.
	weakEnd int64
	// effort is how many more elements may be read. It keeps a file that is built to mislead from taking quadratic time.
	effort int64
}

func newProber(s *Survey, main *Reader) prober {
	r := s.newReader()
	r.probing = true
	r.Value.ShareTemplates(&main.Value)
	return prober{Survey: s, looks: newLooks(), reader: r, main: main, effort: effortPerByte*int64(len(s.data)) + 1<<20}
}

// search returns the first offset before to that convinces, or else to. Only what lies before limit counts.
//
// A false record may reach far, and happen to end where a real one starts. So it yields to a convincing run inside it.
func (p *prober) search(from, to, limit int64) int64 {
	found := to
	for at := from; at < to; at++ {
		p.effort += effortPerByte
		switch {
		case p.effort <= 0:
		case HasHeader(p.data[at:]) && found == to:
			at += p.innerFileSize(at)
		case p.mayStart(p.data[at:]) && p.convinces(at, limit):
			found = at
			limit = min(limit, p.weakEnd)
			to = min(to, limit)
		}
	}
	return found
}

// innerFileSize measures a whole RDB file that a value holds, whose keys are not this file's. It is 0 for anything else.
func (p *prober) innerFileSize(at int64) int64 {
	const bufferEffort = 1 << 12
	p.effort -= bufferEffort
	r, err := NewReader(bytes.NewReader(p.data[at:]))
	if err != nil {
		return 0
	}
	for r.Next() {
		continue
	}
	if r.Err() != nil {
		p.effort -= r.Offset()
		return 0
	}
	return r.Offset() - 1
}

// mayStart spares most offsets a try. It also rules out opcodes that would say something unlikely of a real key after them.
func (p *prober) mayStart(b []byte) bool {
	if len(b) < 3 {
		return b[0] == opEnd
	}
	switch b[0] {
	case opSelect:
		const usualDatabases = 16
		return int(b[1]) > p.main.Key.DB && b[1] < usualDatabases || b[2] == opResize
	case opDeadline:
		return p.Version < 3
	case opEnd, opDeadlineMs, opAux, opResize, opSlotInfo, opFunction, opTemplate:
		return true
	}
	f, known := p.Version.format(b[0])
	return known && p.Version.Has(f.Since()) && b[1] != 0
}

// convinces reports whether the records from an offset on give enough evidence before limit.
func (p *prober) convinces(at, limit int64) bool {
	r := p.reader
	r.seek(p.data[:limit], at)
	p.weakEnd = at
	odd := 0 // keys with unusual names
	startsOdd := false
	isStrict := p.texts >= wellKnown || len(p.starts) == 0
	for evidence := 0; evidence < convincing || isStrict && odd > 0 && odd < convincingOdd; {
		if !r.Next() {
			return r.Err() == nil && p.endsAt(r.Offset()) && (!startsOdd || odd >= severalOdd) && p.hasWholeEnd(evidence)
		}
		isKey := r.Kind == KeyRecord
		isOdd := isKey && !p.isUsual(r.Key.Name)
		if isStrict && isKey && !isOdd && odd > 0 {
			return false
		}
		if isOdd && r.Value.Type() != String && r.Value.Declared > maxOddElements && (isStrict || evidence == 0) {
			return false
		}
		gain := p.evidence(evidence == 0)
		if gain == 0 {
			return false
		}
		if isOdd {
			odd++
			startsOdd = startsOdd || evidence == 0
		}
		if evidence == 0 || isKey && len(r.Key.Name) < len(beginning{}) {
			p.weakEnd = r.Offset()
		}
		evidence += gain
	}
	// A false record may end where a real one starts, and so borrow the evidence of those after it.
	return !startsOdd || odd >= severalOdd
}

// reaches reports whether several records lead from one offset up to another, or past it.
func (p *prober) reaches(from, to int64) bool {
	const several = 3
	r := p.reader
	records := 0
	for r.seek(p.data, from); r.Offset() < to; records++ {
		if !r.Next() || p.evidence(false) == 0 || r.Kind == KeyRecord && !p.isUsual(r.Key.Name) {
			return false
		}
	}
	return records >= several
}

// hasWholeEnd keeps a byte near the end of a file that was cut short from passing for its end mark.
func (p *prober) hasWholeEnd(evidence int) bool {
	return evidence > 0 || p.Version < 5 || int64(len(p.data))-p.reader.Offset() >= ChecksumSize
}

// evidence reads the rest of the current record. It is 0 for one that cannot be real.
func (p *prober) evidence(first bool) int {
	r := p.reader
	p.effort -= 1 + int64(len(r.Key.Name))/bytesPerEffort
	switch r.Kind {
	case KeyRecord:
		return p.keyEvidence(first)
	case AuxRecord:
		return textEvidence([]byte(r.Name))
	case templateRecord:
		return textEvidence(r.Text)
	case FunctionRecord:
		if bytes.HasPrefix(r.Text, []byte("#!")) && bytes.Contains(r.Text[:min(len(r.Text), 256)], []byte("name=")) {
			return convincing
		}
		return 0
	}
	return 1
}

func (p *prober) keyEvidence(first bool) int {
	r := p.reader
	d := &r.Value
	unlikely := r.Key.Deadline != 0 && (r.Key.Deadline < earliestLikely || r.Key.Deadline > latestLikely)
	if len(r.Key.Name) == 0 || !p.Version.Has(d.Format.Since()) || first && unlikely {
		return 0
	}
	err := d.Skip()
	p.effort -= int64(d.count)
	if err != nil || d.IsEmpty() {
		return 0
	}
	evidence := 1 + textEvidence(r.Key.Name)
	if layouts[d.Format].packing != 0 {
		evidence += packedEvidence
	}
	return evidence
}

func textEvidence(name []byte) int {
	if !isText(name) {
		return 0
	}
	return min(len(name), nameEvidence)
}
