package persist

import (
	"strconv"
	"time"

	"github.com/cairn/cairn/engine/stats"
	"github.com/cairn/cairn/persist/snapshot"
)

// Info implements engine.Snapshots. A snapshot does the work of both of Redis's
// background jobs, so it is reported under both names.
func (s *Snapshots) Info() []stats.Field {
	st := s.currentStatus()
	kept := s.history.summary.Load()
	newest := orEmpty(st.newest)
	return append(st.jobFields(s.Clock(), s.InProgress()),
		flag("memory_only", false),
		flag("rdb_file_kept", s.dumps.keepsFile()),
		count("rdb_last_load_keys_loaded", orEmpty(s.Loaded).KeyCount()),
		outcome("aof_last_write_status", s.Log.Admit() == nil && !s.pace.outgrown.Load()),
		count("aof_current_size", newest.Size()+s.Log.Stats().Bytes-st.logAtCut),
		count("aof_base_size", newest.Size()),
		count("aof_buffer_length", s.Log.UnsafeBytes()),
		count("log_synced_seq", int64(s.Log.Synced())),
		count("snapshot_seq", int64(newest.Seq)),
		count("snapshot_layers", int64(len(newest.Layers))),
		count("snapshot_last_duration_us", max(st.took.Microseconds(), 0)),
		flag("snapshot_slows_writers", s.throttled.Load() || st.paced),
		count("snapshot_rot_found", st.rotFound),
		count("disk_required_bytes", st.required),
		count("disk_usable_bytes", st.usable),
		flag("disk_too_small", st.tooSmall),
		count("history_oldest_time", kept.oldest.Time.Add(time.Second-1).Unix()), // rounded up, to one that a restore accepts
		count("history_oldest_seq", int64(kept.oldest.Seq)),
		count("history_snapshots", kept.snapshots),
		count("history_bytes", kept.size),
		count("history_undos", kept.undos),
		count("history_undo_bytes", kept.undoSize),
	)
}

// jobFields describes Redis's two background jobs.
func (st *status) jobFields(now time.Time, running bool) []stats.Field {
	elapsed := time.Duration(-1)
	if !st.started.IsZero() {
		elapsed = now.Sub(st.started)
	}
	return []stats.Field{
		flag("rdb_bgsave_in_progress", running),
		count("rdb_last_save_time", st.lastSave.Unix()),
		outcome("rdb_last_bgsave_status", st.saveFailures == 0),
		seconds("rdb_last_bgsave_time_sec", st.saveTook),
		seconds("rdb_current_bgsave_time_sec", elapsed),
		count("rdb_saves", st.saves),
		count("rdb_saves_consecutive_failures", st.saveFailures),
		flag("aof_rewrite_in_progress", running),
		flag("aof_rewrite_scheduled", false), // a request counts as in progress at once
		seconds("aof_last_rewrite_time_sec", st.took),
		seconds("aof_current_rewrite_time_sec", elapsed),
		outcome("aof_last_bgrewrite_status", st.failures == 0),
		count("aof_rewrites", st.published),
		count("aof_rewrites_consecutive_failures", st.failures),
	}
}

func orEmpty(d *snapshot.Descriptor) *snapshot.Descriptor {
	if d == nil {
		return &snapshot.Descriptor{}
	}
	return d
}

func count(name string, n int64) stats.Field {
	return stats.Field{Name: name, Value: strconv.FormatInt(n, 10)}
}

func flag(name string, set bool) stats.Field {
	if set {
		return count(name, 1)
	}
	return count(name, 0)
}

func outcome(name string, ok bool) stats.Field {
	if ok {
		return stats.Field{Name: name, Value: "ok"}
	}
	return stats.Field{Name: name, Value: "err"}
}

// seconds gives -1, as Redis does, for a negative duration, which stands for none.
func seconds(name string, d time.Duration) stats.Field {
	if d < 0 {
		return count(name, -1)
	}
	return count(name, int64(d.Seconds()))
}
