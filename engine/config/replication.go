package config

import (
	"flag"
	"net"
	"strconv"
	"strings"
	"time"
)

// Replication is the settings of a primary and of a replica.
type Replication struct {
	// Primary is the server that this one follows, or zero.
	Primary        Address
	User, Password string
	ServeStale     bool
	Priority       int
	Announced      bool
	Multipath      bool
	// Announce is what the primary should list in place of this server's own host or port.
	Announce Address

	Timeout, PingPeriod time.Duration
	BacklogSize         int64
	BacklogTTL          time.Duration
	MinReplicas         int
	ShutdownTimeout     time.Duration
	MaxLag              time.Duration
}

// Address is a host and a TCP port.
type Address struct {
	Host string
	Port int
}

// String is the address as package net takes it.
func (a Address) String() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.Port)) }

// IsReplica reports whether there is a primary to follow.
func (c *Config) IsReplica() bool { return c.Replication.Primary != Address{} }

// WithPrimary returns a copy that follows another primary, or none for the zero Address.
func (c *Config) WithPrimary(primary Address) *Config {
	changed := *c
	changed.Replication.Primary = primary
	return &changed
}

func (c *Config) replication() table {
	r := &c.Replication
	return table{
		{"replicaof", "slaveof", "", primary(&r.Primary), fixed | several, "Host and port of the primary to follow. `REPLICAOF` changes it."},
		{"masteruser", "primaryuser", "", text(&r.User), secret, "The user that a replica logs in as; empty for the default one."},
		{"masterauth", "primaryauth", "", text(&r.Password), secret, "Its password."},
		{"replica-serve-stale-data", "slave-serve-stale-data", "yes", yesNo(&r.ServeStale), 0, "Whether a replica serves data while its link is down."},
		{"replica-priority", "slave-priority", "100", integer(&r.Priority, 0, maxInt32), 0, "Sentinel promotes the replica with the lowest, and never one with 0."},
		{"replica-announced", "", "yes", yesNo(&r.Announced), 0, "Whether Sentinel tells clients of this replica."},
		{"replica-announce-ip", "slave-announce-ip", "", text(&r.Announce.Host), 0, "The host that the primary lists for it; empty for the one it connects from."},
		{"replica-announce-port", "slave-announce-port", "0", integer(&r.Announce.Port, 0, maxPort), 0, "The port likewise; 0 for the one it listens on."},
		{"repl-mptcp", "", "no", yesNo(&r.Multipath), 0, "Whether a replica connects with Multipath TCP, where the kernel has it."},
		{"repl-timeout", "", "60", seconds(&r.Timeout, 1), 0, "Seconds of silence after which either end drops the link."},
		{"repl-ping-replica-period", "repl-ping-slave-period", "10", seconds(&r.PingPeriod, 1), 0, "Seconds between a primary's pings."},
		{"repl-backlog-size", "", "16mb", memory(&r.BacklogSize, 1), 0, "The latest writes that are kept in memory, for replicas that reconnect."},
		{"repl-backlog-ttl", "", "3600", seconds(&r.BacklogTTL, 0), 0, "Seconds without a replica before a primary frees them; 0 for never."},
		{"min-replicas-to-write", "min-slaves-to-write", "0", integer(&r.MinReplicas, 0, maxInt32), 0, "Replicas that a primary needs to accept writes."},
		{"min-replicas-max-lag", "min-slaves-max-lag", "10", seconds(&r.MaxLag, 0), 0, "Seconds since its last acknowledgement for which a replica counts; 0 turns the rule off."},
		{"shutdown-timeout", "", "10", seconds(&r.ShutdownTimeout, 0), 0, "Seconds for which a stopping primary waits for its replicas to have every write."},
	}
}

// seconds is a time that is given as a bare number.
func seconds(to *time.Duration, least int64) flag.Value {
	parse := func(text string) (time.Duration, error) {
		var n int64
		err := integer(&n, least, maxInt32).Set(text)
		return time.Duration(n) * time.Second, err
	}
	return bound[time.Duration]{to, parse, formatSeconds}
}

const noPrimary = "no one"

func primary(to *Address) flag.Value {
	parse := func(text string) (a Address, _ error) {
		words := strings.Fields(text)
		switch {
		case len(words) == 0 || strings.EqualFold(strings.Join(words, " "), noPrimary):
			return a, nil
		case len(words) != 2:
			return a, errArgCount
		case integer(&a.Port, 0, maxPort).Set(words[1]) != nil:
			return a, reason("Invalid master port")
		}
		a.Host = words[0]
		return a, nil
	}
	format := func(a Address) string {
		if a.Host == "" {
			return ""
		}
		return a.Host + " " + strconv.Itoa(a.Port)
	}
	return bound[Address]{to, parse, format}
}
