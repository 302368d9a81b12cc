package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/tools/live"
	"github.com/cairn/cairn/tools/moment"
	"github.com/cairn/cairn/tools/source"
)

const sourceHelp = `SOURCE is a data directory (its server may be running), a snapshot, a backup, an RDB file, ` +
	`a Redis AOF, JSON Lines, or a running server as redis[s]://[user:password@]host[:port][/database]. A file may be compressed with gzip or zstd, and - is standard input. ` +
	`Keys that were already due at the source's time are left out.`

const momentHelp = `--at and --before rewind a data directory or a backup. TIME is ` + moment.Help + `.`

// momentFlags are part of every subcommand that can read a source as it once was.
type momentFlags struct {
	At     moment.Flag  `xor:"moment" placeholder:"TIME" help:"Take the data as it was after the writes logged by then."`
	Before recordNumber `xor:"moment" placeholder:"SEQ" help:"Take the data as it was before this record, as numbered by cairn log."`
}

func (f momentFlags) until() recovery.Until {
	return recovery.Until{Time: f.At.Time, Before: uint64(f.Before)}
}

func (f momentFlags) checkSources(paths []string) error {
	if f.Before != 0 && len(paths) > 1 {
		return errors.New("each source numbers its records in its own way, so --before takes only one: use --at")
	}
	if at := slices.Index(paths, source.Stdin); at >= 0 && slices.Contains(paths[at+1:], source.Stdin) {
		return errors.New("only one source can be standard input")
	}
	return nil
}

// recordNumber is 0 if none was given.
type recordNumber uint64

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *recordNumber) UnmarshalText(text []byte) error {
	seq, err := strconv.ParseUint(string(text), 10, 64)
	if err != nil || seq == 0 {
		return fmt.Errorf("%q is no record: they are numbered from 1, in the first column of `cairn log`", text)
	}
	*n = recordNumber(seq)
	return nil
}

// snapshotFlag is part of every subcommand that walks a source's keys.
type snapshotFlag struct {
	Snapshot bool `xor:"moment" help:"Read the newest snapshot of a data directory, backup or AOF piece by piece, in place of replaying its log in memory."`
}

// read runs use on the source at path, with a progress bar unless label is empty.
func (f snapshotFlag) read(path, label string, options source.Options, use func(*source.Source) error) error {
	var bar progressBar
	if label != "" {
		bar = newProgressBar(label)
	}
	options.Snapshot = f.Snapshot
	options.Progress = bar.set
	src, err := source.Open(path, options)
	if err != nil {
		bar.close()
		return err
	}
	err = errors.Join(use(src), src.Close())
	bar.close()
	for _, warning := range src.Warnings() {
		fmt.Fprintf(os.Stderr, "cairn: %s: %s\n", src.Path, warning)
	}
	return err
}

// sourceFlags choose which state of a source is read.
type sourceFlags struct {
	snapshotFlag
	momentFlags
}

func (f sourceFlags) read(path, label string, options source.Options, use func(*source.Source) error) error {
	options.Until = f.until()
	return f.snapshotFlag.read(path, label, options, use)
}

// args are the flags again, for a later command that is to read the same state.
func (f sourceFlags) args() []string {
	switch {
	case f.Snapshot:
		return []string{"--snapshot"}
	case f.Before != 0:
		return []string{"--before", strconv.FormatUint(uint64(f.Before), 10)}
	case !f.At.IsZero():
		return []string{"--at", f.At.Format(time.RFC3339Nano)}
	}
	return nil
}

// besideOutput is the label for a subcommand that prints as it reads, which a bar would garble on a terminal.
func besideOutput(label string) string {
	if isTerminal(os.Stdout) {
		return ""
	}
	return label
}

// hidePasswords is for a message that may repeat an argument, or the value in a flag.
func hidePasswords(message string, args []string) string {
	for _, arg := range args {
		if _, value, isFlag := strings.Cut(arg, "="); isFlag && !live.MayBeURL(arg) {
			arg = value
		}
		if live.MayBeURL(arg) {
			name := live.Name(arg)
			message = strings.NewReplacer(strconv.Quote(arg), strconv.Quote(name), arg, name).Replace(message)
		}
	}
	return message
}

func warnOfOmissions(src *source.Source) {
	for _, omission := range src.Omissions {
		fmt.Fprintf(os.Stderr, "cairn: %s: left out: %v\n", src.Path, omission)
	}
}
