package admin

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/replication/feed"
	"github.com/cairn/cairn/engine/replication/primary"
	"github.com/cairn/cairn/engine/replication/replica"
)

func replicationFields(c *engine.ServerCall, f *fields) {
	e := c.Engine()
	settings := &c.Config().Replication
	if link := replication.Of(e).Link(); link != nil {
		f.text("role", "slave")
		linkFields(c, f, link.Status())
	} else {
		f.text("role", "master")
	}
	f.count("connected_slaves", len(replication.Of(e).Replicas()))
	if settings.MinReplicas > 0 && settings.MaxLag > 0 {
		f.count("min_slaves_good_slaves", replication.Of(e).GoodReplicas())
	}
	for i, r := range replication.Of(e).Replicas() {
		f.text(fmt.Sprint("slave", i), fmt.Sprintf("ip=%s,port=%d,state=%s,offset=%d,lag=%d", r.Host, r.Port, r.State, r.Acked, r.Lag()/time.Second))
	}
	f.text("master_failover_state", replication.Of(e).FailoverState())
	backlogFields(c, f)
}

func backlogFields(c *engine.ServerCall, f *fields) {
	backlog := replication.Of(c.Engine()).Backlog().State()
	second := int64(-1)
	first := int64(0)
	if backlog.FormerID != "" {
		second = backlog.FormerOffset + 1
	}
	if backlog.Active {
		first = backlog.First + 1
	}
	f.text("master_replid", backlog.ID)
	f.text("master_replid2", cmp.Or(backlog.FormerID, strings.Repeat("0", feed.IDLength)))
	f.int("master_repl_offset", backlog.Offset)
	f.int("second_repl_offset", second)
	f.flag("repl_backlog_active", backlog.Active)
	f.int("repl_backlog_size", c.Config().Replication.BacklogSize)
	f.int("repl_backlog_first_byte_offset", first)
	f.int("repl_backlog_histlen", backlog.Offset-backlog.First)
}

func linkFields(c *engine.ServerCall, f *fields, link replica.LinkStatus) {
	settings := &c.Config().Replication
	applied := replication.Of(c.Engine()).Backlog().State().Offset
	up := link.State == replica.LinkUp
	secondsSince := func(ms int64, applies bool) int64 {
		if !applies {
			return -1
		}
		return max(c.Now-ms, 0) / 1000
	}
	f.text("master_host", settings.Primary.Host)
	f.count("master_port", settings.Primary.Port)
	f.text("master_link_status", map[bool]string{true: "up", false: "down"}[up])
	f.int("master_last_io_seconds_ago", secondsSince(link.LastIO, up))
	f.flag("master_sync_in_progress", link.State == replica.LinkSyncing)
	f.int("slave_read_repl_offset", max(link.ReadOffset, applied))
	f.int("slave_repl_offset", applied)
	if link.State == replica.LinkSyncing {
		f.int("master_sync_total_bytes", link.SyncTotal)
		f.int("master_sync_read_bytes", link.SyncRead)
		f.int("master_sync_last_io_seconds_ago", secondsSince(link.LastIO, true))
	}
	if !up {
		f.int("master_link_down_since_seconds", secondsSince(link.DownSince, link.DownSince != 0))
	}
	f.flag("master_link_stopped", link.Stopped)
	if link.Failure != "" {
		f.text("master_link_error", link.Failure)
	}
	f.count("slave_priority", replication.Of(c.Engine()).Link().Priority())
	f.flag("slave_read_only", true)
	f.flag("replica_announced", settings.Announced)
}

func role(c *engine.ServerCall) error {
	e := c.Engine()
	offset := replication.Of(e).Backlog().State().Offset
	if link := replication.Of(e).Link(); link != nil {
		replicaRole(c, link.Status().State, offset)
		return nil
	}
	var online []*primary.Replica
	for _, r := range replication.Of(e).Replicas() {
		if r.State == primary.Online {
			online = append(online, r)
		}
	}
	c.Out.Array(3)
	c.Out.BulkString("master")
	c.Out.Int(offset)
	c.Out.Array(len(online))
	for _, r := range online {
		c.Out.Strings(r.Host, fmt.Sprint(r.Port), fmt.Sprint(r.Acked))
	}
	return nil
}

func replicaRole(c *engine.ServerCall, state replica.LinkState, offset int64) {
	if state != replica.LinkUp {
		offset = -1
	}
	primary := c.Config().Replication.Primary
	c.Out.Array(5)
	c.Out.BulkString("slave")
	c.Out.BulkString(primary.Host)
	c.Out.Count(primary.Port)
	c.Out.BulkString(string(state))
	c.Out.Int(offset)
}
