//go:build linux

package main

// settingSuites repeat the work on strings under other settings than a log that is synced every second.
func settingSuites() []suite {
	set := stringKeys[0].script
	// Cairn takes a snapshot every few seconds here, and a round must have its fair part of them.
	const lasts = 8
	byDefault := []workload{
		{name: "SET, no pipeline", data: stringKeys, script: set, clients: 40, pipeline: 1, directives: ownDefaults, lasts: lasts, target: 0.8},
		{name: "SET, pipeline 24", data: stringKeys, script: set, clients: 40, directives: ownDefaults, lasts: lasts, target: 1.4},
	}
	return varied([]suite{
		{name: "defaults", title: "Each server's own defaults, so that only Cairn syncs: 1 M keys, 40 clients", rows: rowsOf(byDefault)},
		{name: "memory-only", title: "Strings without persistence: 1 M keys, 50 clients", goal: goal{mean: 2, floor: 1},
			rows: stringRowsWith(func(w *workload) { w.directives = memoryOnly })},
		{name: "tls", title: "Strings over TLS: 1 M keys, 50 clients, everysec", goal: goal{mean: 2, floor: 1},
			rows: stringRowsWith(func(w *workload) { w.transport = overTLS })},
		{name: "unix", title: "Strings over a Unix socket: 1 M keys, 50 clients, everysec", goal: goal{mean: 2, floor: 1},
			rows: stringRowsWith(func(w *workload) { w.transport = overUnixSocket })},
	})
}

func stringRowsWith(change func(*workload)) []row {
	workloads := stringWorkloads(24)
	for i := range workloads {
		change(&workloads[i])
	}
	return rowsOf(workloads)
}
