package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/cairn/cairn/tools/diff"
	"github.com/cairn/cairn/tools/source"
)

type diffCommand struct {
	A               string `arg:"" help:"The earlier source, to which --at and --before apply."`
	B               string `arg:"" optional:"" help:"The later source. With --at or --before it is by default A as it is now."`
	IgnoreDeadlines bool   `help:"Do not count another deadline as a change."`
	Summary         bool   `help:"Print only the totals and the prefixes."`
	Separator       string `default:":" help:"What ends a part of a key's name."`
	Depth           uint8  `default:"1" help:"How many parts make a prefix."`
	sourceFlags
	jsonFlag
}

func (*diffCommand) Help() string {
	return `Keys are compared by content, whatever their encoding. The exit status is 0 if the sources are the same, ` +
		`1 if they differ, and 2 on an error. With --json each change is a line, and the summary is the last. Each ` + sourceHelp + " " + momentHelp + `

Examples:

  cairn diff monday.rdb tuesday.rdb.gz
  cairn diff dump.rdb cairn-data --summary --depth 2
  cairn diff cairn-data --at '10m ago'`
}

// Validate is called by the parser.
func (c *diffCommand) Validate() error {
	if c.B == "" && c.until().IsEnd() {
		return errors.New("give a second source, or --at or --before to compare one with its past")
	}
	return nil
}

// troubleError is a failure to compare, whose status is not that of a difference.
type troubleError struct{ error }

func (troubleError) ExitCode() int { return usageStatus }

func (c *diffCommand) Run() error {
	out := bufio.NewWriter(os.Stdout)
	summary, err := c.compare(out)
	if err == nil && c.JSON {
		err = json.NewEncoder(out).Encode(summary)
	} else if err == nil {
		summary.WriteText(out)
	}
	if err = errors.Join(err, out.Flush()); err != nil {
		return troubleError{err}
	}
	if summary.Differs() {
		return exitStatus(1)
	}
	return nil
}

func (c *diffCommand) compare(out *bufio.Writer) (summary *diff.Summary, err error) {
	later := cmp.Or(c.B, c.A)
	if c.A == source.Stdin && later == source.Stdin {
		return nil, errors.New("only one source can be standard input")
	}
	report := func(change *diff.Change) (err error) {
		switch {
		case c.Summary:
		case c.JSON:
			err = json.NewEncoder(out).Encode(change)
		default:
			_, err = fmt.Fprintln(out, change)
		}
		return err
	}
	options := diff.Options{IgnoreDeadlines: c.IgnoreDeadlines, Separator: c.Separator, Depth: int(c.Depth)}
	err = c.read(c.A, "", source.Options{Rewind: true}, func(a *source.Source) error {
		defer warnOfOmissions(a)
		return c.snapshotFlag.read(later, "comparing", source.Options{Rewind: true}, func(b *source.Source) (err error) {
			defer warnOfOmissions(b)
			summary, err = diff.Compare(a, b, options, report)
			return err
		})
	})
	return summary, err
}
