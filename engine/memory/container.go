package memory

const (
	// Resident memory stays within residentPercent of maxmemory, plus residentBase.
	residentPercent = 115
	residentBase    = 40_000_000
)

// ResidentBound is the most resident memory that a server takes under a maxmemory.
func ResidentBound(maxMemory int64) int64 {
	return min(maxMemory, Capacity)*residentPercent/100 + residentBase
}

// MaxMemoryWithin is the highest maxmemory that keeps a server within so much resident memory.
func MaxMemoryWithin(resident int64) int64 {
	return max(resident-residentBase, 0) / residentPercent * 100
}

// SetContainerLimit tells the account the memory limit of its cgroup, or 0 if there is none. It needs no lock.
func (a *Account) SetContainerLimit(bytes int64) { a.containerLimit.Store(bytes) }

// ContainerLimit is the memory limit of the cgroup, or 0. It needs no lock.
func (a *Account) ContainerLimit() int64 { return a.containerLimit.Load() }

// ResidentLimit is the most that Used can safely be: within maxmemory, and within the cgroup.
func (a *Account) ResidentLimit() int64 {
	if container := a.ContainerLimit(); container > 0 {
		return min(a.Limit(), MaxMemoryWithin(container))
	}
	return a.Limit()
}
