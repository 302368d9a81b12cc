package admin

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/pubsub"
)

func statsFields(c *engine.ServerCall, f *fields) {
	e := c.Engine()
	s := &e.Stats
	_, trackedKeys, trackedItems, prefixes := e.Tracking.Totals()
	f.int("total_connections_received", s.Connections)
	f.int("total_commands_processed", s.Processed)
	f.int("instantaneous_ops_per_sec", int64(s.OpsRate.PerSecond()))
	f.int("total_net_input_bytes", s.BytesIn)
	f.int("total_net_output_bytes", s.BytesOut)
	f.decimal("instantaneous_input_kbps", s.InRate.PerSecond()/1024)
	f.decimal("instantaneous_output_kbps", s.OutRate.PerSecond()/1024)
	f.int("rejected_connections", s.RejectedConnections)
	f.int("sync_full", s.FullSyncs)
	f.int("sync_partial_ok", s.PartialSyncs)
	f.int("sync_partial_err", s.RefusedPartialSyncs)
	f.int("expired_subkeys", s.ExpiredFields)
	f.int("expired_keys", s.ExpiredKeys)
	f.int("expire_cycle_cpu_milliseconds", s.ExpiryTime.Milliseconds())
	f.int("engine_lock_held_microseconds", s.LockTime.Microseconds())
	f.int("evicted_keys", s.EvictedKeys)
	f.int("evicted_clients", s.EvictedClients)
	f.int("keyspace_hits", s.Hits)
	f.int("keyspace_misses", s.Misses)
	f.count("pubsub_channels", len(e.PubSub.Subscribers(pubsub.Channels)))
	f.count("pubsub_patterns", e.PubSub.PatternCount())
	f.count("pubsubshard_channels", len(e.PubSub.Subscribers(pubsub.ShardChannels)))
	f.int("latest_fork_usec", 0)
	f.int("total_forks", 0)
	f.count("tracking_total_keys", trackedKeys)
	f.count("tracking_total_items", trackedItems)
	f.count("tracking_total_prefixes", prefixes)
	f.int("total_error_replies", s.ErrorReplies)
	f.int("client_query_buffer_limit_disconnections", s.InputOverruns)
	f.int("client_output_buffer_limit_disconnections", s.OutputOverruns)
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func commandFields(c *engine.ServerCall, f *fields) {
	for _, cmd := range c.Engine().Commands().All() {
		if s := &c.Engine().Stats.Commands[cmd.ID()]; s.Calls+s.Rejected+s.Failed > 0 {
			f.text("cmdstat_"+cmd.FullName(), fmt.Sprintf("calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
				s.Calls, s.Time.Microseconds(), micros(s.Time)/float64(max(s.Calls, 1)), s.Rejected, s.Failed))
		}
	}
}

// plainName keeps an error code, which a script can choose, from breaking its line.
var plainName = strings.NewReplacer("#", "_", ":", "_")

func errorFields(c *engine.ServerCall, f *fields) {
	// Codes that come out under one name share a line, since a metric may not appear twice.
	counts := map[string]int64{}
	for code, count := range c.Engine().Stats.Errors {
		counts[plainName.Replace(printable(code, '_'))] += count
	}
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		f.text("errorstat_"+code, fmt.Sprint("count=", counts[code]))
	}
}

func latencyFields(c *engine.ServerCall, f *fields) {
	for _, cmd := range c.Engine().Commands().All() {
		histogram := c.Engine().Stats.Commands[cmd.ID()].Latency
		if histogram == nil || !c.Config().LatencyTracking {
			continue
		}
		var parts []string
		for _, percent := range c.Config().LatencyPercentiles {
			parts = append(parts, fmt.Sprintf("p%v=%.3f", percent, micros(histogram.Percentile(percent))))
		}
		f.text("latency_percentiles_usec_"+cmd.FullName(), strings.Join(parts, ","))
	}
}
