package config

import (
	"flag"
	"time"

	"github.com/cairn/cairn/aof"
)

// MaxDatabases bounds the databases directive.
const MaxDatabases = 1 << 16

// The names that Cairn and Redis use when they are told none.
const (
	DefaultDir        = "./cairn-data"
	DefaultDBFilename = "dump.rdb"
)

// Storage is the settings of the data directory.
type Storage struct {
	Dir        string
	Databases  int
	AppendOnly bool
	// appendFsync counts only if it was given: see Fsync.
	appendFsync aof.Policy

	Save              []SavePoint
	StopOnFailedSave  bool
	RewritePercentage int64
	RewriteMinSize    int64
	HistoryRetention  time.Duration
	HistoryMaxSize    int64
	ScrubInterval     time.Duration

	// Redis's names for its files. An empty DBFilename means that no RDB file is kept.
	DBFilename, AppendDirname, AppendFilename string
	// How much of the end of Redis's AOF a takeover may leave out.
	LoadTruncatedAOF  bool
	MaxCorruptAOFTail int64
}

func (c *Config) storage() table {
	return table{
		{"dir", "", DefaultDir, directory(&c.Dir), protected | telling, "The data directory. If it is not given and does not exist, Redis's files in the working directory are taken over in place."},
		{"databases", "", "16", integer(&c.Databases, 1, MaxDatabases), fixed, "Number of databases."},
		{"appendonly", "", "yes", yesNo(&c.AppendOnly), telling, "`no` makes `everysec` the default of `appendfsync`. With `save \"\"` and a new directory, it means memory only."},
		{"appendfsync", "", "always", c.fsyncPolicy(), telling, "When the log is synced: `always` (before the reply), `everysec` or `no`."},
		{"save", "", "3600 1 300 100 60 10000", savePoints(&c.Save), several, "Pairs of seconds and changes; a save starts when both of a pair have passed."},
		{"stop-writes-on-bgsave-error", "", "no", yesNo(&c.StopOnFailedSave), 0, "Whether writes are refused while there are save points and the last save has failed."},
		{"auto-aof-rewrite-percentage", "", "100", integer(&c.RewritePercentage, 0, maxInt32), 0, "Growth of the log, relative to the cost of a snapshot, that starts one; 0 for never."},
		{"auto-aof-rewrite-min-size", "", "64mb", memory(&c.RewriteMinSize, 0), 0, "Growth of the log below which it starts none."},
		{"history-retention", "", "24h", duration(&c.HistoryRetention), 0, "How far back a restore can reach; 0 keeps no history. Deleted data leaves the disk within twice this."},
		{"history-max-size", "", "4gb", memory(&c.HistoryMaxSize, 0), 0, "Disk space that history may take, besides the states before flushes and full syncs; 0 keeps neither."},
		{"snapshot-scrub-interval", "", "1h", duration(&c.ScrubInterval), 0, "Time between checks of the snapshot for rot; 0 for never."},
		{"dbfilename", "", DefaultDBFilename, optionalFileName(&c.DBFilename), protected | telling, "The RDB file in `dir`. Saves write it if this is given or the directory was taken over from Redis; `\"\"` for never."},
		{"appenddirname", "", "appendonlydir", fileName(&c.AppendDirname), fixed, "The folder of Redis's AOF in `dir`, for a takeover."},
		{"appendfilename", "", "appendonly.aof", fileName(&c.AppendFilename), fixed, "The stem of the file names in it."},
		{"aof-load-truncated", "", "yes", yesNo(&c.LoadTruncatedAOF), 0, "Whether a takeover accepts an AOF that ends within a command."},
		{"aof-load-corrupt-tail-max-size", "", "0", integer(&c.MaxCorruptAOFTail, 0, maxInt64), 0, "Bytes at the end of an AOF that a takeover may leave out, from the first that are no command."},
	}
}

// fsyncPolicy prints as the policy in force, given or not.
func (c *Config) fsyncPolicy() flag.Value {
	choice := oneOf(&c.appendFsync, []option[aof.Policy]{{"everysec", aof.EverySec}, {"always", aof.Always}, {"no", aof.No}})
	inForce := func(aof.Policy) string { return c.Fsync().String() }
	return bound[aof.Policy]{&c.appendFsync, choice.parse, inForce}
}

// Fsync is the policy in force. The log never stops, so `appendonly no` only changes the default.
// A member of a group always syncs: one that had lost its page cache would still count as in sync.
func (c *Config) Fsync() aof.Policy {
	if c.InGroup() {
		return aof.Always
	}
	if !c.AppendOnly && !c.given["appendfsync"] {
		return aof.EverySec
	}
	return c.appendFsync
}

// MemoryOnly reports whether the settings are those by which Redis is told to write no file.
func (c *Config) MemoryOnly() bool { return !c.AppendOnly && len(c.Save) == 0 }

// NamesDir reports whether Dir is somebody's choice, and not the default.
func (c *Config) NamesDir() bool { return c.given["dir"] || c.Dir != DefaultDir }

// NamesDBFile reports whether the configuration asks for an RDB file by name.
func (c *Config) NamesDBFile() bool { return c.given["dbfilename"] && c.DBFilename != "" }

// NamesAppendOnly reports whether the configuration says if Redis kept an AOF. The two servers' defaults differ.
func (c *Config) NamesAppendOnly() bool { return c.given["appendonly"] }

func optionalFileName(to *string) flag.Value {
	parse := func(name string) (parsed string, err error) {
		if name != "" {
			err = fileName(&parsed).Set(name)
		}
		return parsed, err
	}
	return bound[string]{to, parse, verbatim}
}
