package aof

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func TestJoinedBatchesDecodeToTheirCommands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		frame := Frame{First: 7}
		var want []Command
		var b Batch
		for range rapid.IntRange(1, 20).Draw(t, "commands") {
			c := Command{
				Seq: frame.First + uint64(frame.Count+b.Records()), DB: rapid.SampledFrom([]int{0, 0, 300}).Draw(t, "db"),
				Clock: rapid.SampledFrom([]int64{-1, 1 << 41, 1 << 41}).Draw(t, "clock"),
				Cause: rapid.SampledFrom([]Cause{ByClient, ByClient, Expired, Evicted}).Draw(t, "cause"),
				Args:  rapid.SliceOfN(rapid.SliceOfN(rapid.Byte(), 0, 200), 1, 40).Draw(t, "args"),
			}
			want = append(want, c)
			b.Add(c.DB, c.Clock, c.Cause, c.Args)
			if rapid.Bool().Draw(t, "ends record") {
				b.EndRecord()
				b.EndRecord()
			}
			if !b.Open() && rapid.Bool().Draw(t, "ends batch") {
				frame.Records, frame.Count = append(frame.Records, b.Bytes()...), frame.Count+b.Records()
				b.Reset()
			}
		}
		b.EndRecord()
		frame.Records, frame.Count = append(frame.Records, b.Bytes()...), frame.Count+b.Records()
		if got, err := frame.Commands(); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v\nwant %v", got, err, want)
		}
	})
}

func TestBatchShrinksAfterAHugeRecord(t *testing.T) {
	var b Batch
	b.Add(0, 0, ByClient, [][]byte{make([]byte, 2*keptBuffer)})
	b.Reset()
	if cap(b.Bytes()) > keptBuffer {
		t.Errorf("the batch keeps %d bytes", cap(b.Bytes()))
	}
}

func TestPolicyNames(t *testing.T) {
	for _, policy := range Policies {
		var parsed Policy
		if err := parsed.UnmarshalText([]byte(policy.String())); err != nil || parsed != policy {
			t.Errorf("%v parses as %v, %v", policy, parsed, err)
		}
	}
	if new(Policy).UnmarshalText([]byte("often")) == nil {
		t.Error("an unknown policy was accepted")
	}
}

func FuzzFrameCommands(f *testing.F) {
	var b Batch
	b.Add(1, 5, Expired, [][]byte{[]byte("DEL"), []byte("k")})
	f.Add(b.Bytes(), uint8(1))
	f.Fuzz(func(t *testing.T, records []byte, count uint8) {
		frame := Frame{First: 1, Count: int(count), Records: records}
		commands, _ := frame.Commands()
		for _, c := range commands {
			if len(c.Args) == 0 || c.Seq < 1 || c.Seq > frame.Last() || c.DB < 0 || c.Cause > Evicted {
				t.Fatalf("decoded %+v", c)
			}
		}
	})
}
