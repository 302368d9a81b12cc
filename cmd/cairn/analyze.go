package main

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/tools/analyze"
	"github.com/cairn/cairn/tools/analyze/page"
	"github.com/cairn/cairn/tools/plural"
)

// The length of the lists: on a terminal, in JSON or HTML, and at most.
const (
	shortTop   = 10
	longTop    = 100
	longestTop = 2000
)

type analyzeCommand struct {
	Sources    []string `arg:"" name:"source" help:"What to read. Several, such as the shards of a cluster, are added up."`
	HTML       string   `placeholder:"FILE" help:"Write the report to a new HTML file, which needs no network."`
	Top        *int     `placeholder:"N" help:"The length of each list: by default 10, or 100 with --json or --html."`
	Separators string   `default:":/|" help:"The characters that end a part of a key's name."`
	sourceFlags
	jsonFlag
}

func (*analyzeCommand) Help() string {
	return `One pass gives totals, the biggest keys, histograms, an expiry timeline, patterns of names with their ids folded, ` +
		`and findings with remedies. Memory is estimated for Cairn and for Redis 8.8. ` + sourceHelp + " " + momentHelp + `

Examples:

  cairn analyze dump.rdb
  cairn analyze shard-*.rdb.gz --html report.html
  cairn analyze cairn-data --snapshot --json | jq '.findings[].title'
  cairn analyze redis://localhost:6379 --separators :.`
}

// Validate is called by the parser, so that a mistake shows before a long read.
func (c *analyzeCommand) Validate() error {
	if c.Top != nil && (*c.Top < 1 || *c.Top > longestTop) {
		return fmt.Errorf("--top must be from 1 to %d", longestTop)
	}
	if c.HTML == "-" {
		return errors.New("--html takes a file's name, and cannot be standard output")
	}
	if !analyze.AreSeparators(c.Separators) {
		return errors.New("--separators takes ASCII punctuation and spaces, except *")
	}
	return c.checkSources(c.Sources)
}

func (c *analyzeCommand) Run() error {
	if c.HTML == "" {
		report, err := c.analyze()
		if err != nil {
			return err
		}
		return c.print(report)
	}
	if err := persist.CheckApart(disk.OS, c.HTML); err != nil {
		return err
	}
	var report *analyze.Report
	if err := disk.PublishNew(disk.OS, c.HTML, func(f disk.File) (err error) {
		if report, err = c.analyze(); err != nil {
			return err
		}
		var html bytes.Buffer
		if err = page.Write(&html, report, c.args()); err == nil {
			_, err = html.WriteTo(f)
		}
		return err
	}); err != nil {
		return err
	}
	if c.JSON {
		return c.print(report)
	}
	_, err := fmt.Printf("Wrote %s: %s, %s.\n", c.HTML, analyze.Counted(report.Keys, "key"), plural.Of(len(report.Findings), "finding"))
	return err
}

func (c *analyzeCommand) analyze() (*analyze.Report, error) {
	top := shortTop
	if c.Top != nil {
		top = *c.Top
	} else if c.JSON || c.HTML != "" {
		top = longTop
	}
	analysis := analyze.New(analyze.Options{Separators: c.Separators, Top: top})
	options := analyze.SourceOptions
	options.Others = len(c.Sources) - 1
	for _, path := range c.Sources {
		if err := c.read(path, "analyzing", options, analysis.Add); err != nil {
			return nil, err
		}
	}
	return analysis.Report(), nil
}
