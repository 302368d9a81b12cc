package rdb

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
)

// StreamID names an entry of a stream.
type StreamID struct{ Ms, Seq uint64 }

// Compare orders ids as cmp.Compare does.
func (id StreamID) Compare(other StreamID) int {
	return cmp.Or(cmp.Compare(id.Ms, other.Ms), cmp.Compare(id.Seq, other.Seq))
}

// Append appends the id as commands spell it.
func (id StreamID) Append(dst []byte) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(dst, id.Ms, 10), '-'), id.Seq, 10)
}

func (id StreamID) String() string { return string(id.Append(nil)) }

// MarshalText spells the id as commands do.
func (id StreamID) MarshalText() ([]byte, error) { return id.Append(nil), nil }

// UnmarshalText is the inverse of MarshalText.
func (id *StreamID) UnmarshalText(text []byte) error {
	ms, seq, _ := strings.Cut(string(text), "-")
	var msErr, seqErr error
	id.Ms, msErr = strconv.ParseUint(ms, 10, 64)
	id.Seq, seqErr = strconv.ParseUint(seq, 10, 64)
	if msErr != nil || seqErr != nil {
		return fmt.Errorf("%.50q is not a stream id", text)
	}
	return nil
}

const rawIDSize = 16

func parseRawID(b []byte) StreamID {
	return StreamID{binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:])}
}

// StreamState is all that a stream holds besides its entries. What an old
// format lacks is filled in as Redis does when it loads one.
type StreamState struct {
	Length       uint64
	LastID       StreamID
	FirstID      StreamID
	MaxDeletedID StreamID
	EntriesAdded uint64
	Groups       []Group
	Idempotence  Idempotence
}

// UnknownEntriesRead is the EntriesRead of a group whose lag cannot be told.
const UnknownEntriesRead = -1

// Group is a consumer group.
type Group struct {
	Name        []byte
	LastID      StreamID
	EntriesRead int64
	Pending     []Pending // in ascending order
	Consumers   []Consumer
	Released    []StreamID // the pending entries without a consumer, in XNACK's order
}

// NoConsumer is the Consumer of a pending entry that XNACK has released.
const NoConsumer = -1

// Pending is an entry that was delivered but not acknowledged.
type Pending struct {
	ID          StreamID
	DeliveredMs int64
	Deliveries  uint64
	Consumer    int // index in the group's Consumers, or NoConsumer
}

// Consumer is a member of a group.
type Consumer struct {
	Name     []byte
	SeenMs   int64
	ActiveMs int64 // -1 if it has never read an entry
}

// DefaultIdempotence is Redis's default for both DurationSeconds and MaxSize.
const DefaultIdempotence = 100

// Idempotence is the state of XADD's IDMP option. The zero value stands for the server's defaults.
type Idempotence struct {
	DurationSeconds uint64
	MaxSize         uint64
	Producers       []Producer
	Added           uint64
	Duplicates      uint64
}

// Producer holds the recent messages of one idempotent producer, oldest first.
type Producer struct {
	Name     []byte
	Messages []Message
}

// Message ties a producer's own id to the entry that it made.
type Message struct {
	Name []byte
	ID   StreamID
}

// InUse reports whether a version without idempotence would lose something.
func (i *Idempotence) InUse() bool {
	return len(i.Producers) > 0 || i.Added > 0 || i.Duplicates > 0 ||
		cmp.Or(i.DurationSeconds, DefaultIdempotence) != DefaultIdempotence ||
		cmp.Or(i.MaxSize, DefaultIdempotence) != DefaultIdempotence
}

// since is the first version that holds the stream's groups and producers.
func (s *StreamState) since() Version {
	for i := range s.Groups {
		if len(s.Groups[i].Released) > 0 {
			return Version14
		}
	}
	if s.Idempotence.InUse() {
		return Version13
	}
	return Version9
}
