package engine

const (
	// Resident memory stays within residentPercent of maxmemory, plus residentBase.
	residentPercent = 115
	residentBase    = 40_000_000
)

// ResidentBound is the most resident memory that a server takes under a maxmemory.
func ResidentBound(maxMemory int64) int64 {
	return min(maxMemory, capacity)*residentPercent/100 + residentBase
}

// MaxMemoryWithin is the highest maxmemory that keeps a server within so much resident memory.
func MaxMemoryWithin(resident int64) int64 {
	return max(resident-residentBase, 0) / residentPercent * 100
}

// SetContainerLimit tells the engine the memory limit of its cgroup, or 0 if there is none. It needs no lock.
func (e *Engine) SetContainerLimit(bytes int64) { e.containerLimit.Store(bytes) }

// ContainerLimit is the memory limit of the cgroup, or 0. It needs no lock.
func (e *Engine) ContainerLimit() int64 { return e.containerLimit.Load() }

// residentLimit is the most that UsedMemory can safely be: within maxmemory, and within the cgroup.
func (e *Engine) residentLimit() int64 {
	if container := e.ContainerLimit(); container > 0 {
		return min(e.memoryLimit(), MaxMemoryWithin(container))
	}
	return e.memoryLimit()
}
