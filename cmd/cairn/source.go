package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/cairn/cairn/tools/source"
)

const sourceHelp = `SOURCE is a data directory (its server may be running), a snapshot, a backup, an RDB file, ` +
	`a Redis AOF or JSON Lines. A file may be compressed with gzip or zstd, and - is standard input. ` +
	`Keys that were already due at the source's time are left out.`

// snapshotFlag is part of every subcommand that reads a source.
type snapshotFlag struct {
	Snapshot bool `help:"Stream the newest snapshot of a data directory, backup or AOF, in place of replaying its log in memory."`
}

// read runs use on the source at path, with a progress bar unless label is empty.
func (f snapshotFlag) read(path, label string, options source.Options, use func(*source.Source) error) error {
	var bar progressBar
	if label != "" {
		bar = newProgressBar(label)
	}
	defer bar.close()
	options.Snapshot, options.Progress = f.Snapshot, bar.set
	src, err := source.Open(path, options)
	if err != nil {
		return err
	}
	return errors.Join(use(src), src.Close())
}

// besideOutput is the label for a subcommand that prints as it reads, which a bar would garble on a terminal.
func besideOutput(label string) string {
	if isTerminal(os.Stdout) {
		return ""
	}
	return label
}

func warnOfOmissions(src *source.Source) {
	for _, omission := range src.Omissions {
		fmt.Fprintf(os.Stderr, "cairn: %s: left out: %v\n", src.Path, omission)
	}
}
