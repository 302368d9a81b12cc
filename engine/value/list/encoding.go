package list

import (
	"math"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

// Redis judges a list by the bytes that it takes as a listpack. Here that
// figure is called weight, to tell it from the size of our own bytes.
const (
	emptyWeight = 7
	// guessedOverhead is what Redis adds to a text's length to see if it fits in a node.
	guessedOverhead = 8
	// safeWeight bounds the nodes when list-max-listpack-size counts elements.
	safeWeight = 8 << 10
)

// limit is what one node may hold.
type limit struct{ weight, count int32 }

// unlimited is the limit of a listpack, which is one node however it grows.
var unlimited = limit{math.MaxInt32, math.MaxInt32}

func limitOf(limits *value.Limits) limit {
	if size := limits.ListSize; size >= 0 {
		return limit{safeWeight, int32(min(max(size, 1), math.MaxInt32))}
	}
	return limit{4 << 10 << min(^limits.ListSize, 4), math.MaxInt32}
}

func (l limit) allows(weight, count int) bool {
	return emptyWeight+weight <= int(l.weight) && count <= int(l.count)
}

// isLarge reports whether Redis keeps a text of this length in a node of its own.
func (l limit) isLarge(length int) bool { return length > int(l.weight) }

// measure returns the size and the weight of text as an element.
func measure(text []byte) (size, weight int) {
	if len(text) > 0 && text[0] <= '9' {
		if n, ok := number.ParseInt(text); ok {
			var scratch pack.Buffer
			return len(scratch.Int(n)), pack.IntWeight(n)
		}
	}
	return textSize(len(text)), pack.TextWeight(len(text))
}

// textSize is the size that pack gives to a text that is no integer.
func textSize(length int) int {
	switch {
	case length < 1<<7:
		return 1 + length
	case length < 1<<12:
		return 2 + length
	}
	return 5 + length
}

func weighRun(run []byte) (weight int) {
	for len(run) > 0 {
		var e pack.Element
		e, run = pack.Next(run)
		weight += e.Weight()
	}
	return weight
}

// Prepare gives the list the kind and the form in which it takes the texts.
// Every method that adds one calls it.
func (l *List) Prepare(limits *value.Limits, texts ...[]byte) {
	if l.Kind == value.ListQuicklist {
		return
	}
	if l.Kind == value.Missing {
		l.Kind = value.ListListpack
		l.Packed = append(l.Packed[:0], 0, 0)
	}
	added := 0
	count := l.Len() + len(texts)
	bound := limitOf(limits)
	for _, text := range texts {
		added += len(text)
	}
	if l.Object == nil {
		// No element weighs more than twice its size, which usually spares weighing them.
		if bound.allows(2*len(l.Packed)+added, count) && len(l.Packed)+added+len(texts) <= maxPacked {
			return
		}
		l.unpack()
	}
	if c := l.chain(); !bound.allows(c.firstWeight()+added, count) {
		l.Kind = value.ListQuicklist
		c.limit = bound
	}
}

func (l *List) unpack() {
	c := &chain{limit: unlimited}
	if run := l.Packed[headerSize:]; len(run) > 0 {
		c.adopt(run, l.Len(), weighRun(run))
	}
	l.Object = c
	l.Packed = l.Packed[:0]
}

// settle follows a removal: the list may be gone, or fit a smaller kind or form.
func (l *List) settle(limits *value.Limits) {
	count := l.Len()
	if count == 0 {
		(*value.Value)(l).Clear()
	}
	if l.Object == nil || len(l.chain().nodes) > 1 {
		return
	}
	c := l.chain()
	only := &c.nodes[0]
	if l.Kind == value.ListQuicklist && isHalfEmpty(only, c.limit, limitOf(limits)) {
		l.Kind = value.ListListpack
		c.limit = unlimited
	}
	if l.Kind == value.ListListpack && count <= maxScanned/2 && only.weight <= maxPacked/2 {
		l.Object, l.Packed = nil, only.appendRun(append(l.Packed[:0], 0, 0), 0, count)
		l.recount(count)
	} else {
		c.shrink()
	}
}

// isHalfEmpty reports whether Redis calls a quicklist of one node a listpack
// again. It waits for half the limit, so as not to change back and forth.
func isHalfEmpty(only *node, own, current limit) bool {
	if only.count == 1 && only.weight > pack.TextWeight(int(own.weight)) {
		return false
	}
	if current.count != unlimited.count {
		return only.count <= current.count/2
	}
	return emptyWeight+only.weight <= int(current.weight/2)
}
