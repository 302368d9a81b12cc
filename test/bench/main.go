//go:build linux

package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

type options struct {
	suites   []string
	rows     *regexp.Regexp
	servers  []string
	rounds   int
	duration time.Duration
	sustain  time.Duration
	scale    float64
	seed     uint64
	byCPU    bool
	dir      string
	binary   string
	extra    []string
}

func main() {
	log.SetFlags(0)
	o := options{rows: regexp.MustCompile("")}
	list := flag.Bool("list", false, "name the suites and their rows")
	suites := flag.String("suite", "", "suites to run, separated by commas (default: all but the long ones)")
	servers := flag.String("servers", "cairn,redis,valkey", "servers to run")
	extra := flag.String("directives", "", "further directives for Cairn")
	flag.Func("row", "run only the rows that match this regular expression", func(pattern string) (err error) {
		o.rows, err = regexp.Compile(pattern)
		return err
	})
	flag.IntVar(&o.rounds, "rounds", 0, "rounds for each row (default: 3, or 1 in a long suite)")
	flag.DurationVar(&o.duration, "duration", time.Second, "how long one round measures throughput")
	flag.DurationVar(&o.sustain, "sustain", 10*time.Minute, "how long one round of the sustained suite writes")
	flag.Float64Var(&o.scale, "scale", 1, "multiplies the numbers of keys and elements")
	flag.Uint64Var(&o.seed, "seed", 0, "decides how the rounds vary (default: drawn, and printed)")
	flag.BoolVar(&o.byCPU, "cpu", false, "count commands per second of the server's CPU time, for a busy machine")
	flag.StringVar(&o.dir, "dir", "", "where the servers keep their data (default: the temporary directory)")
	flag.StringVar(&o.binary, "binary", "", "the Cairn to measure (default: built from this tree)")
	flag.Parse()
	o.suites = strings.FieldsFunc(*suites, func(r rune) bool { return r == ',' })
	o.servers, o.extra = strings.Split(*servers, ","), strings.Fields(*extra)

	if *list {
		listSuites()
	} else if err := run(&o); err != nil {
		log.Fatal(err)
	}
}

func allSuites() []suite {
	return slices.Concat(throughputSuites(), settingSuites(), familySuites(), snapshotSuites(), replicationSuites(), groupSuites(), syncMemorySuites(), memorySuites(), stallSuites(), crowdSuites(), cacheSuites(), limitSuites(), toolSuites(), operationSuites(), scriptSuites(), longSuites())
}

func listSuites() {
	for _, s := range allSuites() {
		fmt.Printf("%s: %s\n", s.name, s.title)
		for _, r := range s.rows {
			fmt.Printf("    %s\n", r.name)
		}
	}
}

func run(o *options) error {
	suites := allSuites()
	for _, name := range o.suites {
		if !slices.ContainsFunc(suites, func(s suite) bool { return s.name == name }) {
			return fmt.Errorf("there is no suite %q; -list names them", name)
		}
	}
	machine, err := findCores()
	if err != nil {
		return err
	}
	contenders, err := findContenders(o)
	if err != nil {
		return err
	}
	if o.scale != 1 {
		fmt.Printf("Numbers of keys and elements are %g times those named.\n\n", o.scale)
	}
	o.seed = cmp.Or(o.seed, 1+rand.Uint64N(9999))
	fmt.Printf("Where rounds vary, under -seed %d they have:\n\n", o.seed)
	for round := range cmp.Or(o.rounds, usualRounds) {
		fmt.Printf("%d. %v\n", round+1, vary(o.seed, round))
	}
	fmt.Println()
	var failures error
	for _, s := range suites {
		if slices.Contains(o.suites, s.name) || len(o.suites) == 0 && !s.long {
			table, err := s.run(o, machine, contenders)
			table.write(os.Stdout)
			failures = errors.Join(failures, err)
		}
	}
	return failures
}
