package replication

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func noise(random *rand.Rand, most int) []byte {
	data := make([]byte, 1+random.IntN(most))
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

func TestReadersGetExactlyTheSafeBytes(t *testing.T) {
	const start, kept = 1000, 2 * blockSize
	seed := rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	h := NewHistory()
	h.Keep(kept)
	h.Restart(Position{ID: "id", Offset: start})
	var (
		stream []byte
		ends   = []int{0} // of the stream, by record
		safe   uint64
		places = map[*Reader]int{}
	)
	for range 2000 {
		switch random.IntN(10) {
		case 0:
			at := max(len(stream)-random.IntN(kept), 0)
			if len(places) < 3 {
				places[h.Continue("id", int64(start+at))] = at
			}
		case 1, 2:
			safe += random.Uint64N(uint64(len(ends)) - safe)
		case 3, 4, 5:
			data := noise(random, []int{100, blockSize / 2}[random.IntN(2)])
			stream = append(stream, data...)
			h.Append(data, 0, uint64(len(ends)), safe)
			ends = append(ends, len(stream))
		}
		for r, at := range places {
			data, awaited := r.Peek(safe)
			want := stream[at:max(at, ends[safe])]
			if !bytes.HasPrefix(want, data) || len(data) == 0 && (len(want) > 0 || at < len(stream) && awaited <= safe) {
				t.Fatalf("at %d of %d with %d safe: got %d bytes, awaiting %d", at, len(stream), ends[safe], len(data), awaited)
			}
			n := random.IntN(len(data) + 1)
			r.Advance(n)
			places[r] += n
			if random.IntN(100) == 0 {
				r.Close()
				delete(places, r)
			}
		}
	}
	for r := range places {
		r.Close()
	}
	if held := h.State().Offset - h.State().First; held > kept+2*blockSize {
		t.Errorf("the backlog holds %d bytes without a reader", held)
	}
}

func TestWhoMayContinue(t *testing.T) {
	h := NewHistory()
	if h.Continue(h.State().ID, 0) != nil {
		t.Error("an inactive history was continued")
	}
	h.Keep(100)
	h.Restart(Position{ID: "old", Offset: 10})
	h.Append([]byte("12345"), 0, 0, 0)
	h.Rename("new")
	h.Append([]byte("678"), 0, 0, 0)
	for at, want := range map[Position]bool{
		{"old", 9, 0}: false, {"old", 10, 0}: true, {"old", 15, 0}: true, {"old", 16, 0}: false,
		{"new", 10, 0}: true, {"new", 18, 0}: true, {"new", 19, 0}: false, {"", 10, 0}: false, {"other", 12, 0}: false,
	} {
		if got := h.Continue(at.ID, at.Offset) != nil; got != want {
			t.Errorf("%v: got %v", at, got)
		}
	}

	stale := h.Continue("new", 10)
	h.Restart(Position{ID: "third", Offset: 10})
	h.Append([]byte("abc"), 0, 0, 0)
	if data, _ := stale.Peek(0); data != nil || h.Continue("old", 10) != nil || h.Continue("new", 10) != nil {
		t.Error("a replica of the replaced history got bytes of the new one")
	}
}
