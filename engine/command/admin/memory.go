package admin

import (
	"fmt"
	"os"
	"runtime/debug"

	system "github.com/pbnjay/memory"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/arena"
	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/spec"
)

var perShard = []string{spec.TipUnpredictable, spec.TipToAllShards, spec.TipSpecial}

var memoryRow = engine.Command{
	Name: "MEMORY", Arity: -2, Since: "4.0.0", Summary: "Looks at the use of memory.",
	Sub: []engine.Command{
		{
			Name: "USAGE", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyAt(2, spec.RO), Serve: memoryUsage,
			Since: "4.0.0", Syntax: "key [SAMPLES count]", Summary: "Returns the bytes that a key takes. It needs no samples.",
		},
		{Name: "STATS", Arity: 2, Serve: memoryStats, Tips: perShard, Since: "4.0.0", Summary: "Breaks down the memory in use."},
		{Name: "DOCTOR", Arity: 2, Serve: memoryReport, Tips: perShard, Since: "4.0.0", Summary: "Says in words where the memory is."},
		{Name: "MALLOC-STATS", Arity: 2, Serve: memoryReport, Tips: perShard, Since: "4.0.0", Summary: "Does the same as DOCTOR."},
		{
			Name: "PURGE", Arity: 2, Serve: purge, Tips: []string{spec.TipToAllShards, spec.TipAllSucceeded},
			Since: "4.0.0", Summary: "Starts giving unused memory back to the system, as the server does by itself.",
		},
		engine.HelpRow("4.0.0"),
	},
}

func memoryUsage(c *engine.ServerCall) error {
	for args := c.Args[3:]; len(args) > 0; args = args[2:] {
		if len(args) < 2 || !spec.Is(args[0], "SAMPLES") {
			return spec.ErrSyntax
		}
		if samples, err := spec.Int(args[1]); err != nil {
			return err
		} else if samples < 0 {
			return spec.ErrSyntax
		}
	}
	if k := c.FindOrExpire(c.DB(), c.Args[2]); k.Exists() {
		c.Out.Int(c.Keyspace(c.DB()).Size(&k.Entry))
	} else {
		c.Out.Null()
	}
	return nil
}

// residentMemory is known only where there is a /proc.
func residentMemory() (bytes int64, known bool) {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, false
	}
	var total, pages int64
	_, err = fmt.Sscan(string(text), &total, &pages)
	return pages * int64(os.Getpagesize()), err == nil
}

func peakMemory(e *engine.Engine) int64 { return max(e.Stats.PeakMemory, e.Memory.Used()) }

func memoryFields(c *engine.ServerCall, f *fields) {
	e := c.Engine()
	used := e.Memory.Used()
	usage := e.Space().Usage()
	f.bytes("used_memory", used)
	if resident, known := residentMemory(); known {
		f.bytes("used_memory_rss", resident)
		f.decimal("mem_fragmentation_ratio", float64(resident)/float64(used))
		f.int("mem_fragmentation_bytes", resident-used)
	}
	f.bytes("used_memory_peak", peakMemory(e))
	f.text("used_memory_peak_perc", fmt.Sprintf("%.2f%%", 100*float64(used)/float64(peakMemory(e))))
	f.int("used_memory_overhead", used-usage.Bytes)
	f.int("used_memory_dataset", usage.Bytes)
	f.int("allocator_allocated", usage.Bytes)
	f.int("allocator_active", usage.ReservedBytes)
	f.bytes("total_system_memory", int64(system.TotalMemory()))
	f.bytes("maxmemory", c.Config().MaxMemory)
	f.text("maxmemory_policy", c.Config().MaxMemoryPolicy.String())
	f.bytes("cgroup_memory_limit", e.Memory.ContainerLimit())
	f.int("mem_not_counted_for_evict", max(used-e.Memory.Counted(), 0))
	f.int("mem_replication_backlog", replication.Of(e).Backlog().Memory())
	f.int("mem_clients_slaves", e.Memory.Charged(memory.ForReplicas))
	f.int("mem_full_sync", e.Memory.Charged(memory.ForFullSync))
	f.int("mem_clients_normal", e.Memory.Clients.Total())
	if log := e.Journal.Log(); log != nil {
		f.int("mem_aof_buffer", max(log.UnsafeBytes(), e.Memory.Charged(memory.ForLog)))
	}
	f.int("mem_heap_gaps", e.Memory.Charged(memory.ForGaps))
	f.int("mem_snapshot", e.Memory.Charged(memory.ForSnapshots))
	f.text("mem_allocator", "cairn")
	// No thread frees values in the background: Go's collector takes the large ones.
	f.int("lazyfree_pending_objects", 0)
	f.int("lazyfreed_objects", 0)
}

func memoryStats(c *engine.ServerCall) error {
	e, w := c.Engine(), c.Out
	used := e.Memory.Used()
	usage := e.Space().Usage()
	w.Map(13)
	w.IntField("peak.allocated", peakMemory(e))
	w.IntField("total.allocated", used)
	w.IntField("replication.backlog", e.Memory.Charged(memory.ForBacklog))
	w.IntField("clients.slaves", e.Memory.Charged(memory.ForReplicas))
	w.IntField("clients.normal", e.Memory.Clients.Total())
	w.IntField("aof.buffer", e.Memory.Charged(memory.ForLog))
	w.IntField("lua.caches", e.Memory.Charged(memory.ForScripts))
	w.IntField("overhead.total", used-usage.Bytes)
	w.IntField("keys.count", usage.Keys)
	w.IntField("keys.bytes-per-key", usage.Bytes/max(usage.Keys, 1))
	w.IntField("dataset.bytes", usage.Bytes)
	w.BulkString("dataset.percentage")
	w.Double(100 * float64(usage.Bytes) / float64(used))
	w.BulkString("peak.percentage")
	w.Double(100 * float64(used) / float64(peakMemory(e)))
	return nil
}

func memoryReport(c *engine.ServerCall) error {
	e := c.Engine()
	usage := e.Space().Usage()
	c.Out.Verbatim("txt", fmt.Appendf(nil,
		"%d keys take %d bytes, of which %d are large values on Go's heap.\n"+
			"Gaps between records take %d bytes; they are closed when they pass a twentieth.\n"+
			"Clients' buffers take %d bytes.\n",
		usage.Keys, usage.Bytes, usage.HeapBytes, usage.ReservedBytes-usage.Bytes, e.Memory.Clients.Total()))
	return nil
}

func purge(c *engine.ServerCall) error {
	go func() {
		arena.Trim()
		debug.FreeOSMemory()
	}()
	c.Out.OK()
	return nil
}
