package replies

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine/resp"
)

// Rule says which part of a reply is defined. The zero Rule says all of it.
type Rule struct {
	reduce    func(resp.Reply) resp.Reply
	tolerance int64 // of positive integers
}

// Markers are the rules that a transcript or a template can ask for.
var Markers = map[string]Rule{
	"@exact":     {},
	"@unordered": {reduce: func(r resp.Reply) resp.Reply { return Sorted(r, 1) }}, // the items in any order
	"@pairs":     {reduce: func(r resp.Reply) resp.Reply { return Sorted(r, 2) }}, // pairs of items in any order
	"@seconds":   {tolerance: SlackMs / 1000},                                     // integers that run with the clock
	"@millis":    {tolerance: SlackMs},
	"@shape":     {reduce: shape},     // the same types and numbers of items, and the same errors
	"@type":      {reduce: outerType}, // the same outermost type
	"@code":      {reduce: errorCode}, // of an error, only the first word
}

// SlackMs is how far apart two readings of the clock may be.
const SlackMs = 10_000

var defaultMarkers = map[string]string{
	"KEYS": "@unordered", "SMEMBERS": "@unordered", "SINTER": "@unordered", "SUNION": "@unordered", "SDIFF": "@unordered",
	"TTL": "@seconds", "HTTL": "@seconds", "PTTL": "@millis", "HPTTL": "@millis",
	"DUMP": "@shape", "TIME": "@shape", "LASTSAVE": "@shape",
}

// RuleFor returns the rule that a marker names or, with no marker, the one that the command always needs.
func RuleFor(marker, command string) Rule {
	if marker == "" {
		marker = defaultMarkers[strings.ToUpper(command)]
	}
	return Markers[marker]
}

// Format writes the part of the reply that is defined.
func (r Rule) Format(reply resp.Reply) string {
	if r.reduce != nil {
		reply = r.reduce(reply)
	}
	return Format(reply)
}

var positiveInteger = regexp.MustCompile(`:[1-9][0-9]*`)

// Match compares two results of Format.
func (r Rule) Match(got, want string) bool {
	if r.tolerance == 0 {
		return got == want
	}
	near := func(a, b string) bool {
		x, errX := strconv.ParseInt(a[1:], 10, 64)
		y, errY := strconv.ParseInt(b[1:], 10, 64)
		return a == b || (errX == nil && errY == nil && Near(x, y, r.tolerance))
	}
	return positiveInteger.ReplaceAllString(got, ":+") == positiveInteger.ReplaceAllString(want, ":+") &&
		slices.EqualFunc(positiveInteger.FindAllString(got, -1), positiveInteger.FindAllString(want, -1), near)
}

// Near reports whether two times are equal, or both positive and within the tolerance.
func Near(a, b, tolerance int64) bool {
	return a == b || (min(a, b) > 0 && max(a, b)-min(a, b) <= tolerance)
}

// Sorted sorts an aggregate's items, keeping each run of width items together.
func Sorted(reply resp.Reply, width int) resp.Reply {
	runs := slices.Collect(slices.Chunk(reply.Items, width))
	slices.SortFunc(runs, func(a, b []resp.Reply) int { return slices.CompareFunc(a, b, compare) })
	reply.Items = slices.Concat(runs...)
	return reply
}

func compare(a, b resp.Reply) int {
	if a.Type == '$' && b.Type == '$' && !a.Null && !b.Null {
		return bytes.Compare(a.Text, b.Text)
	}
	return strings.Compare(Format(a), Format(b))
}

func shape(reply resp.Reply) resp.Reply {
	if reply.Type == '-' {
		return reply
	}
	blank := outerType(reply)
	for _, item := range reply.Items {
		blank.Items = append(blank.Items, shape(item))
	}
	return blank
}

func outerType(reply resp.Reply) resp.Reply {
	return resp.Reply{Type: reply.Type, Null: reply.Null, Text: []byte("?")}
}

func errorCode(reply resp.Reply) resp.Reply {
	if reply.Type == '-' {
		reply.Text, _, _ = bytes.Cut(reply.Text, []byte(" "))
	}
	return reply
}
