package invariants

import (
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/engine/value/digest"
	"github.com/cairn/cairn/engine/value/stream"
)

// checksumSize is that of the CRC which ends a payload.
const checksumSize = 8

// fingerprint tells two states of a key apart. Neither part depends on the order in which a table has its elements.
type fingerprint struct {
	content content
	// payloadBytes counts each byte value in the key's payload. That has what a
	// digest leaves out, such as a stream's consumer groups and the deadlines of fields.
	payloadBytes [256]uint32
}

// content is what a key is to a client, whatever its encoding.
type content struct {
	digest                 digest.Digest
	deadline, nextDeadline int64
}

func fingerprintOf(entry *keyspace.Entry) (f fingerprint) {
	v := &entry.Value
	if !v.Exists() {
		return f
	}
	f.content.digest.AddValue(v, entry.Deadline)
	f.content.deadline = entry.Deadline
	f.content.nextDeadline = v.NextDeadline()
	payload := codec.AppendDump(nil, withoutSeenTimes(v))
	for _, b := range payload[:len(payload)-checksumSize] {
		f.payloadBytes[b]++
	}
	return f
}

// withoutSeenTimes leaves out when a stream's consumers last asked. A read that takes no entry changes that, and is not logged for it.
func withoutSeenTimes(v *value.Value) *value.Value {
	if v.Kind.Type() != value.Stream {
		return v
	}
	plain := v.Clone()
	for group := range stream.Of(v).Groups {
		for consumer := range group.Consumers {
			stream.Of(&plain).EditGroup(group.Name).See(consumer.Name, 0)
		}
	}
	return &plain
}
