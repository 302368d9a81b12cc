package admin

import "github.com/cairn/cairn/engine/health"

// HealthInfo is the part of INFO that needs no lock.
func HealthInfo(health health.Report) []Section {
	var server, persistence fields
	readinessFields(health, &server)
	diskFields(health, &persistence)
	return []Section{{"Server", server}, {"Persistence", persistence}}
}

func readinessFields(health health.Report, f *fields) {
	f.flag("ready", health.Unready == nil)
	f.int("script_running_milliseconds", health.Script.Milliseconds())
}

func diskFields(health health.Report, f *fields) {
	f.flag("can_write", health.Fault == nil)
	if health.Fault != nil {
		f.text("write_error", health.Fault.Error())
	}
	f.int("log_stall_milliseconds", health.Disk.Commit.Milliseconds())
	f.int("log_sync_pending_milliseconds", health.Disk.Sync.Milliseconds())
}
