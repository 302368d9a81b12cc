package stats

import (
	"math"
	"math/bits"
	"time"
)

// Command is what is known of one command's runs.
type Command struct {
	Calls, Rejected, Failed int64
	Time                    time.Duration
	// Latency is nil until the command has been timed.
	Latency *Histogram
}

// Record adds a duration that stands for weight calls.
func (c *Command) Record(took time.Duration, weight int64) {
	c.Time += took * time.Duration(weight)
	if c.Latency == nil {
		c.Latency = new(Histogram)
	}
	c.Latency[bucketOf(took)] += weight
}

// Histogram counts durations in buckets that are a sixteenth of a power of two wide.
type Histogram [(maxPower - 3) * 16]int64

const maxPower = 40

func bucketOf(took time.Duration) int {
	n := uint64(min(max(took, 16), 1<<maxPower-1))
	power := bits.Len64(n) - 1
	return (power-4)*16 + int(n>>(power-4)&15)
}

// All yields the upper end and the count of each bucket that is not empty, in rising order.
func (h *Histogram) All(yield func(time.Duration, int64) bool) {
	for bucket, count := range h {
		if count > 0 && !yield(time.Duration(17+bucket%16)<<(bucket/16)-1, count) {
			return
		}
	}
}

// Percentile is the duration that so many percent of the runs did not exceed.
func (h *Histogram) Percentile(percent float64) (took time.Duration) {
	var total, count int64
	for _, count = range h.All {
		total += count
	}
	left := int64(math.Ceil(float64(total) * percent / 100))
	for took, count = range h.All {
		left -= count
		if left <= 0 {
			break
		}
	}
	return took
}
