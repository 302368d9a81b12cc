package protocol

import (
	"slices"
	"time"
)

// Instant is a time on one node's own clock, which counts suspension too. It is never zero.
type Instant = time.Duration

// Report is how a node stands, as it tells all others.
type Report struct {
	From Member `json:"from"`
	// Record is the newest that the node has seen, or nil.
	Record *Record `json:"record,omitempty"`
	Stamp  Instant `json:"stamp"`
	// Fault is why it cannot keep a copy, or empty.
	Fault   string `json:"fault,omitempty"`
	HasData bool   `json:"has_data,omitempty"`

	// Fenced says that its log takes nothing from before the record's epoch. Offset is the end of that log.
	Fenced bool  `json:"fenced,omitempty"`
	Offset int64 `json:"offset"`
	// Confirms is the Stamp of the latest heartbeat that it has had from the primary of the record's epoch, or zero.
	Confirms Instant `json:"confirms,omitempty"`
	// Hears are the nodes that it has heard from within the timeout.
	Hears []ID `json:"hears,omitempty"`

	// IsHeartbeat says that it acts as the primary of the record's epoch. Another run of it may have had another clock,
	// so no other report's Stamp may be confirmed.
	IsHeartbeat bool `json:"is_heartbeat,omitempty"`
	// Yields says that it is the record's primary, and that another had better be.
	Yields bool `json:"yields,omitempty"`
	// Serves says that it leads, and has a lease.
	Serves bool `json:"serves,omitempty"`
	// Surrendered says that no primary of this epoch or an earlier one will use a lease again.
	Surrendered uint64 `json:"surrendered,omitempty"`
}

// IsNews reports whether the report should go out before the next beat, because others may be waiting for what it says.
func (r *Report) IsNews(last *Report) bool {
	return r.From != last.From || r.Record != last.Record || (r.Fault == "") != (last.Fault == "") || r.Fenced != last.Fenced ||
		(r.Confirms == 0) != (last.Confirms == 0) || !slices.Equal(r.Hears, last.Hears) ||
		r.IsHeartbeat != last.IsHeartbeat || r.Yields != last.Yields || r.Serves != last.Serves || r.Surrendered != last.Surrendered
}

func (r *Report) epoch() uint64 {
	if r.Record == nil {
		return 0
	}
	return r.Record.Epoch
}
