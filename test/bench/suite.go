//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"slices"
)

const usualRounds = 3

// A suite is one table of results.
type suite struct {
	name, title string
	goal        goal
	rows        []row
	unpinned    bool // the server and the client share all cores
	varied      bool // sizes, names and the number of clients differ between rounds
	long        bool // runs only when it is named, and for one round
	// contenders changes who takes part.
	contenders func([]contender) []contender
}

// A goal's zero fields ask nothing.
type goal struct {
	mean, floor float64 // of the ratios
	ceiling     float64 // of Cairn's own figures
}

// A row is one job. It reports one or more samples through its trial.
type row struct {
	name    string
	measure func(*trial) error
}

type sample struct {
	name  string
	value float64
	unit  unit
	// target is the least ratio that the row asks for, or 0.
	target float64
	notes  []note
}

// A note is a figure that explains a sample.
type note struct {
	name  string
	value float64
}

type unit struct {
	name         string
	moreIsBetter bool
}

var (
	thousandsPerSecond = unit{"k/s", true}
	percent            = unit{"%", true}
	milliseconds       = unit{"ms", false}
	megabytes          = unit{"MB", false}
	kilobytes          = unit{"kB", false}
	bytesEach          = unit{"B", false}
	times              = unit{"times", false}
)

// run goes on after a row fails, and leaves that row out of the table.
func (s suite) run(o *options, machine cores, contenders []contender) (*table, error) {
	if s.contenders != nil {
		contenders = s.contenders(slices.Clone(contenders))
	}
	results := &table{suite: s, contenders: contenders}
	serverCores := machine[:1]
	clientCores := machine[1:2]
	if s.unpinned {
		serverCores = machine
		clientCores = machine
	}
	if err := clientCores.pinSelf(); err != nil {
		return results, err
	}
	var failures error
	for _, r := range s.rows {
		if o.rows.MatchString(r.name) {
			lines, err := s.runRow(r, trial{options: o, cores: serverCores, rowName: r.name}, contenders)
			results.lines = append(results.lines, lines...)
			failures = errors.Join(failures, err)
		}
	}
	return results, failures
}

func (s suite) runRow(r row, blank trial, contenders []contender) (lines []line, err error) {
	rounds := cmp.Or(blank.rounds, usualRounds)
	if s.long {
		rounds = cmp.Or(blank.rounds, 1)
	}
	for round := range rounds {
		for turn := range contenders {
			who := (turn + round) % len(contenders) // nobody is always first
			t := blank
			t.contender = contenders[who]
			if s.varied {
				t.variation = vary(t.seed, round)
			}
			if err := errors.Join(r.measure(&t), t.end()); err != nil {
				return nil, fmt.Errorf("%s, %s, %s: %w", s.name, r.name, t.contender.name, err)
			}
			for i, result := range t.samples {
				if i == len(lines) {
					lines = append(lines, make(line, len(contenders)))
				}
				lines[i][who] = append(lines[i][who], result)
				log.Printf("%s, %s, %s: %s %s", s.name, result.name, t.contender.name, figure(result.value), result.unit.name)
			}
		}
	}
	return lines, nil
}

func varied(suites []suite) []suite {
	for i := range suites {
		suites[i].varied = true
	}
	return suites
}
