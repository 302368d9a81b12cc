// Package replication tests Cairn as a primary, as a replica, under Redis's
// Sentinel and as a shard, with real servers of every kind on loopback.
package replication
