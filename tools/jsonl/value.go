package jsonl

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/cairn/cairn/rdb"
)

// encode begins a payload, and writes the line's value into it.
func (l *line) encode(e *rdb.Encoder) error {
	switch l.Type {
	case rdb.String.String():
		var text Text
		err := json.Unmarshal(l.Value, &text)
		e.BeginPayload(&rdb.Shape{Type: rdb.String, Len: uint64(len(text))})
		e.Piece(text)
		return err
	case rdb.List.String():
		return encodeMembers(e, rdb.List, l.Value)
	case rdb.Set.String():
		return encodeMembers(e, rdb.Set, l.Value)
	case rdb.ZSet.String():
		return encodeZSet(e, l.Value)
	case rdb.Hash.String():
		return encodeHash(e, l.Value)
	case rdb.Stream.String():
		return encodeStream(e, l.Value, l.Stream)
	}
	return fmt.Errorf(`"type" is %.40q, not string, list, set, zset, hash or stream`, l.Type)
}

func elements[T any](value json.RawMessage) (items []T, err error) {
	if value[0] != '[' {
		return nil, errors.New(`"value" is not an array`)
	}
	err = json.Unmarshal(value, &items)
	return items, err
}

func encodeMembers(e *rdb.Encoder, t rdb.Type, value json.RawMessage) error {
	members, err := elements[Text](value)
	if err == nil && t == rdb.Set {
		err = distinct(members, func(member Text) Text { return member })
	}
	e.BeginPayload(&rdb.Shape{Type: t, Len: uint64(len(members))})
	for _, member := range members {
		e.Member(member)
	}
	return err
}

// tuple splits an array of least to most items, and reads the first ones as texts.
func tuple(data []byte, form string, least, most int, texts ...*Text) (parts []json.RawMessage, err error) {
	if json.Unmarshal(data, &parts) != nil || len(parts) < least || len(parts) > most {
		return nil, fmt.Errorf("an element is not of the form %s", form)
	}
	for i, text := range texts {
		err = errors.Join(err, text.UnmarshalJSON(parts[i]))
	}
	return parts, err
}

type scored struct {
	member Text
	score  float64
}

func (s *scored) UnmarshalJSON(data []byte) error {
	parts, err := tuple(data, "[member, score]", 2, 2, &s.member)
	if err == nil {
		s.score, err = parseScore(parts[1])
	}
	return err
}

func encodeZSet(e *rdb.Encoder, value json.RawMessage) error {
	entries, err := elements[scored](value)
	if err == nil {
		err = distinct(entries, func(entry scored) Text { return entry.member })
	}
	e.BeginPayload(&rdb.Shape{Type: rdb.ZSet, Len: uint64(len(entries))})
	for _, entry := range entries {
		e.Scored(entry.member, entry.score)
	}
	return err
}

type field struct {
	name, value Text
	deadline    int64
}

func (f *field) UnmarshalJSON(data []byte) error {
	parts, err := tuple(data, "[field, value] or [field, value, deadline]", 2, 3, &f.name, &f.value)
	if err == nil && len(parts) == 3 {
		if json.Unmarshal(parts[2], &f.deadline) != nil || f.deadline < earliestMs || f.deadline > rdb.MaxFieldDeadline {
			return errors.New("a field's deadline is not a Unix time in milliseconds")
		}
	}
	return err
}

func encodeHash(e *rdb.Encoder, value json.RawMessage) error {
	fields, err := elements[field](value)
	if err == nil {
		err = distinct(fields, func(f field) Text { return f.name })
	}
	shape := rdb.Shape{Type: rdb.Hash, Len: uint64(len(fields))}
	for _, f := range fields {
		shape.NoteDeadline(f.deadline)
	}
	e.BeginPayload(&shape)
	for _, f := range fields {
		e.Field(f.name, f.value, f.deadline)
	}
	return err
}

type entry struct {
	id     rdb.StreamID
	fields [][]byte
}

func (n *entry) UnmarshalJSON(data []byte) error {
	var parts []Text
	if err := json.Unmarshal(data, &parts); err != nil || len(parts) < 3 || len(parts)%2 == 0 {
		return errors.New("an element is not of the form [id, field, value, ...]")
	}
	n.fields = convert(parts[1:], func(t Text) []byte { return t })
	return n.id.UnmarshalText(parts[0])
}

func encodeStream(e *rdb.Encoder, value json.RawMessage, s *stream) error {
	entries, err := elements[entry](value)
	if err != nil {
		return err
	}
	if s == nil {
		return errors.New(`"stream" is missing`)
	}
	state, err := s.state(len(entries))
	if err != nil {
		return err
	}
	var nodes []rdb.StreamNode
	for _, entry := range entries {
		if len(nodes) == 0 || nodes[len(nodes)-1].Full() {
			nodes = append(nodes, rdb.StreamNode{})
		}
		nodes[len(nodes)-1].Add(entry.id, entry.fields)
	}
	e.BeginPayload(&rdb.Shape{Type: rdb.Stream, Len: uint64(len(nodes)), Stream: state})
	for i := range nodes {
		e.Node(&nodes[i])
	}
	e.StreamState(state)
	return nil
}
