package main

import (
	"errors"

	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/tools/moment"
	"github.com/cairn/cairn/tools/restore"
)

type restoreCommand struct {
	Source          string            `arg:"" help:"A data directory, snapshot, backup, RDB file, Redis AOF or JSON Lines; - for standard input."`
	To              string            `required:"" placeholder:"NEWDIR" help:"A directory that is missing or empty."`
	At              moment.Flag       `xor:"moment" placeholder:"TIME" help:"Stop after the writes logged by then."`
	Before          *uint64           `xor:"moment" placeholder:"SEQ" help:"Stop before this record, as numbered by cairn log."`
	Deadlines       restore.Deadlines `enum:"keep,shift,drop" default:"keep" help:"keep them, shift them by the time since the restored moment, or drop them."`
	DropUnsupported bool              `help:"Leave out types that Cairn does not serve, in place of stopping."`
	DryRun          bool              `help:"Read everything and report, but write nothing."`
	jsonFlag
}

func (*restoreCommand) Help() string {
	return `Nothing is overwritten, and the source is not changed; its server may be running. ` +
		`The data must fit in memory. TIME is ` + moment.Help + `.

Examples:

  cairn restore cairn-data --to rewound --at '10m ago'
  cairn restore cairn-data --to rewound --before 81234 --deadlines shift
  cairn restore monday.tar.zst --to cairn-data
  cairn restore dump.rdb --to cairn-data`
}

func (c *restoreCommand) Run() error {
	until := recovery.Until{Time: c.At.Time}
	if c.Before != nil {
		if until.Before = *c.Before; until.Before == 0 {
			return errors.New("--before 0 is no moment: records are numbered from 1")
		}
	}
	bar := newProgressBar("restoring")
	restored, err := restore.Run(restore.Options{
		Source: c.Source, To: c.To, Until: until, Deadlines: c.Deadlines,
		DropUnsupported: c.DropUnsupported, DryRun: c.DryRun, Progress: bar.set,
	})
	if bar.close(); err != nil {
		return err
	}
	return c.print(restored)
}
