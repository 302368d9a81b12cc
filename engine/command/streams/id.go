package streams

import (
	"bytes"
	"math"
	"strconv"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/stream"
)

const (
	errBadID spec.Error = "ERR Invalid stream ID specified as stream command argument"

	maxIDText = 127
)

func is(arg []byte, sign byte) bool { return len(arg) == 1 && arg[0] == sign }

// parsePart reads half an ID, as leniently as C's strtoull.
func parsePart(text []byte) (uint64, bool) {
	if n, ok := number.ParseInt(text); ok {
		return uint64(n), n >= 0
	}
	n, err := strconv.ParseUint(string(bytes.TrimPrefix(bytes.TrimLeft(text, " \t\n\v\f\r"), []byte("+"))), 10, 64)
	return n, err == nil
}

// parseIDWith reads "ms-seq", or "ms", which has the given sequence number.
func parseIDWith(arg []byte, seq uint64) (stream.ID, error) {
	msText, seqText, hasSeq := bytes.Cut(arg, []byte("-"))
	ms, ok := parsePart(msText)
	if ok && hasSeq {
		seq, ok = parsePart(seqText)
	}
	if !ok || len(arg) > maxIDText {
		return stream.ID{}, errBadID
	}
	return stream.ID{Ms: ms, Seq: seq}, nil
}

func parseID(arg []byte) (stream.ID, error) { return parseIDWith(arg, 0) }

// parseIDs appends all of the IDs or fails.
func parseIDs(ids []stream.ID, args [][]byte) ([]stream.ID, error) {
	for _, arg := range args {
		id, err := parseID(arg)
		if err != nil {
			return ids, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// fewIDs is room on the stack for parseIDs.
type fewIDs [16]stream.ID

// parseBound also takes - and + for the least and the greatest ID.
func parseBound(arg []byte, seq uint64) (stream.ID, error) {
	switch {
	case is(arg, '-'):
		return stream.ID{}, nil
	case is(arg, '+'):
		return stream.MaxID, nil
	}
	return parseIDWith(arg, seq)
}

// parseEdge reads one end of an interval. A ( before the ID excludes it, by a step inwards.
func parseEdge(arg []byte, seq uint64, inwards func(stream.ID) (stream.ID, bool), empty spec.Error) (stream.ID, error) {
	if len(arg) < 2 || arg[0] != '(' {
		return parseBound(arg, seq)
	}
	id, err := parseIDWith(arg[1:], seq)
	if err != nil {
		return id, err
	}
	id, ok := inwards(id)
	if !ok {
		return id, empty
	}
	return id, nil
}

func parseStart(arg []byte) (stream.ID, error) {
	return parseEdge(arg, 0, stream.ID.Next, "ERR invalid start ID for the interval")
}

func parseInterval(start, end []byte) (r stream.Range, err error) {
	if r.First, err = parseStart(start); err == nil {
		r.Last, err = parseEdge(end, math.MaxUint64, stream.ID.Previous, "ERR invalid end ID for the interval")
	}
	return r, err
}

func writeID(w *resp.Writer, id stream.ID) {
	var room stream.IDRoom
	w.Bulk(id.Text(&room))
}

// idArg formats an ID for LogAs.
func idArg(c *engine.Call, id stream.ID) []byte {
	var room stream.IDRoom
	return engine.Arg(c, id.Text(&room))
}

// parseInt is spec.Int with a message of its own.
func parseInt(arg []byte, message spec.Error) (int64, error) {
	return spec.IntBetween(arg, math.MinInt64, math.MaxInt64, message)
}

// parseAtLeast has its message only for an integer that is too small.
func parseAtLeast(arg []byte, least int64, message spec.Error) (int64, error) {
	n, err := spec.Int(arg)
	if err == nil && n < least {
		err = message
	}
	return n, err
}
