package analyze

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/cairn/cairn/rdb"
)

// leaf is the keys of one pattern.
type leaf struct {
	Totals
	types   uint16 // a bit for each rdb.Type
	example KeyName
	// Of the keys without a deadline: their bytes, some names, and the tiny strings.
	persistentBytes  int64
	persistent       []KeyName
	tiny, tinySaving int64
}

const exampleNames = 3

func (l *leaf) add(k *key) {
	if l.Keys == 0 {
		l.example = k.name(longestExample)
	}
	l.Totals.add(k)
	l.types |= 1 << k.of
	if k.Deadline != 0 {
		return
	}
	l.persistentBytes += k.Redis
	if len(l.persistent) < exampleNames {
		l.persistent = append(l.persistent, k.name(longestExample))
	}
	if k.of == rdb.String && k.Elements <= tinyString && k.nameLen <= tinyString {
		l.tiny = l.tiny + 1
		l.tinySaving = l.tinySaving + k.Saving
	}
}

func (l *leaf) merge(other *leaf) {
	l.Totals.merge(&other.Totals)
	l.types |= other.types
	l.persistentBytes += other.persistentBytes
	l.persistent = append(l.persistent, other.persistent[:min(len(other.persistent), exampleNames-len(l.persistent))]...)
	l.tiny = l.tiny + other.tiny
	l.tinySaving = l.tinySaving + other.tinySaving
}

func (t *tree) finish() *Pattern { return t.pattern(&t.root, "", false) }

func (t *tree) pattern(n *node, path string, approximate bool) *Pattern {
	p := &Pattern{Pattern: []byte(path), Approximate: approximate || n.approximate, leaf: n.leaf}
	if l := n.leaf; l != nil {
		p.Totals, p.Example = l.Totals, l.example.Name
		for _, of := range rdb.Types {
			if l.types&(1<<of) != 0 {
				p.Types = append(p.Types, of.String())
			}
		}
	}
	if len(n.children) > fewChildren {
		t.foldOrdinary(n, fewKeys)
	}
	for label, child := range n.children {
		c := t.pattern(child, path+label, p.Approximate)
		p.merge(&c.Totals)
		p.Children = append(p.Children, c)
	}
	sortBiggestFirst(p.Children)
	return p
}

func sortBiggestFirst(patterns []*Pattern) {
	slices.SortFunc(patterns, func(a, b *Pattern) int {
		return cmp.Or(cmp.Compare(b.RedisBytes, a.RedisBytes), bytes.Compare(a.Pattern, b.Pattern))
	})
}

func (p *Pattern) leaves(found []*Pattern) []*Pattern {
	if p.leaf != nil {
		return append(found, p)
	}
	for _, child := range p.Children {
		found = child.leaves(found)
	}
	return found
}
