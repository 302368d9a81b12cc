package engine

import (
	"math"
	"time"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/spec"
)

const (
	errNegativeTimeout spec.Error = "ERR timeout is negative"
	errHugeTimeout     spec.Error = "ERR timeout is out of range"
)

// TimeoutSeconds parses a blocking command's timeout, which may have a fraction. Zero is for ever.
func (c *Call) TimeoutSeconds(arg []byte) (time.Duration, error) {
	seconds, ok := number.ParseFloat(arg)
	millis := math.Ceil(seconds * 1000)
	switch {
	case !ok:
		return 0, spec.Error("ERR timeout is not a float or out of range")
	case millis >= math.MaxInt64:
		return 0, errHugeTimeout
	case millis < 0:
		return 0, errNegativeTimeout
	}
	return c.timeout(int64(millis))
}

// TimeoutMillis parses a timeout in whole milliseconds. Zero is for ever.
func (c *Call) TimeoutMillis(arg []byte) (time.Duration, error) {
	millis, ok := number.ParseInt(arg)
	if !ok {
		return 0, spec.Error("ERR timeout is not an integer or out of range")
	}
	return c.timeout(millis)
}

func (c *Call) timeout(millis int64) (time.Duration, error) {
	switch {
	case millis < 0:
		return 0, errNegativeTimeout
	case millis > math.MaxInt64-c.Now:
		return 0, errHugeTimeout
	}
	return time.Duration(min(millis, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond, nil
}

// Database parses the number of a database.
func (c *Call) Database(arg []byte) (int, error) {
	db, err := spec.IntBetween(arg, math.MinInt32, math.MaxInt32, "")
	if err == nil && (db < 0 || db >= int64(len(c.engine.databases))) {
		err = spec.ErrNoSuchDB
	}
	return int(db), err
}

// ArityError is the reply to a number of arguments that the row's Arity lets through but is wrong.
func (c *Call) ArityError() error { return c.Command.arityError() }

// ExpireTimeError is the reply to a deadline that is out of range.
func (c *Call) ExpireTimeError() error {
	return spec.Errorf("ERR invalid expire time in '%s' command", c.Command.fullName)
}

// SubcommandError is the reply to a subcommand whose arguments make no sense.
func (c *Call) SubcommandError() error {
	return spec.Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", spec.Quote(c.Args[1]), c.Command.top().Name)
}
