package harness

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/replies"
)

// Key names a key in a database.
type Key struct{ DB, Name string }

// Entry is all that a client can learn of a key, but for its encoding.
type Entry struct {
	Value     string  // type and contents, in an order that does not depend on the server
	Deadlines []int64 // Unix milliseconds, or -1: the key's, then those of a hash's sorted fields
}

// Contents is a server's data.
type Contents map[Key]Entry

// Contents reads every key with ordinary commands. It leaves database 0 selected.
func (c *Client) Contents() Contents {
	c.t.Helper()
	databases, err := c.Info("keyspace")
	Check(c.t, err)
	contents := Contents{}
	for field := range databases {
		db, ok := strings.CutPrefix(field, "db")
		if !ok {
			continue
		}
		c.Must("SELECT", db)
		for _, key := range replies.Strings(c.Must("KEYS", "*")) {
			contents[Key{db, key}] = c.entry(key)
		}
	}
	c.Must("SELECT", "0")
	return contents
}

func (c *Client) entry(key string) Entry {
	deadlines := []int64{c.Must("PEXPIRETIME", key).Int}
	kind := string(c.Must("TYPE", key).Text)
	var value resp.Reply
	switch kind {
	case "string":
		value = c.Must("GET", key)
	case "list":
		value = c.Must("LRANGE", key, "0", "-1")
	case "set":
		value = replies.Sorted(c.Must("SMEMBERS", key), 1)
	case "zset":
		value = c.Must("ZRANGE", key, "0", "-1", "WITHSCORES")
	case "hash":
		value = replies.Sorted(c.Must("HGETALL", key), 2)
		deadlines = append(deadlines, c.fieldDeadlines(key, value)...)
	case "stream":
		value = c.stream(key)
	}
	return Entry{Value: kind + " " + replies.Format(value), Deadlines: deadlines}
}

func (c *Client) fieldDeadlines(key string, pairs resp.Reply) (deadlines []int64) {
	args := []string{"HPEXPIRETIME", key, "FIELDS", strconv.Itoa(len(pairs.Items) / 2)}
	for pair := range slices.Chunk(pairs.Items, 2) {
		args = append(args, string(pair[0].Text))
	}
	for _, item := range c.Do(args...).Items {
		deadlines = append(deadlines, item.Int)
	}
	return deadlines
}

// stream returns the entries, the groups and who owes what, without the times of delivery.
func (c *Client) stream(key string) resp.Reply {
	groups := c.Must("XINFO", "GROUPS", key)
	parts := []resp.Reply{c.Must("XRANGE", key, "-", "+"), groups}
	for _, group := range groups.Items {
		for _, pending := range c.Must("XPENDING", key, string(group.Items[1].Text), "-", "+", "1000000").Items {
			parts = append(parts, pending.Items[0], pending.Items[1], pending.Items[3])
		}
	}
	return resp.Reply{Type: '*', Items: parts}
}

// DropExpiring removes the keys that had a deadline, their own or a field's, by the given time.
func (c Contents) DropExpiring(unixMs int64, others Contents) {
	for key, entry := range c {
		if slices.ContainsFunc(entry.Deadlines, func(d int64) bool { return d != -1 && d <= unixMs }) {
			delete(c, key)
			delete(others, key)
		}
	}
}

// Keys returns the keys in order.
func (c Contents) Keys() []Key {
	return slices.SortedFunc(maps.Keys(c), func(a, b Key) int {
		return cmp.Or(cmp.Compare(a.DB, b.DB), cmp.Compare(a.Name, b.Name))
	})
}

// Differing returns the keys in which got differs from c. Deadlines may differ by slackMs.
func (c Contents) Differing(got Contents, slackMs int64) []Key {
	both := maps.Clone(c)
	maps.Copy(both, got)
	near := func(a, b int64) bool { return replies.Near(a, b, slackMs) }
	return slices.DeleteFunc(both.Keys(), func(key Key) bool {
		return got[key].Value == c[key].Value && slices.EqualFunc(got[key].Deadlines, c[key].Deadlines, near)
	})
}

// Diff describes the first few keys that differ, or returns "".
func (c Contents) Diff(got Contents, slackMs int64) string {
	var lines []string
	keys := c.Differing(got, slackMs)
	for _, key := range keys[:min(len(keys), 5)] {
		lines = append(lines, fmt.Sprintf("key %q in database %s", key.Name, key.DB),
			replies.Contrast(fmt.Sprint(got[key]), fmt.Sprint(c[key])))
	}
	return strings.Join(lines, "\n")
}
