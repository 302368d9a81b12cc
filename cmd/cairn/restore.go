package main

import "github.com/cairn/cairn/tools/restore"

type restoreCommand struct {
	Source          string            `arg:"" help:"A data directory, snapshot, backup, RDB file, Redis AOF or JSON Lines; - for standard input."`
	To              string            `required:"" placeholder:"NEWDIR" help:"A directory that is missing or empty."`
	Deadlines       restore.Deadlines `enum:"keep,shift,drop" default:"keep" help:"keep them, shift them by the time since the restored moment, or drop them."`
	DropUnsupported bool              `help:"Leave out types that Cairn does not serve, in place of stopping."`
	DryRun          bool              `help:"Read everything and report, but write nothing."`
	momentFlags
	jsonFlag
}

func (*restoreCommand) Help() string {
	return `Nothing is overwritten, and the source is not changed; its server may be running. ` +
		`The data must fit in memory. ` + momentHelp + `

Examples:

  cairn restore cairn-data --to rewound --at '10m ago'
  cairn restore cairn-data --to rewound --before 81234 --deadlines shift
  cairn restore monday.tar.zst --to cairn-data
  cairn restore dump.rdb --to cairn-data`
}

func (c *restoreCommand) Run() error {
	bar := newProgressBar("restoring")
	restored, err := restore.Run(restore.Options{
		Source: c.Source, To: c.To, Until: c.until(), Deadlines: c.Deadlines,
		DropUnsupported: c.DropUnsupported, DryRun: c.DryRun, Progress: bar.set,
	})
	bar.close()
	if err != nil {
		return err
	}
	return c.print(restored)
}
