package main

import (
	"errors"
	"math"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/memory"
)

const (
	// containerInterval is how often the cgroup's limit is read, as it can change under a running server.
	containerInterval = 5 * time.Second
	// The collector leaves one part in kernelPart of the cgroup to sockets and to files that are being written.
	kernelPart = 16
	// ceilingMargin is for what is allocated while a collection runs.
	ceilingMargin = 12 << 20
)

// container follows the memory limit of the process's cgroup.
type container struct {
	engine *engine.Engine
	readAt time.Time
	// limit and maxMemory are those that the log last spoke of.
	limit, maxMemory int64
	failed           bool
}

func (c *container) follow() {
	if time.Since(c.readAt) >= containerInterval {
		c.readAt = time.Now()
		c.read()
	}
	limit := c.engine.Memory.ContainerLimit()
	maxMemory := c.engine.Config().MaxMemory
	if limit != c.limit || maxMemory != c.maxMemory {
		c.limit = limit
		c.maxMemory = maxMemory
		c.announce()
	}
}

func (c *container) read() {
	limit, err := memlimit.FromCgroup()
	switch {
	case err == nil:
		c.engine.Memory.SetContainerLimit(int64(min(limit, math.MaxInt64)))
	case errors.Is(err, memlimit.ErrNoLimit) || errors.Is(err, memlimit.ErrNoCgroup) || errors.Is(err, memlimit.ErrCgroupsNotSupported):
		c.engine.Memory.SetContainerLimit(0)
	case !c.failed:
		c.failed = true
		c.engine.Logger().Info("the cgroup's memory limit cannot be read", "error", err)
	}
}

func (c *container) announce() {
	if c.limit == 0 {
		return
	}
	logger := c.engine.Logger()
	fitting := memory.MaxMemoryWithin(c.limit)
	if c.maxMemory == 0 || c.maxMemory > fitting {
		logger.Warn("the cgroup's memory limit can be reached before maxmemory, and then the kernel ends the server; set maxmemory to at most what fits",
			"limit", c.limit, "maxmemory", c.maxMemory, "fits", fitting)
	} else {
		logger.Info("maxmemory fits the cgroup's memory limit", "limit", c.limit, "maxmemory", c.maxMemory)
	}
}

// ceiling is the resident memory below which the collector should keep the process, or 0 for none.
func (c *container) ceiling(byMaxMemory bool) int64 {
	ceiling := c.limit - c.limit/kernelPart
	if c.maxMemory > 0 && byMaxMemory {
		bound := memory.ResidentBound(c.maxMemory) - ceilingMargin
		if ceiling == 0 || bound < ceiling {
			return bound
		}
	}
	return ceiling
}
