package monitoring

import (
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/admin"
	"github.com/cairn/cairn/engine/stats"
)

// collector turns INFO into metrics, so that the two cannot disagree.
type collector struct {
	engine *engine.Engine
	// reading keeps scrapes from piling up behind a lock that is held for long.
	reading singleflight.Group
}

// lockPatience is how long a scrape waits for the engine lock before it makes do with what needs none.
const lockPatience = 500 * time.Millisecond

// Describe describes nothing, which tells the registry that the metrics vary.
func (*collector) Describe(chan<- *prometheus.Desc) {}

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
func (c *collector) Collect(metrics chan<- prometheus.Metric) {
	sections, whole := c.read()
	metrics <- prometheus.MustNewConstMetric(responsive, prometheus.GaugeValue, map[bool]float64{true: 1}[whole])
	for _, section := range sections {
		for _, field := range section.Fields {
			sendField(metrics, section.Title, field)
		}
	}
}

var responsive = prometheus.NewDesc("cairn_engine_responsive", "0 if a command kept the engine too long for INFO to be read.", nil, nil)

func (c *collector) read() (sections []admin.Section, whole bool) {
	select {
	case result := <-c.reading.DoChan("", c.readAll):
		return result.Val.([]admin.Section), true //nolint:forcetypeassert // readAll returns nothing else
	case <-time.After(lockPatience):
		return append(admin.HealthInfo(c.engine.Health()), admin.GroupInfo(c.engine)...), false
	}
}

func (c *collector) readAll() (any, error) {
	var sections []admin.Section
	c.engine.Observe(func(call *engine.ServerCall) { sections = admin.Info(call, "all") })
	return sections, nil
}

func sendField(metrics chan<- prometheus.Metric, section string, field stats.Field) {
	family, isLabelled := labelled[section]
	switch {
	case isLabelled:
		labels := prometheus.Labels{family.label: strings.TrimPrefix(field.Name, family.prefix)}
		for name, text := range pairs(field.Value) {
			if name != "usec_per_call" {
				send(metrics, section, stats.Field{Name: family.label + "_" + name, Value: text}, family.kind, labels)
			}
		}
	case field.Name == "role":
		send(metrics, section, stats.Field{Name: "role", Value: "1"}, prometheus.GaugeValue, prometheus.Labels{"role": field.Value})
	case field.Name == "master_host" || field.Name == "group_name":
		// A name may look like a number.
	case replicaLine.MatchString(field.Name):
		sendReplica(metrics, section, field)
	case memberLine.MatchString(field.Name):
		sendMember(metrics, section, field)
	default:
		send(metrics, section, field, kindOf(field.Name), nil)
	}
}

var replicaLine = regexp.MustCompile(`^slave\d+$`)

// sendReplica labels by the line's number too, since two replicas may announce one address.
func sendReplica(metrics chan<- prometheus.Metric, section string, field stats.Field) {
	facts := pairs(field.Value)
	labels := prometheus.Labels{"replica": field.Name, "address": strings.ToValidUTF8(net.JoinHostPort(facts["ip"], facts["port"]), "?")}
	for name, text := range map[string]string{"offset": facts["offset"], "lag": facts["lag"], "online": oneIf(facts["state"] == "online")} {
		send(metrics, section, stats.Field{Name: "replica_" + name, Value: text}, prometheus.GaugeValue, labels)
	}
}

var memberLine = regexp.MustCompile(`^member\d+$`)

// sendMember labels by the id too, since a wiped node may come back at the address of its former self.
func sendMember(metrics chan<- prometheus.Metric, section string, field stats.Field) {
	facts := pairs(field.Value)
	labels := prometheus.Labels{"id": facts["id"], "address": strings.ToValidUTF8(net.JoinHostPort(facts["ip"], facts["port"]), "?")}
	for _, name := range []string{"primary", "up", "in_sync", "faulty", "votes", "offset", "silent_milliseconds"} {
		send(metrics, section, stats.Field{Name: "group_member_" + name, Value: facts[name]}, prometheus.GaugeValue, labels)
	}
}

// pairs splits a value such as "keys=1,expires=0".
func pairs(value string) map[string]string {
	found := map[string]string{}
	for pair := range strings.SplitSeq(value, ",") {
		name, text, _ := strings.Cut(pair, "=")
		found[name] = text
	}
	return found
}

func oneIf(condition bool) string { return map[bool]string{true: "1", false: "0"}[condition] }

func kindOf(name string) prometheus.ValueType {
	rises := slices.ContainsFunc([]string{
		"total_connections_", "total_commands_", "total_net_", "total_error_", "rejected_", "expired_", "evicted_", "keyspace_",
		"acl_access_", "client_query_", "client_output_", "used_cpu_", "expire_cycle_", "engine_lock_", "sync_",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	if rises || name == "rdb_saves" || name == "aof_rewrites" {
		return prometheus.CounterValue
	}
	return prometheus.GaugeValue
}

// send leaves out a field that is no number. A status counts as 1 if it is ok or up.
func send(metrics chan<- prometheus.Metric, section string, field stats.Field, kind prometheus.ValueType, labels prometheus.Labels) {
	text := field.Value
	if strings.HasSuffix(field.Name, "_status") {
		text = oneIf(text == "ok" || text == "up")
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.HasSuffix(field.Name, "id") {
		return
	}
	name := "cairn_" + strings.ReplaceAll(field.Name, "-", "_")
	if kind == prometheus.CounterValue {
		name = "cairn_" + strings.TrimPrefix(field.Name, "total_") + "_total"
	}
	description := prometheus.NewDesc(name, "From the "+section+" section of INFO.", nil, labels)
	if metric, err := prometheus.NewConstMetric(description, kind, number); err == nil {
		metrics <- metric
	}
}
