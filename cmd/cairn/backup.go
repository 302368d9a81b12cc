package main

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/tools/backup"
	"github.com/cairn/cairn/tools/live"
	"github.com/cairn/cairn/tools/restore"
	"github.com/cairn/cairn/tools/source"
)

type backupCommand struct {
	Source string `arg:"" help:"A data directory, whose server may be running, or the URL of a server, whose data must then fit in memory."`
	Out    string `required:"" placeholder:"FILE.tar.zst" help:"A new file, or - for standard output."`
	jsonFlag
}

func (*backupCommand) Help() string {
	return `The file holds every write that was acknowledged before the backup began. Every tool reads it, and restore makes a data directory of it.

Examples:

  cairn backup cairn-data --out monday.tar.zst
  cairn backup cairn-data --out - | ssh vault 'cat > monday.tar.zst'
  cairn backup redis://cache.internal --out monday.tar.zst`
}

func (c *backupCommand) write(out io.Writer, bar progressBar) (*backup.Result, error) {
	if !live.IsURL(c.Source) {
		return backup.Write(disk.OS, c.Source, out, bar.set)
	}
	began := time.Now()
	src, err := source.Open(c.Source, source.Options{Progress: bar.set})
	if err != nil {
		return nil, err
	}
	fsys, dir, err := restore.InMemory(src)
	if err = errors.Join(err, src.Close()); err != nil {
		return nil, err
	}
	warnOfOmissions(src)
	written, err := backup.WriteAsOf(began, fsys, dir, out, bar.set)
	if err == nil {
		written.Warnings = append(written.Warnings, src.Warnings()...)
	}
	return written, err
}

func (c *backupCommand) Run() (err error) {
	if c.Out == "-" && isTerminal(os.Stdout) {
		return errors.New("standard output is a terminal: redirect it, or give --out a file")
	}
	var written *backup.Result
	bar := newProgressBar("backing up")
	write := func(out io.Writer) (*backup.Result, error) { return c.write(out, bar) }
	reportTo := os.Stdout
	if c.Out == "-" {
		written, err = write(os.Stdout)
		reportTo = os.Stderr
	} else {
		written, err = backup.WriteFile(disk.OS, c.Out, write)
	}
	bar.close()
	if err != nil {
		return err
	}
	return c.printTo(reportTo, written)
}
