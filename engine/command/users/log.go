package users

import (
	"bytes"
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/acl"
	"github.com/cairn/cairn/engine/command/connection"
	"github.com/cairn/cairn/engine/spec"
)

// denialLog is ACL LOG, newest first.
type denialLog struct {
	entries []logEntry
	nextID  int64
}

// denial is what makes two entries the same.
type denial struct {
	reason       acl.Reason
	context      engine.Context
	object, user string
}

type logEntry struct {
	denial
	id, count, created, updated int64
	client                      []byte
}

const (
	// A denial like one of the latest few, within a minute, only adds to its count.
	groupedEntries = 10
	groupedMillis  = 60_000
	maxLoggedText  = 1 << 10
)

func (g *guard) note(client *engine.Client, d denial) {
	log := &g.log
	now := g.engine.Clock.Now().UnixMilli()
	g.engine.Stats.Denials[d.reason.String()]++
	if commands, _ := client.Queued(); commands >= 0 && d.context == engine.AtTopLevel {
		d.context = engine.InTransaction
	}
	d.object, d.user = shortened(d.object), shortened(d.user)
	entry := logEntry{denial: d, id: log.nextID, created: now}
	recent := log.entries[:min(len(log.entries), groupedEntries)]
	if at := slices.IndexFunc(recent, func(e logEntry) bool { return e.denial == d && now-e.updated <= groupedMillis }); at >= 0 {
		entry, log.entries = log.entries[at], slices.Delete(slices.Clone(log.entries), at, at+1)
	} else {
		log.nextID++
	}
	entry.count, entry.updated, entry.client = entry.count+1, now, bytes.TrimSpace(connection.Describe(nil, client, now))
	log.entries = slices.Insert(log.entries, 0, entry)
	log.entries = log.entries[:min(int64(len(log.entries)), g.engine.Config().ACLLogMaxLen)]
}

func shortened(text string) string { return string([]byte(text[:min(len(text), maxLoggedText)])) }

func showLog(c *engine.ServerCall, g *guard) (err error) {
	count := int64(10)
	switch {
	case len(c.Args) > 3:
		return c.SubcommandError()
	case len(c.Args) == 3 && spec.Is(c.Args[2], "RESET"):
		g.log.entries = nil
		c.Out.OK()
		return nil
	case len(c.Args) == 3:
		if count, err = spec.Int(c.Args[2]); err != nil {
			return err
		}
	}
	entries := g.log.entries[:min(max(count, 0), int64(len(g.log.entries)))]
	w := c.Out
	w.Array(len(entries))
	for _, entry := range entries {
		w.Map(10)
		w.IntField("count", entry.count)
		w.TextField("reason", entry.reason.String())
		w.TextField("context", [...]string{engine.AtTopLevel: "toplevel", engine.InTransaction: "multi", engine.InScript: "lua"}[entry.context])
		w.TextField("object", entry.object)
		w.TextField("username", entry.user)
		w.BulkString("age-seconds")
		w.Double(float64(max(c.Now-entry.updated, 0)) / 1000)
		w.TextField("client-info", string(entry.client))
		w.IntField("entry-id", entry.id)
		w.IntField("timestamp-created", entry.created)
		w.IntField("timestamp-last-updated", entry.updated)
	}
	return nil
}
