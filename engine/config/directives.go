package config

import (
	"flag"
	"slices"
	"strings"
)

// directive is one setting, bound to the Config that it reads and changes.
type directive struct {
	name    string
	aliases string // space-separated
	initial string
	value   flag.Value
	traits  traits
	help    string
}

type traits uint16

const (
	fixed     traits = 1 << iota // read at start only
	protected                    // fixed, since a client could otherwise choose where files go
	restated                     // changes only at a restart, but CONFIG SET may repeat its value
	ofGroup                      // restated on a member of a group, and free on a lone server, where it has no effect
	several                      // takes more than one word
	secret                       // kept out of logs
	hidden                       // CONFIG GET shows it by its exact name only
	ignored                      // has no meaning here
	telling                      // means more when it is given than when it has the same value by default
)

func (d *directive) names() []string { return append([]string{d.name}, strings.Fields(d.aliases)...) }

// table is every directive of one Config.
type table []directive

func (c *Config) table() table { return append(c.meaningful(), c.meaningless()...) }

// find looks a directive up by its name or an alias, in any letter case.
func (t table) find(name string) *directive {
	name = strings.ToLower(name)
	for i := range t {
		if d := &t[i]; d.name == name || d.aliases != "" && slices.Contains(d.names(), name) {
			return d
		}
	}
	return nil
}

// section is the directives of one heading in the docs.
type section struct {
	title      string
	directives table
}

func (c *Config) sections() []section {
	return []section{
		{"Network", c.network()}, {"TLS", c.encryption()}, {"Storage", c.storage()}, {"Replication", c.replication()}, {"Groups", c.cluster()},
		{"Memory", c.memory()}, {"Encodings", c.encodings()}, {"Security", c.security()}, {"Clients and scripts", c.clients()},
		{"Monitoring", c.monitoring()}, {"Process", c.process()},
	}
}

func (c *Config) meaningful() (all table) {
	for _, s := range c.sections() {
		all = append(all, s.directives...)
	}
	return all
}

func (c *Config) network() table {
	return table{
		{"bind", "", "127.0.0.1 -::1", words(&c.Bind), several, "Addresses to listen on. `*` and `::*` mean all; one that starts with `-` may be missing. A kernel without IPv6 leaves those addresses out."},
		{"port", "", "6379", integer(&c.Port, 0, maxPort), 0, "TCP port; 0 for none."},
		{"unixsocket", "", "", c.path(&c.UnixSocket), fixed, "Path of a Unix socket to listen on."},
		{"unixsocketperm", "", "0", permissions(&c.UnixSocketPerm), fixed, "Its mode, in octal; 0 leaves it to the umask."},
		{"unixsocketgroup", "", "", text(&c.UnixSocketGroup), restated, "Its group, by name or number."},
		{"bind-source-addr", "", "", text(&c.SourceAddress), 0, "The address from which a replica, a group's member and MIGRATE connect."},
		{"socket-mark-id", "", "0", integer(&c.SocketMark, 0, 1<<32-1), fixed, "A mark on the packets to clients, for Linux's firewall. It needs `CAP_NET_ADMIN`."},
		{"mptcp", "", "no", yesNo(&c.Multipath), restated, "Whether clients may use Multipath TCP, where the kernel has it."},
		{"tcp-backlog", "", "511", integer(&c.TCPBacklog, 0, maxInt32), fixed, "Connections that may wait to be accepted, up to the kernel's `somaxconn`."},
		{"tcp-keepalive", "", "300", integer(&c.TCPKeepAlive, 0, maxInt32), 0, "Seconds of silence before the kernel probes a client; 0 for never."},
		{"io-threads", "", "0", integer(&c.IOThreads, 0, 256), fixed, "Event loops that serve sockets; 0 chooses by the number of cores."},
	}
}

func (c *Config) memory() table {
	return table{
		{"maxmemory", "", "0", memory(&c.MaxMemory, 0), 0, "Memory limit; 0 for none."},
		{"maxmemory-clients", "", "0", share(&c.MaxClientMemory), 0, "Memory for all clients together, as a size or a percentage of `maxmemory`; 0 for no limit."},
		{"maxmemory-policy", "", "noeviction", oneOf(&c.MaxMemoryPolicy, evictions), 0, "What goes at the limit: `noeviction`, `volatile-ttl`, or `allkeys-` or `volatile-` with `lru`, `lfu`, `lrm` or `random`."},
		{"maxmemory-samples", "", "5", integer(&c.MaxMemorySamples, 1, 64), 0, "Half the number of keys that are compared for each eviction. Where under one key in 16 has a deadline, a volatile policy compares just this many."},
		{"lfu-log-factor", "", "10", integer(&c.LFULogFactor, 0, maxInt32), 0, "How slowly a key's frequency counter rises."},
		{"lfu-decay-time", "", "1", integer(&c.LFUDecayTime, 0, maxInt32), 0, "Idle minutes that lower the counter by one; 0 for never."},
	}
}

func (c *Config) encodings() table {
	l := &c.Limits
	return table{
		{"hash-max-listpack-entries", "hash-max-ziplist-entries", "512", integer(&l.HashEntries, 0, maxInt64), 0, "Most fields in a `listpack` hash."},
		{"hash-max-listpack-value", "hash-max-ziplist-value", "64", memory(&l.HashValue, 0), 0, "Its longest field or value."},
		{"list-max-listpack-size", "list-max-ziplist-size", "-2", integer(&l.ListSize, -maxInt32-1, maxInt32), 0, "Most elements in a `listpack` list, or -1 to -5 for 4 to 64 KiB."},
		{"set-max-intset-entries", "", "512", integer(&l.SetIntEntries, 0, maxInt64), 0, "Most members in an `intset`."},
		{"set-max-listpack-entries", "", "128", integer(&l.SetEntries, 0, maxInt64), 0, "Most members in a `listpack` set."},
		{"set-max-listpack-value", "", "64", integer(&l.SetValue, 0, maxInt64), 0, "Its longest member."},
		{"zset-max-listpack-entries", "zset-max-ziplist-entries", "128", integer(&l.ZSetEntries, 0, maxInt64), 0, "Most members in a `listpack` sorted set."},
		{"zset-max-listpack-value", "zset-max-ziplist-value", "64", memory(&l.ZSetValue, 0), 0, "Its longest member."},
		{"stream-node-max-entries", "", "100", integer(&l.StreamEntries, 0, maxInt64), 0, "Most entries in one node of a stream."},
		{"stream-node-max-bytes", "", "4096", memory(&l.StreamBytes, 0), 0, "Largest such node."},
		{"stream-idmp-duration", "", "100", integer(&c.StreamIdmpSeconds, 1, 86400), 0, "Seconds for which a new stream remembers an idempotent message."},
		{"stream-idmp-maxsize", "", "100", integer(&c.StreamIdmpSize, 1, 10000), 0, "Most messages that it remembers of one producer."},
		{"hll-sparse-max-bytes", "", "3000", memory(&c.HLLSparseMaxBytes, 0), 0, "Largest sparse HyperLogLog."},
	}
}

var accesses = []option[Access]{{"no", Nobody}, {"yes", Everyone}, {"local", LocalOnly}}

func (c *Config) security() table {
	channels := []option[bool]{{"allchannels", true}, {"resetchannels", false}}
	return table{
		{"protected-mode", "", "yes", yesNo(&c.ProtectedMode), 0, "Refuse other machines while the default user has no password."},
		{"requirepass", "", "", text(&c.RequirePass), secret, "The default user's password."},
		{"aclfile", "", "", c.path(&c.ACLFile), fixed, "A file of users, in place of `user` lines."},
		{"acllog-max-len", "", "128", integer(&c.ACLLogMaxLen, 0, maxInt64), 0, "Entries kept by ACL LOG."},
		{"acl-pubsub-default", "", "resetchannels", oneOf(&c.ACLAllChannels, channels), 0, "A new user's channels: `resetchannels` (none) or `allchannels`."},
		{"enable-debug-command", "", "no", oneOf(&c.EnableDebugCommand, accesses), fixed, "Who may run DEBUG: `no`, `yes` or `local`."},
	}
}

func (c *Config) clients() table {
	const outputDefaults = "normal 0 0 0 replica 256mb 64mb 60 pubsub 32mb 8mb 60"
	return table{
		{"maxclients", "", "10000", integer(&c.MaxClients, 1, 1<<32-1), 0, "Most connections."},
		{"timeout", "", "0", integer(&c.Timeout, 0, maxInt32), 0, "Idle seconds before a client is closed; 0 for never."},
		{"proto-max-bulk-len", "", "512mb", memory(&c.MaxBulkLen, 1<<20), 0, "Longest argument or string."},
		{"client-query-buffer-limit", "", "1gb", memory(&c.QueryBufferLimit, 1<<20), 0, "Most input held for one client."},
		{"client-output-buffer-limit", "", outputDefaults, (*outputLimits)(&c.OutputLimits), several, "By class: the output that closes a client at once, and the output that does so after some seconds."},
		{"notify-keyspace-events", "", "", &c.KeyspaceEvents, 0, "Classes of keyspace notification, in Redis's letters, such as `KEA`."},
		{"tracking-table-max-keys", "", "1000000", integer(&c.TrackingTableMaxKeys, 0, maxInt64), 0, "Most keys remembered for CLIENT TRACKING; 0 for no limit."},
		{"busy-reply-threshold", "lua-time-limit", "5000", integer(&c.BusyReplyThreshold, 0, maxInt64), 0, "Milliseconds that a script runs before others get BUSY; 0 for never."},
		{"disk-stall-threshold", "", "5000", integer(&c.DiskStallThreshold, 0, maxInt32), 0, "Milliseconds that a write waits for the disk before PING answers MISCONF and /ready fails; 0 for never."},
		{"script-max-memory", "", "1gb", memory(&c.ScriptMaxMemory, 1<<20), 0, "Memory that a running script may take."},
	}
}

func (c *Config) monitoring() table {
	return table{
		{"slowlog-log-slower-than", "commandlog-execution-slower-than", "10000", integer(&c.SlowlogSlowerThan, -1, maxInt64), 0, "Microseconds from which a command enters the slow log; -1 for never."},
		{"slowlog-max-len", "commandlog-slow-execution-max-len", "128", integer(&c.SlowlogMaxLen, 0, maxInt64), 0, "Entries kept by the slow log."},
		{"slowlog-entry-max-argc", "", "32", integer(&c.SlowlogMaxArgs, 2, maxInt32), 0, "Arguments kept in an entry."},
		{"slowlog-entry-max-string-len", "", "128", integer(&c.SlowlogMaxArgLen, 1, maxInt64), 0, "Bytes kept of each."},
		{"commandlog-request-larger-than", "", "1048576", integer(&c.LargeRequestBytes, -1, maxInt64), 0, "Bytes from which a request enters COMMANDLOG; -1 for never."},
		{"commandlog-large-request-max-len", "", "128", integer(&c.LargeRequestsMaxLen, 0, maxInt64), 0, "Large requests kept."},
		{"commandlog-reply-larger-than", "", "1048576", integer(&c.LargeReplyBytes, -1, maxInt64), 0, "Bytes from which a reply enters COMMANDLOG; -1 for never."},
		{"commandlog-large-reply-max-len", "", "128", integer(&c.LargeRepliesMaxLen, 0, maxInt64), 0, "Large replies kept."},
		{"latency-monitor-threshold", "", "0", integer(&c.LatencyMonitorThreshold, 0, maxInt64), 0, "Milliseconds from which LATENCY records an event; 0 for never."},
		{"latency-tracking", "", "yes", yesNo(&c.LatencyTracking), 0, "Keep a latency histogram for each command."},
		{"latency-tracking-info-percentiles", "", "50 99 99.9", percentiles(&c.LatencyPercentiles), several, "Percentiles shown by INFO latencystats."},
		{"http-port", "", "0", integer(&c.HTTPPort, 0, maxPort), restated, "Port for Prometheus metrics, readiness and pprof; 0 for none."},
		{"http-bind", "", "127.0.0.1", text(&c.HTTPBind), restated, "Its address. It asks for no password, so it does not follow `bind`."},
	}
}
