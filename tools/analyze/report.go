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
	// Ranked counts what each list was chosen from.
	Ranked Ranked `json:"ranked"`

	// Patterns are the biggest leaves of Tree.
	Patterns []*Pattern `json:"patterns"`
	Tree     *Pattern   `json:"tree"`
	Findings []Finding  `json:"findings"`
}

// Ranked is the length that each of a report's lists would have without a limit.
type Ranked struct {
	Biggest  int64 `json:"biggest"`
	Longest  int64 `json:"longest"`
	Hottest  int64 `json:"hottest"`
	Idlest   int64 `json:"idlest"`
	Patterns int64 `json:"patterns"`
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
	KeyName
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

// ExampleKey is the key of which Example is the name. Only a leaf has one.
func (p *Pattern) ExampleKey() KeyName { return p.leaf.example }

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
	AllCases    int64  `json:"all_cases"`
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
	// Key is set if the case is one key. Any other may have Examples.
	Key      *KeyName  `json:"key,omitempty"`
	Examples []KeyName `json:"examples,omitempty"`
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
	r.Ranked.Patterns = int64(len(leaves))
	r.Findings = a.findings(r.Tree, leaves)
	return r
}
