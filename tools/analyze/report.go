package analyze

import (
	"github.com/cairn/cairn/tools/jsonl"
	"github.com/cairn/cairn/tools/source"
)

// Report is the result of an analysis. Lists that say "biggest" go by RedisBytes.
type Report struct {
	Sources []source.Info `json:"sources"`
	Totals
	Databases []Group `json:"databases"`
	Types     []Group `json:"types"`
	Encodings []Group `json:"encodings"`

	// Histograms: keys by RedisBytes, collections by elements, keys by the time left, keys by the time unused.
	Sizes   []Group `json:"sizes"`
	Lengths []Group `json:"lengths"`
	Expiry  []Group `json:"expiry"`
	Idle    []Group `json:"idle,omitempty"`

	Biggest []Key `json:"biggest"`
	Longest []Key `json:"longest"`
	Hottest []Key `json:"hottest,omitempty"`
	Idlest  []Key `json:"idlest,omitempty"`

	// Patterns are the biggest leaves of Tree.
	Patterns []*Pattern `json:"patterns"`
	Tree     *Pattern   `json:"tree"`
	Findings []Finding  `json:"findings"`
}

// Totals adds up keys. Serialized bytes are those of the values in the source, and the other two are estimates of memory.
type Totals struct {
	Keys            int64 `json:"keys"`
	Deadlines       int64 `json:"deadlines"`
	SerializedBytes int64 `json:"serialized_bytes"`
	CairnBytes      int64 `json:"cairn_bytes"`
	RedisBytes      int64 `json:"redis_bytes"`
}

func (t *Totals) add(k *key) {
	t.Keys++
	if k.Deadline != 0 {
		t.Deadlines++
	}
	t.SerializedBytes += k.Serialized
	t.CairnBytes += k.Cairn
	t.RedisBytes += k.Redis
}

func (t *Totals) merge(other *Totals) {
	t.Keys += other.Keys
	t.Deadlines += other.Deadlines
	t.SerializedBytes += other.SerializedBytes
	t.CairnBytes += other.CairnBytes
	t.RedisBytes += other.RedisBytes
}

// Group is a row of a table or a bar of a histogram.
type Group struct {
	Name string `json:"name"`
	Totals
}

// Key is one key of a list.
type Key struct {
	DB   int        `json:"db"`
	Name jsonl.Text `json:"key"`
	// NameBytes is the length of the whole name, of which Name may be the start.
	NameBytes       int    `json:"key_bytes"`
	Type            string `json:"type"`
	Encoding        string `json:"encoding"`
	Elements        int64  `json:"elements"`
	Deadline        int64  `json:"deadline,omitempty"`
	IdleSeconds     uint64 `json:"idle,omitempty"`
	Frequency       uint8  `json:"frequency,omitempty"`
	SerializedBytes int64  `json:"serialized_bytes"`
	CairnBytes      int64  `json:"cairn_bytes"`
	RedisBytes      int64  `json:"redis_bytes"`
}

// Pattern is the keys whose names are alike once their ids are replaced by *.
type Pattern struct {
	// Pattern is whole in a leaf, and else what its children's patterns start with.
	Pattern jsonl.Text `json:"pattern"`
	Totals
	// Approximate says that some of its keys may have been counted under a * beside it.
	Approximate bool       `json:"approximate,omitempty"`
	Types       []string   `json:"types,omitempty"`
	Example     jsonl.Text `json:"example,omitempty"`
	Children    []*Pattern `json:"children,omitempty"`

	leaf *leaf
}

// Finding is one kind of trouble. Its bytes are estimates for Redis.
type Finding struct {
	Kind        string `json:"kind"`
	Title       string `json:"title"`
	Keys        int64  `json:"keys"`
	Bytes       int64  `json:"bytes"`
	Stake       string `json:"stake"` // what Bytes are: Taken or Saved
	Approximate bool   `json:"approximate,omitempty"`
	Remedy      string `json:"remedy"`
	Cases       []Case `json:"cases"` // the worst ones
}

// What a finding's bytes are.
const (
	Taken = "held"
	Saved = "to save"
)

// Case is a key, a pattern or a moment that a finding is about.
type Case struct {
	Name  jsonl.Text `json:"name"`
	Keys  int64      `json:"keys"`
	Bytes int64      `json:"bytes"`
	Note  string     `json:"note,omitempty"`
}

// Report ends the analysis.
func (a *Analysis) Report() *Report {
	r := &Report{Sources: a.sources, Tree: a.patterns.finish()}
	r.Totals = r.Tree.Totals
	a.counts.report(r)
	a.leaders.report(r)
	leaves := r.Tree.leaves(nil)
	sortBiggestFirst(leaves)
	r.Patterns = append([]*Pattern{}, leaves[:min(len(leaves), a.options.Top)]...)
	r.Findings = a.findings(r.Tree, leaves)
	return r
}
