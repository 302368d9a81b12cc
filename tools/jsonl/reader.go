package jsonl

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cairn/cairn/rdb"
)

// earliestMs is in 1973. An earlier deadline is taken for one in seconds, which would lose the key.
const earliestMs = 1e11

// line is all that a line may hold. Unknown fields are refused, since a
// misspelt "deadline" would make a key live for ever.
type line struct {
	DB        uint16          `json:"db"`
	Key       *Text           `json:"key"`
	Type      string          `json:"type"`
	Module    string          `json:"module"`
	Deadline  int64           `json:"deadline"`
	Idle      *uint32         `json:"idle"`
	Frequency *uint8          `json:"frequency"`
	Value     json.RawMessage `json:"value"`
	Stream    *stream         `json:"stream"`
	Size      int64           `json:"size"`
	Encoding  json.RawMessage `json:"encoding"`
	Elements  json.RawMessage `json:"elements"`
}

// Read visits the keys of r with their values as DUMP payloads. It adds
// libraries to facts, and the keys whose types have no value in JSON.
// It holds one line in memory at a time, and so finds a key that comes twice only at the end.
func Read(r io.Reader, facts *rdb.Facts, visit func(k *rdb.Key, payload []byte) error) error {
	lines := bufio.NewScanner(asText(r))
	lines.Buffer(make([]byte, 64<<10), math.MaxInt)
	keys := new(keyIndex)
	defer keys.Close()
	var payload []byte
	number := 1
	for ; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		l, err := parseLine(lines.Bytes())
		if err == nil {
			payload, err = l.read(payload[:0], facts)
		}
		if err == nil && len(payload) > 0 {
			err = cmp.Or(keys.add(l.DB, *l.Key, number), visit(l.key(), payload))
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, errors.Join(err, lines.Err()))
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("line %d: %w", number, err)
	}
	return keys.check()
}

func parseLine(text []byte) (*line, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("not UTF-8 text")
	}
	l := new(line)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(l)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return nil, fmt.Errorf("%q cannot be a JSON %s: whole numbers take neither quotes nor a point, and names need quotes", wrong.Field, wrong.Value)
	}
	if err != nil {
		return nil, fmt.Errorf("not one whole JSON object as `cairn dump` writes them: %w", err)
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return nil, errors.New("text follows the JSON object: each needs a line of its own")
	}
	return l, nil
}

// read appends the payload of the line's key, if it has one.
func (l *line) read(dst []byte, facts *rdb.Facts) ([]byte, error) {
	switch {
	case isOpaque(l.Type):
		facts.Omit(fmt.Sprintf("keys of type %q, which have no value in JSON", cmp.Or(l.Module, l.Type)), l.Size)
		return dst, nil
	case l.Value == nil:
		return nil, errors.New(`"value" is missing`)
	case l.Type == libraryType:
		var source Text
		err := json.Unmarshal(l.Value, &source)
		// The shards of a cluster each have the same libraries.
		if !slices.ContainsFunc(facts.Libraries, func(known []byte) bool { return bytes.Equal(known, source) }) {
			facts.Libraries = append(facts.Libraries, source)
		}
		return dst, err
	case l.Key == nil:
		return nil, errors.New(`"key" is missing`)
	case l.Deadline != 0 && l.Deadline < earliestMs:
		return nil, fmt.Errorf(`"deadline" is %d, but must be a Unix time in milliseconds`, l.Deadline)
	}
	e := rdb.AppendTo(dst)
	if err := l.encode(&e); err != nil {
		return nil, fmt.Errorf("key %.200q: %w", *l.Key, err)
	}
	err := e.EndPayload()
	return e.Bytes(), err
}

func isOpaque(typeName string) bool {
	return slices.ContainsFunc(rdb.Types[:], func(t rdb.Type) bool { return t.IsOpaque() && t.String() == typeName })
}

func (l *line) key() *rdb.Key {
	k := &rdb.Key{DB: int(l.DB), Name: *l.Key, Deadline: l.Deadline}
	if l.Idle != nil {
		k.IdleSeconds = uint64(*l.Idle)
		k.HasIdle = true
	}
	if l.Frequency != nil {
		k.Frequency = *l.Frequency
		k.HasFrequency = true
	}
	return k
}

// Is reports whether a file that starts with head is meant as JSON Lines.
func Is(head []byte) bool {
	text, _ := io.ReadAll(asText(bytes.NewReader(head)))
	return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))
}

func asText(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
