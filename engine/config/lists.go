package config

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine/number"
)

// list is a value of space-separated items. Parsing makes a new slice, since
// copies of a Config share the old one.
func list[T any](to *[]T, width int, parse func(words []string) (T, error), format func(T) string, uneven reason) flag.Value {
	parseAll := func(text string) (items []T, _ error) {
		words := strings.Fields(text)
		if len(words)%width != 0 {
			return nil, uneven
		}
		for chunk := range slices.Chunk(words, width) {
			item, err := parse(chunk)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	}
	formatAll := func(items []T) string {
		words := make([]string, len(items))
		for i, item := range items {
			words[i] = format(item)
		}
		return strings.Join(words, " ")
	}
	return bound[[]T]{to, parseAll, formatAll}
}

func words(to *[]string) flag.Value {
	return list(to, 1, func(w []string) (string, error) { return w[0], nil }, verbatim, "")
}

func savePoints(to *[]SavePoint) flag.Value {
	const invalid = reason("Invalid save parameters")
	parse := func(w []string) (p SavePoint, _ error) {
		if integer(&p.Seconds, 1, maxInt64).Set(w[0]) != nil || integer(&p.Changes, 0, maxInt64).Set(w[1]) != nil {
			return p, invalid
		}
		return p, nil
	}
	return list(to, 2, parse, func(p SavePoint) string { return fmt.Sprint(p.Seconds, p.Changes) }, invalid)
}

func percentiles(to *[]float64) flag.Value {
	parse := func(w []string) (float64, error) {
		p, ok := number.ParseFloat([]byte(w[0]))
		switch {
		case !ok:
			return 0, reason("Invalid latency-tracking-info-percentiles parameters")
		case p < 0 || p > 100:
			return 0, reason("latency-tracking-info-percentiles parameters should sit between [0.0,100.0]")
		}
		return p, nil
	}
	return list(to, 1, parse, func(p float64) string { return strconv.FormatFloat(p, 'f', -1, 64) }, "")
}

var clientClasses = []option[int]{{"normal", Normal}, {"slave", Replica}, {"replica", Replica}, {"pubsub", PubSub}}

// outputLimits changes the classes that it is given, and keeps the others.
type outputLimits [3]OutputLimit

func (limits *outputLimits) Set(text string) error {
	words := strings.Fields(text)
	if len(words)%4 != 0 {
		return reason("Wrong number of arguments in buffer limit configuration.")
	}
	for w := range slices.Chunk(words, 4) {
		var class int
		if oneOf(&class, clientClasses).Set(w[0]) != nil {
			return reason("Invalid client class specified in buffer limit configuration.")
		}
		l := &limits[class]
		if memory(&l.Hard, 0).Set(w[1]) != nil || memory(&l.Soft, 0).Set(w[2]) != nil || integer(&l.SoftSeconds, 0, maxInt32).Set(w[3]) != nil {
			return reason("Error in hard, soft or soft_seconds setting in buffer limit configuration.")
		}
	}
	return nil
}

func (limits *outputLimits) String() string {
	var parts []string
	for class, l := range limits {
		parts = append(parts, fmt.Sprintf("%s %d %d %d", oneOf(&class, clientClasses), l.Hard, l.Soft, l.SoftSeconds))
	}
	return strings.Join(parts, " ")
}
