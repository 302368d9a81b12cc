package admin

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/replication/feed"
	"github.com/cairn/cairn/engine/stats"
	"github.com/cairn/cairn/engine/version"
)

// run tells one run of a server from another.
type run struct{ id string }

// Tick implements engine.Attached.
func (*run) Tick(*engine.Engine) {}

func runID(c *engine.ServerCall) string {
	return engine.Attachment(c, func() *run { return &run{feed.NewID()} }).id
}

func serverFields(c *engine.ServerCall, f *fields) {
	e := c.Engine()
	settings := c.Config()
	f.text("redis_version", version.Redis)
	f.text("cairn_version", version.Cairn())
	f.text("redis_mode", "standalone")
	var system unix.Utsname
	if unix.Uname(&system) == nil {
		f.text("os", fmt.Sprintf("%s %s %s",
			unix.ByteSliceToString(system.Sysname[:]), unix.ByteSliceToString(system.Release[:]), unix.ByteSliceToString(system.Machine[:])))
	}
	f.int("arch_bits", strconv.IntSize)
	f.text("go_version", runtime.Version())
	f.count("process_id", os.Getpid())
	f.text("process_supervised", settings.Supervised)
	f.text("run_id", runID(c))
	if settings.Port != 0 {
		f.count("tcp_port", settings.Port)
	} else {
		f.count("tcp_port", settings.TLS.Port)
	}
	f.int("server_time_usec", e.Clock.Now().UnixMicro())
	f.int("uptime_in_seconds", int64(e.Clock.Uptime()/time.Second))
	f.int("uptime_in_days", int64(e.Clock.Uptime()/(24*time.Hour)))
	f.int("hz", int64(time.Second/engine.TickInterval))
	if path, err := os.Executable(); err == nil {
		f.text("executable", path)
	}
	f.text("config_file", settings.File)
	readinessFields(e.Health(), f)
}

func clientFields(c *engine.ServerCall, f *fields) {
	e := c.Engine()
	var blocked, timed, subscribers, watching int
	count := func(total *int, applies bool) {
		if applies {
			*total++
		}
	}
	for _, client := range e.Clients() {
		waits, withTimeout := client.Blocked()
		watched := client.Watcher.Len()
		count(&blocked, waits)
		count(&timed, withTimeout)
		count(&subscribers, client.IsSubscriber())
		count(&watching, watched > 0)
	}
	tracking, _, _, _ := e.Tracking.Totals()
	blockingKeys, onDeletion := e.Blocked.Keys()
	paused, pauseLeft := e.Gate.Paused()
	f.count("connected_clients", e.ClientCount()-len(replication.Of(e).Replicas()))
	f.count("maxclients", c.Config().MaxClients)
	f.count("blocked_clients", blocked)
	f.count("tracking_clients", tracking)
	f.count("pubsub_clients", subscribers)
	f.count("watching_clients", watching)
	f.count("clients_in_timeout_table", timed)
	f.count("total_watched_keys", e.Watches.Keys())
	f.count("total_blocking_keys", blockingKeys)
	f.count("total_blocking_keys_on_nokey", onDeletion)
	f.text("paused_actions", paused)
	f.int("paused_timeout_milliseconds", pauseLeft)
}

func persistenceFields(c *engine.ServerCall, f *fields) {
	snapshots := c.Engine().Snapshots()
	f.flag("loading", snapshots == nil || c.Engine().Loading())
	f.flag("async_loading", false)
	f.int("rdb_changes_since_last_save", c.Engine().UnsavedChanges())
	f.flag("aof_enabled", c.Config().AppendOnly)
	diskFields(c.Engine().Health(), f)
	if snapshots != nil {
		*f = append(*f, snapshots.Info()...)
	}
}

func cpuFields(_ *engine.ServerCall, f *fields) {
	user, system := stats.CPUTime()
	f.text("used_cpu_sys", fmt.Sprintf("%.6f", system.Seconds()))
	f.text("used_cpu_user", fmt.Sprintf("%.6f", user.Seconds()))
}

func keyspaceFields(c *engine.ServerCall, f *fields) {
	for db := range c.Config().Databases {
		if table := c.Engine().Space().Table(db); table.Len() > 0 {
			expiring, meanDeadline := table.Deadlines()
			f.text(fmt.Sprint("db", db), fmt.Sprintf("keys=%d,expires=%d,avg_ttl=%d,subexpiry=%d",
				table.Len(), expiring, max(meanDeadline-c.Now, 0), table.WithExpiringParts()))
		}
	}
}
