//go:build linux

package main

import (
	"io"
	"strings"
	"testing"
)

// countInPieces feeds the stream to a counter, so many bytes at a time.
func countInPieces(stream string, size int) (seen counter, err error) {
	r := strings.NewReader(stream)
	buffer := make([]byte, 256)
	for err == nil && r.Len() > 0 {
		err = seen.readFrom(io.LimitReader(r, int64(size)), buffer)
	}
	return seen, err
}

func TestCounterDoesNotDependOnHowTheStreamIsCut(t *testing.T) {
	const stream = "+OK\r\n:-12\r\n$-1\r\n$0\r\n\r\n$12\r\n-ERR\r\n+OK\r\n!\r\n*0\r\n*-1\r\n*3\r\n*2\r\n:1\r\n$-1\r\n*0\r\n$1\r\na\r\n"
	for size := 1; size <= len(stream); size++ {
		if seen, err := countInPieces(stream, size); err != nil || seen.replies != 8 || seen.nulls != 3 {
			t.Errorf("in pieces of %d: %d replies, %d nulls, %v", size, seen.replies, seen.nulls, err)
		}
		if seen, _ := countInPieces(stream[:len(stream)-1], size); seen.replies != 7 {
			t.Errorf("in pieces of %d, without the last byte: %d replies", size, seen.replies)
		}
		if _, err := countInPieces(stream+"*2\r\n+OK\r\n-OOM full\r\n", size); err == nil || !strings.Contains(err.Error(), "OOM full") {
			t.Errorf("in pieces of %d, a nested error gave %v", size, err)
		}
	}
}

func TestSessionJSONHasTheSizeThatItsRowNames(t *testing.T) {
	if request := string(new(trial).newScript(sessionJSON, 1).render(nil, 0)); !strings.HasPrefix(request, "*1\r\n$87\r\n") {
		t.Errorf("got %q", request)
	}
}

func TestTableComparesEachRoundWithTheBetterPeer(t *testing.T) {
	rounds := func(u unit, values ...float64) (samples []sample) {
		for _, value := range values {
			samples = append(samples, sample{name: u.name, value: value, unit: u})
		}
		return samples
	}
	results := table{
		suite:      suite{goal: goal{mean: 3, floor: 3}},
		contenders: []contender{{name: "Cairn"}, {name: "Redis"}, {name: "Valkey"}},
		lines: []line{
			{rounds(thousandsPerSecond, 900, 100, 800), rounds(thousandsPerSecond, 50, 10, 50), rounds(thousandsPerSecond, 100, 12.5, 200)},
			{rounds(milliseconds, 1.5), rounds(milliseconds, 3), rounds(milliseconds, 30)},
		},
	}
	var text strings.Builder
	results.write(&text)
	for _, want := range []string{
		"| k/s | 800 k/s | 50.0 k/s | 100 k/s | 8.00x |",
		"| ms | 1.50 ms | 3.00 ms | 30.0 ms | 2.00x |",
		"Geometric mean 4.00x (target 3x: met); lowest 2.00x (target 3x: **missed**).",
	} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("%q is not in\n%s", want, &text)
		}
	}
}

func TestAVariedRoundNamesOneKeyAlikeEverywhere(t *testing.T) {
	seen := map[string]bool{}
	for round := range int(shapes) {
		varied := trial{variation: vary(1, round)}
		name := varied.firstKey("user:{k}")
		if seen[name] || name != varied.firstKey("user:{k/8}") || name != varied.firstKey("user:{j}") || varied.firstKey("{k}") != "0" {
			t.Errorf("round %d names the key %q", round, name)
		}
		seen[name] = true
	}
}
