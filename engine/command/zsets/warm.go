package zsets

import (
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/zset"
)

// warm makes a Command.Warm. It looks at the last member of each request.
func warm(intent zset.Intent) func(*value.Value, [][][]byte) {
	return func(v *value.Value, run [][][]byte) {
		var room [zset.MaxWarm]zset.Entry
		for len(run) > 0 {
			part := run[:min(len(run), len(room))]
			for i, args := range part {
				room[i] = entryOf(args, intent)
			}
			zset.Of(v).Warm(room[:len(part)], intent)
			run = run[len(part):]
		}
	}
}

func entryOf(args [][]byte, intent zset.Intent) zset.Entry {
	e := zset.Entry{Member: args[len(args)-1]}
	switch {
	case len(args) == 3:
	case spec.Is(e.Member, "WITHSCORE"):
		e.Member = args[2]
	case intent == zset.ToScore:
		e.Score, _ = number.ParseFloat(args[len(args)-2]) // A bad score only warms the wrong place.
	}
	return e
}
