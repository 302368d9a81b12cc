package monitoring

import (
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/admin"
)

// collector turns INFO into metrics, so that the two cannot disagree.
type collector struct{ engine *engine.Engine }

// Describe describes nothing, which tells the registry that the metrics vary.
func (collector) Describe(chan<- *prometheus.Desc) {}

// labelled are the sections whose lines are one thing each, such as "db0:keys=1,expires=0".
var labelled = map[string]struct {
	prefix, label string
	kind          prometheus.ValueType
}{
	"Keyspace":     {"db", "db", prometheus.GaugeValue},
	"Commandstats": {"cmdstat_", "command", prometheus.CounterValue},
	"Errorstats":   {"errorstat_", "error", prometheus.CounterValue},
}

// Collect implements prometheus.Collector.
func (c collector) Collect(metrics chan<- prometheus.Metric) {
	var sections []admin.Section
	c.engine.Locked(0, func(call *engine.Call) { sections = admin.Info(call, "all") })
	for _, section := range sections {
		for _, field := range section.Fields {
			family, isLabelled := labelled[section.Title]
			if !isLabelled {
				send(metrics, section.Title, field, kindOf(field.Name), nil)
				continue
			}
			labels := prometheus.Labels{family.label: strings.ToValidUTF8(strings.TrimPrefix(field.Name, family.prefix), "?")}
			for pair := range strings.SplitSeq(field.Value, ",") {
				if name, text, _ := strings.Cut(pair, "="); name != "usec_per_call" {
					send(metrics, section.Title, engine.Field{Name: family.label + "_" + name, Value: text}, family.kind, labels)
				}
			}
		}
	}
}

func kindOf(name string) prometheus.ValueType {
	rises := slices.ContainsFunc([]string{
		"total_connections_", "total_commands_", "total_net_", "total_error_", "rejected_", "expired_", "evicted_", "keyspace_",
		"acl_access_", "client_query_", "client_output_", "used_cpu_", "expire_cycle_", "engine_lock_",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	if rises || name == "rdb_saves" || name == "aof_rewrites" {
		return prometheus.CounterValue
	}
	return prometheus.GaugeValue
}

// send leaves out a field that is no number. A status counts as 1 if it is ok.
func send(metrics chan<- prometheus.Metric, section string, field engine.Field, kind prometheus.ValueType, labels prometheus.Labels) {
	text := field.Value
	if strings.HasSuffix(field.Name, "_status") {
		text = map[bool]string{true: "1", false: "0"}[text == "ok"]
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.HasSuffix(field.Name, "id") {
		return
	}
	name := "cairn_" + field.Name
	if kind == prometheus.CounterValue {
		name = "cairn_" + strings.TrimPrefix(field.Name, "total_") + "_total"
	}
	description := prometheus.NewDesc(name, "From the "+section+" section of INFO.", nil, labels)
	if metric, err := prometheus.NewConstMetric(description, kind, number); err == nil {
		metrics <- metric
	}
}
