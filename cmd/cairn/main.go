// Cairn is a Redis-compatible server that loses nothing it has acknowledged,
// and the tools that inspect, back up and rewind its data.
package main

import (
	"errors"
	"fmt"
	"os"
	"reflect"

	"github.com/alecthomas/kong"
)

// cli lists the subcommands. Each has a file of its own, and a Run method.
type cli struct {
	Serve serveCommand `cmd:"" passthrough:"" help:"Run the server."`
	Ping  pingCommand  `cmd:"" help:"Check that a running server is ready, for a health check."`

	Cluster clusterCommand `cmd:"" help:"Show and change a replicated group."`

	Inspect inspectCommand `cmd:"" help:"Tell what a source is, and count its keys."`
	Analyze analyzeCommand `cmd:"" help:"Show what takes the memory of a source, and what to do about it."`
	Get     getCommand     `cmd:"" help:"Show one key of a source."`
	Dump    dumpCommand    `cmd:"" help:"Write a source's keys as JSON Lines, CSV or commands."`
	Diff    diffCommand    `cmd:"" help:"List the keys that differ between two sources."`
	Export  exportCommand  `cmd:"" help:"Write a source as an RDB file that Redis or Valkey loads."`

	Log     logCommand     `cmd:"" help:"List the writes in the history of a data directory or a backup."`
	Restore restoreCommand `cmd:"" help:"Build a new data directory from any sources, as of any moment."`
	Backup  backupCommand  `cmd:"" help:"Copy a data directory to one verified file."`
	Verify  verifyCommand  `cmd:"" help:"Check every checksum of a source."`
	Repair  repairCommand  `cmd:"" help:"Save what can be saved of a damaged data directory, RDB file or AOF."`

	Crashtest crashtestCommand `cmd:"" help:"Crash a server again and again, and check that it loses nothing."`

	Version versionCommand `cmd:"" help:"Print the version."`
}

// usageStatus is the exit status for a command line that cannot be understood, as in diff(1).
const usageStatus = 2

func main() {
	parser := kong.Must(&cli{},
		kong.Name("cairn"),
		kong.Description("A Redis-compatible server that loses nothing it has acknowledged, and tools for its data and Redis's."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.KindMapper(reflect.String, kong.MapperFunc(decodeVerbatim)),
	)
	command, err := parse(parser, os.Args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "cairn: %v\nTry `cairn --help`.\n", hidePasswords(err.Error(), os.Args))
		os.Exit(usageStatus)
	}
	if err := command.Run(); err != nil {
		os.Exit(report(err))
	}
}

func parse(parser *kong.Kong, commandLine []string) (*kong.Context, error) {
	args, err := ownArgs(commandLine[0], commandLine[1:])
	if err != nil {
		return nil, err
	}
	return parser.Parse(args)
}

// decodeVerbatim stands in for the parser's own way with strings. That passes them through JSON,
// which replaces the bytes that are not UTF-8: in a key, a path or a password.
func decodeVerbatim(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err == nil {
		target.SetString(token.String())
	}
	return err
}

// report prints err, unless it has no text, and returns the exit status: 1, or what its ExitCode method says.
func report(err error) int {
	if text := err.Error(); text != "" {
		fmt.Fprintln(os.Stderr, "cairn:", escapeControls(hidePasswords(text, os.Args)))
	}
	var coded kong.ExitCoder
	if errors.As(err, &coded) {
		return coded.ExitCode()
	}
	return 1
}
