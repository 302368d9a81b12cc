package analyze

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	// A pattern needs this many keys before its deadlines say anything.
	manyKeys = 100
	// Keys without a deadline have lost it if they are at most one in this many of their pattern.
	fewLost = 10
	// A swarm is this many strings whose names and values would fit a compact hash.
	swarm      = 1000
	tinyString = 64
)

func (f *Finding) add(c Case) {
	f.Keys = f.Keys + c.Keys
	f.Bytes = f.Bytes + c.Bytes
	f.Cases = append(f.Cases, c)
	f.AllCases++
}

func (f *Finding) addPattern(p *Pattern, keys, bytes int64, note string, examples ...KeyName) {
	f.Approximate = f.Approximate || p.Approximate
	f.add(Case{Name: p.Pattern, Keys: keys, Bytes: bytes, Note: note, Examples: examples})
}

// findings puts those with the most bytes at stake first.
func (a *Analysis) findings(root *Pattern, leaves []*Pattern) []Finding {
	all := append(patternFindings(leaves), spellings(root), a.seconds.finding())
	for i := range a.checks {
		all = append(all, a.checks[i].finding())
	}
	all = slices.DeleteFunc(all, func(f Finding) bool { return f.Keys == 0 })
	for i := range all {
		cases := all[i].Cases
		slices.SortFunc(cases, func(a, b Case) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), bytes.Compare(a.Name, b.Name)) })
		all[i].Cases = cases[:min(len(cases), a.options.Top)]
	}
	slices.SortStableFunc(all, func(a, b Finding) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return all
}

func patternFindings(leaves []*Pattern) []Finding {
	never := Finding{Kind: "no-deadline", Title: "Patterns with no deadline", Stake: Taken,
		Remedy: "If these are cached data, give them a time to live: a volatile eviction policy never removes them."}
	lost := Finding{Kind: "lost-deadline", Title: "Keys that lack the deadline of their pattern", Stake: Taken,
		Remedy: "Look for a SET without EX or KEEPTTL, or an EXPIRE sent apart from its write. EXPIRE with NX repairs the keys."}
	tiny := Finding{Kind: "tiny-strings", Title: "Swarms of tiny strings", Stake: Saved,
		Remedy: "Make them fields of hashes of about a hundred each, chosen by a part of the id, which Redis packs into one allocation."}
	for _, p := range leaves {
		l := p.leaf
		switch persistent := l.Keys - l.Deadlines; {
		case l.Keys < manyKeys || persistent == 0:
		case l.Deadlines == 0:
			never.addPattern(p, persistent, l.persistentBytes, "", l.example)
		case persistent*fewLost <= l.Keys:
			lost.addPattern(p, persistent, l.persistentBytes, "of "+Count(l.Keys), l.persistent...)
		}
		if l.tiny >= swarm {
			tiny.addPattern(p, l.tiny, l.tinySaving, "", l.persistent[0])
		}
	}
	return []Finding{never, lost, tiny}
}

func spellings(root *Pattern) Finding {
	f := Finding{Kind: "spellings", Title: "One namespace spelt several ways", Stake: Taken,
		Remedy: "Build names in one place in the code. Readers of one spelling miss what was written under another."}
	f.addSpellings(root)
	return f
}

// addSpellings adds the namespaces that differ from a bigger sibling only in case, punctuation or a plural.
func (f *Finding) addSpellings(parent *Pattern) {
	usual := map[string][]byte{}
	for _, p := range parent.Children {
		f.addSpellings(p)
		spelling, _, hasID := bytes.Cut(p.Pattern[len(parent.Pattern):], []byte{wildcard})
		word := strings.TrimSuffix(strings.Map(lowerWordRune, string(spelling)), "s")
		switch first := usual[word]; {
		case word == "" || p.leaf != nil && !hasID:
		case first == nil:
			usual[word] = spelling
		case !bytes.Equal(first, spelling):
			f.addPattern(p, p.Keys, p.RedisBytes, fmt.Sprintf("beside %q", slices.Concat([]byte(parent.Pattern), first)))
		}
	}
}

func lowerWordRune(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return unicode.ToLower(r)
	}
	return -1
}
