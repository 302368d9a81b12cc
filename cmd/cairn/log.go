package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/tools/moment"
	"github.com/cairn/cairn/tools/source"
	"github.com/cairn/cairn/tools/writes"
)

type logCommand struct {
	Source  string      `arg:"" help:"A data directory, whose server may be running, or a backup; - for standard input."`
	Key     *string     `placeholder:"K" help:"Only writes to this key, and FLUSHALL, FLUSHDB and SWAPDB."`
	Command string      `placeholder:"C" help:"Only this command, as it was logged: SPOP, for one, is logged as SREM, and a full sync as BREAK."`
	Since   moment.Flag `placeholder:"TIME" help:"Only writes from then on."`
	Until   moment.Flag `placeholder:"TIME" help:"Only writes up to then."`
	JSON    bool        `help:"Print JSON Lines, with nothing shortened."`
}

func (*logCommand) Help() string {
	return `Each line has the sequence number, time, database, cause (client, expired or evicted) and command. ` +
		`The commands of one transaction or script share a number. TIME is ` + moment.Help + `.

Examples:

  cairn log cairn-data --key user:42
  cairn log cairn-data --command flushall --since '2h ago'
  cairn log monday.tar.zst --key user:42`
}

// noteTruncation keeps an empty listing from passing for proof that nothing happened.
func noteTruncation(oldest aof.Segment) {
	fmt.Fprintf(os.Stderr, "cairn: the log reaches back only to %s (record %d), and further only around flushes and full syncs\n", oldest.Time.Format(recovery.TimeLayout), oldest.First)
}

func listWrites(path string, filter writes.Filter, visit func(*writes.Write) error) error {
	// A directory is read even if it is too damaged to be a source.
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return writes.List(disk.OS, path, filter, visit)
	}
	src, err := source.Open(path, source.Options{})
	if err != nil {
		return err
	}
	if src.Directory == nil {
		err = fmt.Errorf("%s: this %s has no log of Cairn's: give a data directory or a backup", src.Path, src.Format)
	} else {
		err = writes.List(src.Directory.FS, src.Directory.Path, filter, visit)
	}
	return errors.Join(err, src.Close())
}

func (c *logCommand) Run() error {
	filter := writes.Filter{Since: c.Since.Time, Until: c.Until.Time, Truncated: noteTruncation}
	if c.Key != nil {
		filter.Key = append([]byte{}, *c.Key...)
	}
	if c.Command != "" {
		filter.Command = []byte(c.Command)
	}
	format := (*writes.Write).AppendText
	if c.JSON {
		format = (*writes.Write).AppendJSON
	}
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	var line []byte
	err := listWrites(c.Source, filter, func(w *writes.Write) error {
		line = format(w, line[:0])
		_, err := out.Write(line)
		return err
	})
	return errors.Join(err, out.Flush())
}
