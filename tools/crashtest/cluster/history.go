package cluster

import (
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/cairn/cairn/tools/crashtest/register"
)

// The search for an order grows with the length of a history, and doubles with each write whose outcome
// is unknown. So clients move on to a new key after so many of either, and each key is checked by itself.
const (
	windowOperations = 400
	windowUnknowns   = 3
	// searchLimit only keeps a search from lasting for ever. One that reaches it is reported as undecided.
	searchLimit = time.Minute
)

// operation is an access that ran, or may have.
type operation struct {
	register.Access
	register.Answer
	machine   string
	call, end time.Time
}

// window is the history of one key.
type window struct {
	key        string
	operations []operation
	unknowns   int
}

// history is what clients did to the registers in one round.
type history struct {
	round int

	mu      sync.Mutex
	windows []*window
	shared  *window
}

// current returns the window that the clients share now.
func (h *history) current() *window {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.shared == nil || len(h.shared.operations) >= windowOperations || h.shared.unknowns >= windowUnknowns {
		h.shared = h.open()
	}
	return h.shared
}

// open adds a window. Its caller holds the lock, or is alone.
func (h *history) open() *window {
	w := &window{key: fmt.Sprintf("register:%d:%d", h.round, len(h.windows))}
	h.windows = append(h.windows, w)
	return w
}

func (h *history) record(w *window, op operation) {
	if !op.Known && op.Access == register.Read {
		return // it changed nothing, and shows nothing
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	w.operations = append(w.operations, op)
	if !op.Known {
		w.unknowns++
	}
}

func (w *window) check() porcupine.CheckResult {
	operations := make([]porcupine.Operation, len(w.operations))
	for i, op := range w.operations {
		origin := w.operations[0].call
		// Without a reply it may have happened at any time, or never: that is, after all else.
		operations[i] = porcupine.Operation{Input: op.Access, Output: op.Answer, Call: int64(op.call.Sub(origin)), Return: math.MaxInt64}
		if op.Known {
			operations[i].Return = int64(op.end.Sub(origin))
		}
	}
	return porcupine.CheckOperationsTimeout(register.Model(0), operations, searchLimit)
}
