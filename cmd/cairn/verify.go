package main

import "github.com/cairn/cairn/tools/verify"

type verifyCommand struct {
	Source string `arg:"" help:"A data directory, snapshot, backup, RDB file, Redis AOF, JSON Lines or a server's URL; - for standard input."`
	Replay bool   `help:"Also load the source in memory, as a server would."`
	jsonFlag
}

func (*verifyCommand) Help() string {
	return `It checks every checksum, the history's too, and that the log continues the snapshot. ` +
		`It changes nothing, and a server may be running. The exit status is 1 if anything is damaged.

Examples:

  cairn verify cairn-data
  cairn verify monday.tar.zst --replay`
}

func (c *verifyCommand) Run() error {
	bar := newProgressBar("verifying")
	verdict := verify.Run(c.Source, verify.Options{Replay: c.Replay, Progress: bar.set})
	bar.close()
	if err := c.print(verdict); err != nil || verdict.Sound {
		return err
	}
	return exitStatus(1)
}
