package analyze

import (
	"bytes"
	"fmt"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/analyze/footprint"
)

// The sizes above which a key is a finding.
const (
	bigString     = 10_000
	hugeString    = 100_000
	bigCollection = 5000
	hugeKey       = 1_000_000
	longName      = 256
	// justPast is how many times a threshold a collection may be and count as near it.
	justPast = 2
)

// check is a finding that each key either is part of or is not.
type check struct {
	Finding
	// stake is the key's bytes at stake, or 0 if it is not concerned.
	stake func(*key) int64
	note  func(*key) string
	worst top
}

func (c *check) add(k *key) {
	if stake := c.stake(k); stake > 0 {
		c.Keys = c.Keys + 1
		c.Bytes = c.Bytes + stake
		c.worst.add(k, stake)
	}
}

func (c *check) finding() Finding {
	f := c.Finding
	f.AllCases = f.Keys
	for _, s := range c.worst.sorted() {
		name := s.key.name(longestName)
		note := fmt.Sprintf("db%d, %s", s.key.DB, c.note(&s.key))
		f.Cases = append(f.Cases, Case{Name: name.Name, Keys: 1, Bytes: s.score, Note: note, Key: &name})
	}
	return f
}

// isUnusual is true of every key that a check is about, and spares the others the checks.
func isUnusual(k *key) bool {
	return k.Elements > bigCollection || k.Redis > hugeKey || k.nameLen > longName || k.isJava() || k.isTable()
}

func (k *key) isJava() bool  { return k.Java || bytes.HasPrefix(k.Name, footprint.JavaMagic) }
func (k *key) isTable() bool { return k.encoding == "hashtable" || k.encoding == "skiplist" }

func takenIf(concerned func(*key) bool) func(*key) int64 {
	return func(k *key) int64 {
		if concerned(k) {
			return k.Redis
		}
		return 0
	}
}

func savedIf(concerned func(*key) bool) func(*key) int64 {
	return func(k *key) int64 {
		if k.isTable() && concerned(k) {
			return k.Saving
		}
		return 0
	}
}

func describe(k *key) string {
	if k.of == rdb.String {
		return "string of " + Counted(k.Elements, "byte")
	}
	return k.typeName + " of " + Count(k.Elements)
}

func newChecks(limits *value.Limits, limit int) []check {
	checks := append(sizeChecks(), encodingChecks(limits)...)
	for i := range checks {
		checks[i].worst.limit = limit
	}
	return checks
}

func sizeChecks() []check {
	return []check{{
		Finding: Finding{Kind: "huge-key", Title: "Keys over 1 MB", Stake: Taken,
			Remedy: "Split each over several keys. Redis serves nobody else while it reads, moves or frees one; delete it with UNLINK."},
		stake: takenIf(func(k *key) bool { return k.Redis > hugeKey }), note: describe,
	}, {
		Finding: Finding{Kind: "huge-string", Title: "Strings over 100 kB", Stake: Taken,
			Remedy: "Keep such objects in a file or object store, and cache a reference or the parts that are read."},
		stake: takenIf(func(k *key) bool { return k.of == rdb.String && k.Elements > hugeString }), note: describe,
	}, {
		Finding: Finding{Kind: "big-string", Title: "Strings of 10 to 100 kB", Stake: Taken,
			Remedy: "Compress them in the client, or make each a hash whose fields can be read alone."},
		stake: takenIf(func(k *key) bool { return k.of == rdb.String && k.Elements > bigString && k.Elements <= hugeString }), note: describe,
	}, {
		Finding: Finding{Kind: "big-collection", Title: "Collections over 5,000 elements", Stake: Taken,
			Remedy: "Trim them or spread them over several keys, and read them by range or with HSCAN, SSCAN or ZSCAN, never whole."},
		stake: takenIf(func(k *key) bool { return k.isCollection() && k.Elements > bigCollection }), note: describe,
	}, {
		Finding: Finding{Kind: "long-name", Title: "Names over 256 bytes", Stake: Saved,
			Remedy: "Keep a readable prefix and replace the rest by a hash of it: 64 bytes are enough."},
		stake: func(k *key) int64 {
			if k.nameLen <= longName {
				return 0
			}
			return int64(k.nameLen - longestPart)
		},
		note: func(k *key) string { return "name of " + Count(int64(k.nameLen)) + " bytes" },
	}}
}

func encodingChecks(limits *value.Limits) []check {
	isNear := func(k *key) bool {
		t := footprint.ThresholdsOf(limits, k.of, k.Integers)
		return k.Table && k.Elements <= justPast*t.Entries && k.Longest <= justPast*t.Length
	}
	return []check{{
		Finding: Finding{Kind: "past-threshold", Title: "Collections just past a compact encoding", Stake: Saved,
			Remedy: "Raise the directive named, or keep the collections below it. They become compact when they are next loaded."},
		stake: savedIf(isNear),
		note: func(k *key) string {
			t := footprint.ThresholdsOf(limits, k.of, k.Integers)
			note := describe(k)
			if k.Elements > t.Entries {
				note += fmt.Sprintf("; %s is %d", t.EntriesName, t.Entries)
			}
			if k.Longest > t.Length {
				note += fmt.Sprintf("; an element has %d bytes, and %s is %d", k.Longest, t.LengthName, t.Length)
			}
			return note
		},
	}, {
		Finding: Finding{Kind: "stuck-table", Title: "Small collections stuck as hash tables", Stake: Saved,
			Remedy: "They once were larger, or held other elements, and Redis never converts back. Restart it, or DUMP and RESTORE each key."},
		stake: savedIf(func(k *key) bool { return !k.Table }), note: describe,
	}, {
		Finding: Finding{Kind: "integer-set", Title: "Sets of integers held as hash tables", Stake: Saved,
			Remedy: "Raise set-max-intset-entries to a few thousand and split larger sets by range, or use a bitmap if the numbers are dense."},
		stake: savedIf(func(k *key) bool { return k.Integers && k.Table && !isNear(k) }), note: describe,
	}, {
		Finding: Finding{Kind: "java", Title: "Java-serialized names and values", Stake: Taken,
			Remedy: "Use a string serializer for names, and JSON or Protocol Buffers for values: they are smaller, readable, and safe to load."},
		stake: takenIf((*key).isJava),
		note: func(k *key) string {
			if k.Java {
				return describe(k)
			}
			return "only the name"
		},
	}}
}
