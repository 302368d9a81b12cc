// Package config holds the server's settings, under Redis's directive names.
// One table of directives serves files, the command line, CONFIG and the docs.
package config

import (
	"io/fs"

	"github.com/cairn/cairn/engine/value"
)

// Config is one set of settings. It is immutable once shared: With makes a
// changed copy. Each field is described by its row in the table of directives.
type Config struct {
	// File is the absolute path of the configuration file, or empty.
	File string

	Bind            []string // "*" and "::*" are the wildcards; a leading "-" makes an address optional
	Port            int
	UnixSocket      string
	UnixSocketPerm  fs.FileMode
	UnixSocketGroup string
	SourceAddress   string // of outgoing connections
	SocketMark      int64
	Multipath       bool
	HTTPBind        string
	HTTPPort        int
	TCPBacklog      int
	TCPKeepAlive    int // seconds
	Timeout         int // seconds
	IOThreads       int // 0 leaves it to the server
	TLS             TLS

	MaxClients       int
	MaxClientMemory  Share
	MaxBulkLen       int64
	QueryBufferLimit int64
	OutputLimits     [3]OutputLimit // by Normal, Replica and PubSub

	Storage
	Replication Replication
	Cluster     Cluster

	Limits            value.Limits
	StreamIdmpSeconds int64
	StreamIdmpSize    int64
	HLLSparseMaxBytes int64
	MaxMemory         int64
	MaxMemoryPolicy   Eviction
	MaxMemorySamples  int
	LFULogFactor      int
	LFUDecayTime      int // minutes

	ProtectedMode       bool
	RequirePass         string
	OverriddenPasswords []string // the values of requirepass that a later one replaced at the start
	ACLFile             string
	ACLLogMaxLen        int64
	ACLAllChannels      bool       // whether a new user starts with every channel
	Users               [][]string // each `user` line: the name, then the rules
	IncludedUsers       [][]string // those of included files, even if a later line replaced them
	Renames             []Rename
	EnableDebugCommand  Access

	KeyspaceEvents       Events
	TrackingTableMaxKeys int64
	BusyReplyThreshold   int64 // milliseconds
	DiskStallThreshold   int64 // milliseconds
	ScriptMaxMemory      int64

	SlowlogSlowerThan       int64 // microseconds; negative turns the slow log off
	SlowlogMaxLen           int64
	SlowlogMaxArgs          int
	SlowlogMaxArgLen        int64
	LargeRequestBytes       int64 // negative turns the log off
	LargeRequestsMaxLen     int64
	LargeReplyBytes         int64 // likewise
	LargeRepliesMaxLen      int64
	LatencyMonitorThreshold int64 // milliseconds
	LatencyTracking         bool
	LatencyPercentiles      []float64

	Process

	// defaults is Start.Defaults, on top of which the file will be read again.
	defaults string
	// presets are the defaults of Parse, which serve likewise.
	presets []string
	// adoptedPort is the port of a listener that the program has opened itself, or zero.
	adoptedPort int
	// base is what relative paths start from: dir if it was given, as in
	// Redis, which moves there. Empty means the working directory.
	base string
	// remembered holds the values given to directives that have no meaning here.
	remembered map[string]string
	// given holds the telling directives that were set, to whatever value.
	given map[string]bool
}

// SavePoint asks for a snapshot once both its time and its changes have passed.
type SavePoint struct{ Seconds, Changes int64 }

// OutputLimit bounds the bytes waiting for one client. Zero is no limit.
type OutputLimit struct{ Hard, Soft, SoftSeconds int64 }

// The classes of client that have an OutputLimit.
const (
	Normal = iota
	Replica
	PubSub
)

// Rename is one rename-command line. An empty To removes the command.
type Rename struct{ From, To string }

// Access says who may run a dangerous command.
type Access uint8

// The values of enable-debug-command.
const (
	Nobody Access = iota
	Everyone
	LocalOnly
)

// Allows reports whether a client passes, given whether it is on this machine.
func (a Access) Allows(local bool) bool { return a == Everyone || a == LocalOnly && local }

// Default returns the settings of a server that was told nothing.
func Default() *Config {
	c := new(Config)
	for _, d := range c.meaningful() {
		if err := d.value.Set(d.initial); err != nil {
			panic("config: default of " + d.name + ": " + err.Error())
		}
	}
	return c
}
