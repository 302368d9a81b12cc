package engine

import (
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/resp"
)

// Arrival is input that a driver has read and not fed yet.
type Arrival struct {
	Client *Client
	Data   []byte
}

// Anticipate does for clients that send one request at a time what a round does
// for a pipeline: it warms the cache for all their keys together. It changes
// nothing, so it may guess that a request's first argument is its key.
func (e *Engine) Anticipate(arrivals []Arrival) {
	r := getRound()
	defer r.release()
	r.hints = r.hints[:0]
	for _, arrival := range arrivals[:min(len(arrivals), keyspace.MaxHints)] {
		if arrival.Data[0] != '*' {
			continue
		}
		parser := resp.Parser{MaxBulk: int64(len(arrival.Data))}
		var size int
		r.args, size, _ = parser.Next(arrival.Data, r.args[:0])
		if size < len(arrival.Data) {
			break // where one client sends pipelines, the others probably do too
		}
		if len(r.args) > 1 {
			r.addHint(e.space, r.args[1])
		}
	}
	if len(r.hints) > 1 {
		e.mu.Lock()
		e.space.Table(arrivals[0].Client.DB).Warm(r.hints)
		e.mu.Unlock()
	}
}
