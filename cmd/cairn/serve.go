package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/server"
	"github.com/cairn/cairn/engine/transport"
	"github.com/cairn/cairn/engine/version"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/recovery/node"
)

type serveCommand struct {
	Args []string `arg:"" optional:"" help:"[redis.conf] [-] [--directive value ...]"`
}

func (*serveCommand) Help() string {
	return `Settings have the names of Redis's directives, and the last value wins.
A - reads a configuration file from standard input.

Examples:

  cairn serve
  cairn serve --port 7000 --dir /var/lib/cairn
  cairn serve /etc/redis/redis.conf --appendfsync everysec`
}

// asksForHelp does not take a password for the flag.
func asksForHelp(args []string) bool {
	return slices.Contains(args, "--help") && !slices.Contains(config.SecretArgs(args), "--help")
}

func (c *serveCommand) Run(line *kong.Context) error {
	// The parser passes everything through, its own flag too.
	if asksForHelp(c.Args) || slices.Equal(c.Args, []string{"-h"}) {
		return line.PrintUsage(false)
	}
	if slices.Equal(c.Args, []string{"--version"}) || slices.Equal(c.Args, []string{"-v"}) {
		return printServerVersion()
	}
	args := concealArgs(len(c.Args))
	var input bytes.Buffer
	start := config.Start{Defaults: os.Getenv(config.DefaultsVariable), Args: args, Input: io.TeeReader(os.Stdin, &input)}
	settings, err := start.Load()
	if err != nil {
		return err
	}
	if mustDetach(settings) {
		return detach(args, &input)
	}
	// A relative logfile lies in dir, which may be yet to be made.
	if settings.LogFile != "" && filepath.Dir(settings.LogFile) == settings.Get("dir")[0].Value {
		if err := disk.MkdirAll(disk.OS, settings.Dir); err != nil {
			return err
		}
	}
	log, err := openServerLog(settings, systemSyslog)
	if err != nil {
		return err
	}
	defer log.flush()
	announce(settings, log.Logger)
	err = serve(settings, log)
	if err != nil && (settings.LogFile != "" || settings.Syslog) {
		log.Error("the server cannot go on", "error", err)
	}
	return err
}

func announce(c *config.Config, logger *slog.Logger) {
	logger.Info("Cairn is starting", "version", version.Cairn(), "pid", os.Getpid(), "appendfsync", c.Fsync())
	if ignored := c.Ignored(); len(ignored) > 0 {
		logger.Info("these directives have no meaning in Cairn", "directives", ignored)
	}
}

func serve(c *config.Config, log *serverLog) (err error) {
	logger := log.Logger
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	defer signal.Stop(signals)

	if err := confineToCPUs(c.CPUs()); err != nil {
		return fmt.Errorf("server-cpulist: %w", err)
	}
	var score oomScore
	if err := score.follow(c); err != nil {
		return err
	}
	transport.RestrictSuites(c.TLS.Suites)
	releaseProgram()
	exit := func(err error) {
		// Those who wait for the log must not be answered, and a clean stop would need the log too.
		logger.Error("the log is lost; exiting", "error", err)
		log.flush()
		os.Exit(1)
	}
	assembly, err := node.Assemble(node.Plan{
		Options:  recovery.Options{Config: c, Logger: logger, Fatal: exit, OpenStore: openEtcd},
		Network:  server.Options{Loops: provideForLoops(c), MustListen: true},
		Profiles: profiles(),
		OnConfig: []func(*config.Config) error{score.follow, log.follow},
	})
	if err != nil {
		return err
	}
	defer writePIDFile(c, logger)()

	var crashes crashLog
	if err = releaseParent(); err == nil {
		crashes.follow(c)
		stopTending := tendProcess(assembly.Parts.Engine, &crashes, &score)
		defer tendMemory(assembly.Parts.Engine)()
		err = run(assembly, signals, logger)
		stopTending()
	}
	notifySupervisor(c, logger, "STOPPING=1")
	if err = errors.Join(err, assembly.Halt()); err == nil {
		logger.Info("stopped")
	}
	// This is not deferred, since a panic runs deferred calls before it is reported.
	crashes.stop()
	return err
}

// tendInterval is how soon the process follows a rotation of its log file, or a change of role.
const tendInterval = 200 * time.Millisecond

// tendProcess follows the changes of which nobody tells the process.
func tendProcess(e *engine.Engine, crashes *crashLog, score *oomScore) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for ctx.Err() == nil {
			crashes.follow(e.Config())
			if err := score.followRole(e.Config()); err != nil {
				e.Logger().Warn("the score for the OOM killer stays that of the old role", "error", err)
			}
			time.Sleep(tendInterval)
		}
	}()
	return stop
}

// requestOf is the SHUTDOWN that a signal stands for.
func requestOf(received os.Signal, c *config.Config) engine.Shutdown {
	options := c.OnSIGTERM
	if received == syscall.SIGINT {
		options = c.OnSIGINT
	}
	return engine.Shutdown{
		Save: options&config.StopSave != 0, NoSave: options&config.StopNoSave != 0,
		Now: options&config.StopNow != 0, Force: options&config.StopForce != 0,
	}
}

// readyMessage is Redis's, with the mark of its level, since test containers wait for that very text.
func readyMessage(c *config.Config) string {
	kind := "unix"
	if c.Port != 0 {
		kind = "tcp"
	} else if c.TLS.Port != 0 {
		kind = "tls"
	}
	return "* Ready to accept connections " + kind
}

// run loads the data and returns when it is time to stop.
func run(assembly *node.Assembly, signals chan os.Signal, logger *slog.Logger) error {
	e := assembly.Parts.Engine
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	loaded := make(chan error, 1)
	go func() { loaded <- assembly.Load(ctx) }()
	for {
		var request engine.Shutdown
		select {
		case err := <-loaded:
			if err != nil {
				return err
			}
			loaded = nil
			c := e.Config()
			logger.Info(readyMessage(c), "port", c.Port)
			notifySupervisor(c, logger, "READY=1")
			continue
		case err := <-assembly.Parts.Refused():
			return err
		case request = <-e.ShutdownRequested():
		case received := <-signals:
			request = requestOf(received, e.Config())
			signal.Stop(signals) // A second signal ends the process at once.
		}
		if loaded != nil {
			cancel()
			if err := <-loaded; errors.Is(err, context.Canceled) {
				return nil
			} else if err != nil {
				return err
			}
		}
		if assembly.Parts.PrepareToStop(request) {
			return nil
		}
		signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	}
}
