//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

type table struct {
	suite
	contenders []contender
	lines      []line
}

// A line holds each contender's samples, one for each round.
type line [][]sample

// medians returns each contender's middle sample; of two, the lower.
func (l line) medians() []sample {
	medians := make([]sample, len(l))
	for i, samples := range l {
		sorted := slices.SortedFunc(slices.Values(samples), func(a, b sample) int { return cmp.Compare(a.value, b.value) })
		medians[i] = sorted[(len(sorted)-1)/2]
	}
	return medians
}

// lead returns the better peer, and the median of Cairn's advantages over it. Only samples of one round compare.
func (l line) lead() (peer int, ratio float64) {
	for who := 1; who < len(l); who++ {
		var ratios []float64
		for round := range l[0] {
			ratios = append(ratios, advantage(l[0][round], l[who][round]))
		}
		slices.Sort(ratios)
		if median := ratios[(len(ratios)-1)/2]; peer == 0 || median < ratio {
			peer = who
			ratio = median
		}
	}
	return peer, ratio
}

// advantage returns how many times better a is than b.
func advantage(a, b sample) float64 {
	if a.unit.moreIsBetter {
		return a.value / b.value
	}
	return b.value / a.value
}

func (t *table) write(w io.Writer) {
	if len(t.lines) == 0 {
		return
	}
	compared := len(t.contenders) > 1 && t.contenders[0].isCairn()
	fmt.Fprintf(w, "### %s\n\n", t.title)
	var ratios, own []float64
	for i, l := range t.lines {
		medians := l.medians()
		heads := []string{"Work"}
		cells := []string{medians[0].name}
		for who, m := range medians {
			heads, cells = append(heads, t.contenders[who].name), append(cells, figure(m.value)+" "+m.unit.name)
		}
		noted := medians[:1]
		if compared {
			peer, ratio := l.lead()
			ratios = append(ratios, ratio)
			own = append(own, medians[0].value)
			heads, cells = append(heads, "Ratio"), append(cells, fmt.Sprintf("%.2fx%s", ratio, verdict(medians[0].target, "x", ratio >= medians[0].target)))
			noted = []sample{medians[0], medians[peer]}
		}
		for n, first := range noted[0].notes {
			head, cell := first.name, figure(first.value)
			if compared && n < len(noted[1].notes) {
				head, cell = head+" (Cairn / better peer)", cell+" / "+figure(noted[1].notes[n].value)
			}
			heads = append(heads, head)
			cells = append(cells, cell)
		}
		if i == 0 {
			fmt.Fprintf(w, "| %s |\n|---|%s\n", strings.Join(heads, " | "), strings.Repeat("--:|", len(heads)-1))
		}
		fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
	}
	if compared {
		fmt.Fprintf(w, "\n%s\n", t.goal.judge(ratios, own))
	}
	fmt.Fprintln(w)
}

func (g goal) judge(ratios, own []float64) string {
	logSum := 0.0
	for _, ratio := range ratios {
		logSum += math.Log(ratio)
	}
	mean := math.Exp(logSum / float64(len(ratios)))
	lowest := slices.Min(ratios)
	text := fmt.Sprintf("Geometric mean %.2fx%s; lowest %.2fx%s.",
		mean, verdict(g.mean, "x", mean >= g.mean), lowest, verdict(g.floor, "x", lowest >= g.floor))
	if highest := slices.Max(own); g.ceiling > 0 {
		text += fmt.Sprintf(" Cairn's highest figure %s%s.", figure(highest), verdict(g.ceiling, " at most", highest <= g.ceiling))
	}
	return text
}

func verdict(target float64, suffix string, met bool) string {
	switch {
	case target == 0:
		return ""
	case met:
		return fmt.Sprintf(" (target %g%s: met)", target, suffix)
	}
	return fmt.Sprintf(" (target %g%s: **missed**)", target, suffix)
}

// figure prints three digits, or all those before the point.
func figure(value float64) string {
	decimals := 0
	for limit := 100.0; value < limit && decimals < 2; limit /= 10 {
		decimals++
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}
