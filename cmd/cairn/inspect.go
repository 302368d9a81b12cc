package main

import (
	"github.com/cairn/cairn/tools/inspect"
	"github.com/cairn/cairn/tools/source"
)

type inspectCommand struct {
	Source string `arg:"" help:"What to read."`
	snapshotFlag
	jsonFlag
}

func (*inspectCommand) Help() string {
	return sourceHelp + `

Examples:

  cairn inspect dump.rdb
  cairn inspect cairn-data --json
  REDISCLI_AUTH=secret cairn inspect 'rediss://reader@cache.internal:6380?tls-ca-cert-file=ca.pem'`
}

func (c *inspectCommand) Run() error {
	var report *inspect.Report
	if err := c.read(c.Source, "reading", source.Options{}, func(src *source.Source) (err error) {
		report, err = inspect.Read(src)
		return err
	}); err != nil {
		return err
	}
	return c.print(report)
}
