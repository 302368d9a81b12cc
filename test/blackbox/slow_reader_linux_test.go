package blackbox

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func TestSlowReadersCostLittleAndGetTheValueOfTheirInstant(t *testing.T) {
	const (
		elements, elementSize = 2_000, 8_000
		readersEach           = 8
	)
	t.Parallel()
	node := harness.StartCairn(t, "--save", "")
	quick := node.Client()
	for i := range elements {
		text := fmt.Sprint(i, strings.Repeat("x", elementSize))
		for _, write := range [][]string{{"SADD", "s", text}, {"HSET", "h", strconv.Itoa(i), text}, {"RPUSH", "l", text}, {"ZADD", "z", "1", text}} {
			harness.Check(t, quick.Send(write...))
		}
		for range 4 {
			quick.Receive()
		}
	}
	resident := func() float64 {
		bytes, err := harness.MemoryField(node.Pid(), "status", "VmRSS")
		harness.Check(t, err)
		return bytes
	}
	before := resident()

	reads := []string{"SMEMBERS s", "HVALS h", "LRANGE l 0 -1", "ZRANGE z 0 -1"}
	var slow []*harness.Client
	for i := range readersEach * len(reads) {
		slow = append(slow, node.Client())
		harness.Check(t, slow[i].Send(strings.Fields(reads[i%len(reads)])...))
	}
	for _, client := range slow {
		_, err := client.Reader.Peek(1) // A reply that has begun shows that its read has run.
		harness.Check(t, err)
	}
	for _, read := range reads { // In this time, the others' replies could have been made too.
		quick.Must(strings.Fields(read)...)
	}
	if grown, replies := resident()-before, float64(len(slow)*elements*elementSize); grown > replies/5 {
		t.Errorf("%.0f bytes of unread replies took %.0f of memory", replies, grown)
	}

	quick.Must("SPOP", "s", "100")
	quick.Must("HDEL", "h", "1999")
	quick.Must("LTRIM", "l", "0", "9")
	quick.Must("DEL", "z")
	for i, read := range reads {
		if got := len(slow[i].Receive().Items); got != elements {
			t.Errorf("%s gave %d elements", read, got)
		}
	}
}
