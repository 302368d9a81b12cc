package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/crashtest"
	"github.com/cairn/cairn/tools/crashtest/cluster"
)

// clusterTestFlags are zero unless given, so that other modes can refuse them.
type clusterTestFlags struct {
	Failovers   int64         `placeholder:"N" help:"In cluster mode, go on for this many failovers, however long it takes."`
	Groups      int           `placeholder:"N" help:"In cluster mode, test this many groups side by side. The default is 1."`
	NodeTimeout time.Duration `placeholder:"TIME" help:"In cluster mode, the nodes' timeout for each other. The default is 500ms."`
	Patience    time.Duration `placeholder:"TIME" help:"In cluster mode, how long a group may take to fail over, or to become whole. The default is 1m."`
}

func (c *crashtestCommand) inCluster() bool {
	return c.Mode == "cluster" || c.Replay.Kind == crashtest.Cluster
}

func (c *crashtestCommand) validateCluster() error {
	switch {
	case c.Points > 0 || c.Kills > 0 || len(c.Fsync) > 0 || cmp.Or(c.Replay.Kind, crashtest.Cluster) != crashtest.Cluster:
		return errors.New("--points, --kills, --fsync and the stories of other modes are not for cluster mode")
	case c.Failovers < 0 || c.Patience < 0:
		return errors.New("--failovers and --patience must be positive")
	case c.Groups < 0 || c.Groups > cluster.MostGroups:
		return fmt.Errorf("--groups must be from 1 to %d", cluster.MostGroups)
	case c.NodeTimeout != 0 && c.NodeTimeout < 100*time.Millisecond:
		return errors.New("--node-timeout must be 100ms or more")
	case c.Server != "" && strings.TrimSpace(c.Server) == "":
		return errors.New("--server names no program")
	}
	return nil
}

func (c *crashtestCommand) runCluster(ctx context.Context, self string, progress func(float64)) (verdict, error) {
	report, err := cluster.Run(ctx, cluster.Options{
		Seed: c.seed(), Failovers: c.Failovers, Duration: c.Duration, Failures: c.Failures, Replay: c.Replay,
		Groups: cmp.Or(c.Groups, 1), NodeTimeout: cmp.Or(c.NodeTimeout, 500*time.Millisecond), Patience: cmp.Or(c.Patience, time.Minute),
		Cairn: self, Server: c.Server, Dir: c.Dir, Progress: progress,
	})
	if report == nil {
		return verdict{}, err
	}
	return verdict{report: report, passed: report.Passed, failed: len(report.Failures) > 0}, err
}
