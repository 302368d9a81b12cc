package main

import "github.com/cairn/cairn/tools/repair"

type repairCommand struct {
	Source string `arg:"" help:"A damaged data directory; or Redis's RDB file, AOF, manifest or directory; or a server's URL. It is not changed."`
	To     string `required:"" placeholder:"NEWDIR" help:"A directory that is missing or empty."`
	Prefix bool   `help:"Stop at the first lost record or command, in place of keeping the writes that follow it."`
	jsonFlag
}

// lossyStatus tells a script that the new directory was made, but is not exact.
const lossyStatus = 3

func (*repairCommand) Help() string {
	return `The exit status is 0 if nothing was lost, and 3 if the new directory was made with losses.

Examples:

  cairn repair cairn-data --to repaired
  cairn repair appendonlydir --to repaired --prefix
  cairn repair dump.rdb --to repaired; cairn export repaired --out sound.rdb`
}

func (c *repairCommand) Run() error {
	bar := newProgressBar("repairing")
	repaired, err := repair.Run(c.Source, c.To, c.Prefix)
	bar.close()
	if err != nil {
		return err
	}
	if err := c.print(repaired); err != nil || repaired.Exact {
		return err
	}
	return exitStatus(lossyStatus)
}
