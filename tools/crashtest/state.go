package crashtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine/resp"
)

// state is what a server holds, as its commands show it. It does not depend on encodings.
type state map[key]entry

type key struct {
	db   int
	name string
}

type entry struct {
	kind, content string
	deadline      int64 // in Unix milliseconds; negative if there is none
}

// readers holds, for each type, the command that shows a key and the size of the groups in which an unordered reply is sorted.
var readers = map[string]struct {
	command string
	rest    []string
	group   int
}{
	"string": {command: "GET"},
	"list":   {command: "LRANGE", rest: []string{"0", "-1"}},
	"hash":   {command: "HGETALL", group: 2},
	"set":    {command: "SMEMBERS", group: 1},
	"zset":   {command: "ZRANGE", rest: []string{"0", "-1", "WITHSCORES"}},
	"stream": {command: "XRANGE", rest: []string{"-", "+"}},
}

// readState reads whole databases, and leaves the last one selected.
func readState(c client, dbs ...int) (state, error) {
	s := state{}
	for _, db := range dbs {
		if _, err := ask(c, "SELECT", strconv.Itoa(db)); err != nil {
			return nil, err
		}
		names, err := ask(c, "KEYS", "*")
		if err != nil {
			return nil, err
		}
		// In order, so that keys found expired on the way are logged in the same order each time.
		for _, name := range sortedGroups(names, 1) {
			e, err := readEntry(c, name)
			if err != nil {
				return nil, err
			}
			if e.kind != "none" {
				s[key{db, name}] = e
			}
		}
	}
	return s, nil
}

func readEntry(c client, name string) (entry, error) {
	replies, err := c.exchange([]string{"PEXPIRETIME", name}, []string{"TYPE", name})
	if err != nil {
		return entry{}, err
	}
	if replies[0].IsError() {
		return entry{}, fmt.Errorf("PEXPIRETIME got the reply %q", replies[0].Text)
	}
	e := entry{kind: string(replies[1].Text), deadline: replies[0].Int}
	reader, ok := readers[e.kind]
	if !ok {
		return e, nil
	}
	content, err := ask(c, append([]string{reader.command, name}, reader.rest...)...)
	e.content = content.String()
	if reader.group > 0 {
		e.content = strings.Join(sortedGroups(content, reader.group), " ")
	}
	switch {
	case err != nil:
	case e.kind == "hash":
		e.content, err = withFieldDeadline(c, name, e.content)
	case e.kind == "stream":
		e.content, err = withGroups(c, name, e.content)
	}
	return e, err
}

// withFieldDeadline adds the deadline of the one field that may get one, on a server that has such.
func withFieldDeadline(c client, name, content string) (string, error) {
	replies, err := c.exchange([]string{"HPEXPIRETIME", name, "FIELDS", "1", "counter"})
	if err == nil && len(replies[0].Items) == 1 && replies[0].Items[0].Int > 0 {
		content += " until " + replies[0].String()
	}
	return content, err
}

func withGroups(c client, name, content string) (string, error) {
	groups, err := ask(c, "XINFO", "GROUPS", name)
	if err != nil || len(groups.Items) == 0 {
		return content, err
	}
	pending, err := ask(c, "XPENDING", name, "g")
	return content + groups.String() + pending.String(), err
}

func sortedGroups(reply resp.Reply, size int) []string {
	groups := make([]string, 0, len(reply.Items)/size)
	for items := range slices.Chunk(reply.Items, size) {
		group := string(items[0].Text)
		for _, item := range items[1:] {
			group += "=" + string(item.Text)
		}
		groups = append(groups, group)
	}
	slices.Sort(groups)
	return groups
}

// at returns a key's entry, or the zero one if it is missing or has expired by nowMs.
func (s state) at(k key, nowMs int64) entry {
	if e := s[k]; e.deadline < 0 || e.deadline > nowMs {
		return e
	}
	return entry{}
}

// differing lists the keys in which two states differ at one time.
func (s state) differing(other state, nowMs int64) []key {
	keys := map[key]bool{}
	for _, side := range []state{s, other} {
		for k := range side {
			if s.at(k, nowMs) != other.at(k, nowMs) {
				keys[k] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(keys), func(a, b key) int { return cmp.Or(a.db-b.db, strings.Compare(a.name, b.name)) })
}

// explain shows how the first few keys differ from the wanted state.
func (s state) explain(want state, nowMs int64) string {
	keys := s.differing(want, nowMs)
	text := fmt.Sprintf("%d keys differ", len(keys))
	for _, k := range keys[:min(len(keys), 3)] {
		got := s.at(k, nowMs)
		wanted := want.at(k, nowMs)
		same := 0
		for same < min(len(got.content), len(wanted.content)) && got.content[same] == wanted.content[same] {
			same++
		}
		from := max(same-20, 0)
		text += fmt.Sprintf("\n  database %d, key %.40q, from byte %d\n    has  %s\n    want %s", k.db, k.name, from, got.show(from), wanted.show(from))
	}
	return text
}

func (e entry) show(from int) string {
	if e.kind == "" {
		return "nothing"
	}
	return fmt.Sprintf("%q %.60q, deadline %d", e.kind, e.content[from:], e.deadline)
}
