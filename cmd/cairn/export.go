package main

import (
	"errors"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine/version"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/export"
	"github.com/cairn/cairn/tools/source"
)

type exportCommand struct {
	Source          string      `arg:"" help:"What to read."`
	Out             string      `required:"" placeholder:"FILE.rdb" help:"A new file."`
	RDBVersion      rdb.Version `name:"rdb-version" placeholder:"N" help:"9 (Redis 5 to 6.2), 11 (Redis 7.2 and every Valkey), 12 (7.4), 13 (8.6), 14 (8.8 and 8.10), 80 (Valkey 9) or 81 (Valkey 9.2). By default the oldest from 11 up that holds the data."`
	DropUnsupported bool        `help:"Leave out what that version cannot hold, in place of stopping."`
	sourceFlags
	jsonFlag
}

func (*exportCommand) Help() string {
	return sourceHelp + " " + momentHelp + `

Examples:

  cairn export cairn-data --out dump.rdb
  cairn export cairn-data --out morning.rdb --at '2027-01-02 09:00'
  cairn export redis-8.rdb --out valkey.rdb --rdb-version 80
  cairn export valkey.rdb --out redis-6.rdb --rdb-version 9 --drop-unsupported`
}

func (c *exportCommand) Run() error {
	if c.Out == "-" {
		return errors.New("--out takes a file's name, and cannot be standard output")
	}
	var written export.Result
	if err := c.read(c.Source, "exporting", source.Options{Rewind: true}, func(src *source.Source) (err error) {
		written, err = export.Write(disk.OS, c.Out, src, export.Options{Version: c.RDBVersion, Drop: c.DropUnsupported, CairnVersion: version.Cairn()})
		return err
	}); err != nil {
		return err
	}
	return c.print(written)
}
