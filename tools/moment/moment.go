// Package moment reads the times that people type.
package moment

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Help describes what Parse accepts.
const Help = "RFC 3339, a local date and time such as '2027-01-02 15:04:05', or '10m ago'"

var localLayouts = []string{time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly}

// Parse reads a moment. A date and time without a zone is in the zone of now.
func Parse(text string, now time.Time) (time.Time, error) {
	t, err := parse(text, now)
	// A script's unset time is often the zero Time, which stands for no limit here.
	if err == nil && t.IsZero() {
		return t, fmt.Errorf("%q is the zero time, and no moment in a history", text)
	}
	return t, err
}

func parse(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if amount, relative := strings.CutSuffix(text, "ago"); relative {
		if d, ok := parseDuration(strings.ReplaceAll(amount, " ", "")); ok {
			return now.Add(-d), nil
		}
	}
	if t, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1)); err == nil {
		return t, nil
	}
	for _, layout := range localLayouts {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time: give %s", text, Help)
}

// parseDuration adds days, as in 1d12h, to what package time reads.
func parseDuration(text string) (time.Duration, bool) {
	var whole time.Duration
	if count, rest, found := strings.Cut(text, "d"); found {
		days, err := strconv.ParseUint(count, 10, 15)
		whole = time.Duration(days) * 24 * time.Hour
		if err != nil || rest == "" {
			return whole, err == nil
		}
		text = rest
	}
	d, err := time.ParseDuration(text)
	return whole + d, err == nil && d >= 0 && whole+d >= 0
}

// Flag is a moment on a command line. It is zero if none was given.
type Flag struct{ time.Time }

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *Flag) UnmarshalText(text []byte) (err error) {
	f.Time, err = Parse(string(text), time.Now())
	return err
}
