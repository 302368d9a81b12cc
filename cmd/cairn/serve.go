package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/monitoring"
	"github.com/cairn/cairn/engine/server"
	"github.com/cairn/cairn/recovery"
)

type serveCommand struct {
	Args []string `arg:"" optional:"" help:"[redis.conf] [--directive value ...]"`
}

func (*serveCommand) Help() string {
	return `Settings have the names of Redis's directives, and the last value wins.

Examples:

  cairn serve
  cairn serve --port 7000 --dir /var/lib/cairn
  cairn serve /etc/redis/redis.conf --appendfsync everysec`
}

func (c *serveCommand) Run(line *kong.Context) error {
	// The parser passes everything through, its own flag too.
	if slices.Contains(c.Args, "--help") || slices.Equal(c.Args, []string{"-h"}) {
		return line.PrintUsage(false)
	}
	settings, err := config.Load(c.Args)
	if err != nil {
		return err
	}
	if mustDetach(settings) {
		return detach()
	}
	level := new(slog.LevelVar)
	level.Set(settings.LogLevel)
	logger, err := newLogger(settings, level)
	if err != nil {
		return err
	}
	announce(settings, logger)
	err = serve(settings, logger, level)
	if err != nil && settings.LogFile != "" {
		logger.Error("the server cannot go on", "error", err)
	}
	return err
}

func announce(c *config.Config, logger *slog.Logger) {
	logger.Info("Cairn is starting", "version", engine.Version(), "pid", os.Getpid(), "appendfsync", c.Fsync())
	if !c.AppendOnly {
		logger.Info("every write is logged even under `appendonly no`, and synced as `appendfsync` says", "appendfsync", c.Fsync())
	}
	if ignored := c.Ignored(); len(ignored) > 0 {
		logger.Info("these directives have no meaning in Cairn", "directives", ignored)
	}
}

func serve(c *config.Config, logger *slog.Logger, level *slog.LevelVar) (err error) {
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	defer signal.Stop(signals)

	node, err := recovery.Prepare(recovery.Options{Config: c, Logger: logger, Fatal: func(err error) {
		// Those who wait for the log must not be answered, and a clean stop would need the log too.
		logger.Error("the log is lost; exiting", "error", err)
		os.Exit(1)
	}})
	if err != nil {
		return err
	}
	node.Engine.OnConfig(func(c *config.Config) error {
		level.Set(c.LogLevel)
		return nil
	})
	listener, err := server.Listen(node.Engine)
	if err != nil {
		return errors.Join(err, node.Close())
	}
	stopHTTP, err := monitoring.Listen(node.Engine)
	if err != nil {
		listener.Close()
		return errors.Join(err, node.Close())
	}
	defer writePIDFile(c, logger)()
	go listener.Serve()

	if err = releaseParent(); err == nil {
		err = run(node, signals, logger)
	}
	notifySupervisor(c, logger, "STOPPING=1")
	node.Engine.Stop()
	listener.Close()
	if err = errors.Join(err, stopHTTP(), node.Close()); err == nil {
		logger.Info("stopped")
	}
	return err
}

// run loads the data and returns when it is time to stop.
func run(node *recovery.Node, signals chan os.Signal, logger *slog.Logger) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	loaded := make(chan error, 1)
	go func() { loaded <- node.Load(ctx) }()
	for {
		var request engine.Shutdown
		select {
		case err := <-loaded:
			if err != nil {
				return err
			}
			loaded = nil
			c := node.Engine.Config()
			logger.Info("Ready to accept connections", "port", c.Port)
			notifySupervisor(c, logger, "READY=1")
			continue
		case request = <-node.Engine.ShutdownRequested():
		case <-signals:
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
		if node.PrepareToStop(request) {
			return nil
		}
		signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	}
}
