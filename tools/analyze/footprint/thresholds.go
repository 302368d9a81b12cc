package footprint

import (
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/rdb"
)

// Thresholds are the most elements and the longest one in a compact encoding, with their directives.
type Thresholds struct {
	Entries, Length         int64
	EntriesName, LengthName string
}

// ThresholdsOf gives those of a hash, a sorted set, or a set that may have only integers.
func ThresholdsOf(l *value.Limits, of rdb.Type, integers bool) Thresholds {
	switch {
	case of == rdb.Hash:
		return Thresholds{l.HashEntries, l.HashValue, "hash-max-listpack-entries", "hash-max-listpack-value"}
	case of == rdb.ZSet:
		return Thresholds{l.ZSetEntries, l.ZSetValue, "zset-max-listpack-entries", "zset-max-listpack-value"}
	case integers:
		return Thresholds{l.SetIntEntries, l.SetValue, "set-max-intset-entries", "set-max-listpack-value"}
	}
	return Thresholds{l.SetEntries, l.SetValue, "set-max-listpack-entries", "set-max-listpack-value"}
}
