package spec

import (
	"math"
	"time"

	"github.com/cairn/cairn/engine/number"
)

const (
	errNegativeTimeout Error = "ERR timeout is negative"
	errHugeTimeout     Error = "ERR timeout is out of range"
)

// TimeoutSeconds parses a blocking command's timeout, which may have a fraction. Zero is for ever.
func TimeoutSeconds(arg []byte, nowMs int64) (time.Duration, error) {
	seconds, ok := number.ParseFloat(arg)
	millis := math.Ceil(seconds * 1000)
	switch {
	case !ok:
		return 0, Error("ERR timeout is not a float or out of range")
	case millis >= math.MaxInt64:
		return 0, errHugeTimeout
	case millis < 0:
		return 0, errNegativeTimeout
	}
	return timeout(int64(millis), nowMs)
}

// TimeoutMillis parses a timeout in whole milliseconds. Zero is for ever.
func TimeoutMillis(arg []byte, nowMs int64) (time.Duration, error) {
	millis, ok := number.ParseInt(arg)
	if !ok {
		return 0, Error("ERR timeout is not an integer or out of range")
	}
	return timeout(millis, nowMs)
}

func timeout(millis, nowMs int64) (time.Duration, error) {
	switch {
	case millis < 0:
		return 0, errNegativeTimeout
	case millis > math.MaxInt64-nowMs:
		return 0, errHugeTimeout
	}
	return time.Duration(min(millis, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond, nil
}
