package engine

import (
	"time"

	"github.com/cairn/cairn/engine/offload"
)

// WaitForSlowClients lets a client take any time to come back for its turn or its draft. No write may be offloaded yet.
func (e *Engine) WaitForSlowClients() {
	e.Lock()
	defer e.Unlock()
	e.offloads = offload.NewValues(func() time.Duration { return time.Second }, e.Gate.Release)
}
