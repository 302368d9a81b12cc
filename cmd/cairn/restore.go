package main

import "github.com/cairn/cairn/tools/restore"

type restoreCommand struct {
	Sources         []string          `arg:"" name:"source" help:"What to read. Several, such as the shards of a cluster, are put together, and no two may have the same key."`
	To              string            `required:"" placeholder:"NEWDIR" help:"A directory that is missing or empty."`
	Deadlines       restore.Deadlines `enum:"keep,shift,drop" default:"keep" help:"keep them, shift them by the time since the restored moment, or drop them."`
	DropUnsupported bool              `help:"Leave out types that Cairn does not serve, in place of stopping."`
	DryRun          bool              `help:"Read everything and report, but write nothing."`
	momentFlags
	jsonFlag
}

func (*restoreCommand) Help() string {
	return `Nothing is overwritten, and no source is changed. The data must fit in memory. ` + sourceHelp + " " + momentHelp + `

Examples:

  cairn restore cairn-data --to rewound --at '10m ago'
  cairn restore cairn-data --to rewound --before 81234 --deadlines shift
  cairn restore monday.tar.zst --to cairn-data
  cairn restore dump.rdb --to cairn-data
  cairn restore shard-*.rdb --to cairn-data`
}

// Validate is called by the parser.
func (c *restoreCommand) Validate() error { return c.checkSources(c.Sources) }

func (c *restoreCommand) Run() error {
	bar := newProgressBar("restoring")
	restored, err := restore.Run(restore.Options{
		Sources: c.Sources, To: c.To, Until: c.until(), Deadlines: c.Deadlines,
		DropUnsupported: c.DropUnsupported, DryRun: c.DryRun, Progress: bar.set,
	})
	bar.close()
	if err != nil {
		return err
	}
	return c.print(restored)
}
