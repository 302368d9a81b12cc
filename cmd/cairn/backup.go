package main

import (
	"errors"
	"os"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/tools/backup"
)

type backupCommand struct {
	Dir string `arg:"" help:"A data directory; its server may be running."`
	Out string `required:"" placeholder:"FILE.tar.zst" help:"A new file, or - for standard output."`
	jsonFlag
}

func (*backupCommand) Help() string {
	return `The file holds every write that was acknowledged before the backup began. Every tool reads it, and restore makes a data directory of it.

Examples:

  cairn backup cairn-data --out monday.tar.zst
  cairn backup cairn-data --out - | ssh vault 'cat > monday.tar.zst'`
}

func (c *backupCommand) Run() (err error) {
	if c.Out == "-" && isTerminal(os.Stdout) {
		return errors.New("standard output is a terminal: redirect it, or give --out a file")
	}
	var written *backup.Result
	bar := newProgressBar("backing up")
	reportTo := os.Stdout
	if c.Out == "-" {
		written, err = backup.Write(disk.OS, c.Dir, os.Stdout, bar.set)
		reportTo = os.Stderr
	} else {
		written, err = backup.WriteFile(disk.OS, c.Dir, c.Out, bar.set)
	}
	bar.close()
	if err != nil {
		return err
	}
	return c.printTo(reportTo, written)
}
