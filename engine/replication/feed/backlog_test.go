package feed

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/cairn/cairn/aof"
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
	b := NewBacklog()
	b.Keep(kept)
	b.Restart(aof.Position{ID: "id", Offset: start})
	var (
		commands []byte
		ends     = []int{0} // of the feed, by record
		safe     uint64
		places   = map[*Reader]int{}
	)
	for range 2000 {
		switch random.IntN(10) {
		case 0:
			at := max(len(commands)-random.IntN(kept), 0)
			if len(places) < 3 {
				places[b.Continue("id", int64(start+at))] = at
			}
		case 1, 2:
			safe += random.Uint64N(uint64(len(ends)) - safe)
		case 3, 4, 5:
			data := noise(random, []int{100, blockSize / 2}[random.IntN(2)])
			commands = append(commands, data...)
			if random.IntN(4) == 0 {
				adopted := random.IntN(len(data) + 1)
				b.Adopt(aof.Parts{nil, bytes.Clone(data[:adopted])})
				data = data[adopted:]
			}
			b.Append(data, 0, uint64(len(ends)), safe)
			ends = append(ends, len(commands))
		}
		for r, at := range places {
			data, awaited := r.Peek(safe)
			want := commands[at:max(at, ends[safe])]
			if !bytes.HasPrefix(want, data) || len(data) == 0 && (len(want) > 0 || at < len(commands) && awaited <= safe) {
				t.Fatalf("at %d of %d with %d safe: got %d bytes, awaiting %d", at, len(commands), ends[safe], len(data), awaited)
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
	if held := b.State().Offset - b.State().First; held > kept+2*blockSize {
		t.Errorf("the backlog holds %d bytes without a reader", held)
	}
}

func TestWhoMayContinue(t *testing.T) {
	b := NewBacklog()
	if b.Continue(b.State().ID, 0) != nil {
		t.Error("an inactive backlog was continued")
	}
	b.Keep(100)
	b.Restart(aof.Position{ID: "old", Offset: 10})
	b.Append([]byte("12345"), 0, 0, 0)
	b.Rename("new")
	b.Append([]byte("678"), 0, 0, 0)
	for at, want := range map[aof.Position]bool{
		{ID: "old", Offset: 9}: false, {ID: "old", Offset: 10}: true, {ID: "old", Offset: 15}: true, {ID: "old", Offset: 16}: false,
		{ID: "new", Offset: 10}: true, {ID: "new", Offset: 18}: true, {ID: "new", Offset: 19}: false, {ID: "", Offset: 10}: false, {ID: "other", Offset: 12}: false,
	} {
		if got := b.Continue(at.ID, at.Offset) != nil; got != want {
			t.Errorf("%v: got %v", at, got)
		}
	}

	stale := b.Continue("new", 10)
	b.Restart(aof.Position{ID: "third", Offset: 10})
	b.Append([]byte("abc"), 0, 0, 0)
	if data, _ := stale.Peek(0); data != nil || b.Continue("old", 10) != nil || b.Continue("new", 10) != nil {
		t.Error("a replica of the replaced backlog got bytes of the new one")
	}
}

func TestPreparedCommandsAreEncodedAsOthersAre(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	plain := NewEncoder(7)
	mixed := NewEncoder(7)
	for range 100 {
		var prepared Prepared
		db := random.IntN(2)
		for left, last := 1+random.IntN(3), random.IntN(4); left > 0; left-- {
			args := [][]byte{[]byte("ECHO"), nil, noise(random, blockSize)}
			plain.Add(db, args)
			if left > last {
				mixed.Add(db, args)
			} else {
				prepared.Add(args)
			}
		}
		if prepared.commands > 0 {
			mixed.AddPrepared(db, &prepared)
		}
		plain.EndUnit()
		mixed.EndUnit()
	}
	if !bytes.Equal(mixed.Parts().Join(mixed.Bytes()), plain.Bytes()) || mixed.Offset() != plain.Offset() {
		t.Error("the feeds differ")
	}
}
