// Package writes lists the writes in a data directory's log and its history.
package writes

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/recovery"
)

// Filter picks writes. Its zero value picks all.
type Filter struct {
	// Key, unless nil, picks the writes that name it, and those to whole databases, which may have taken it too.
	Key          []byte
	Command      []byte
	Since, Until time.Time
	// Truncated, unless nil, is told where the log starts if earlier writes were asked for, and are gone.
	Truncated func(oldest aof.Segment)
}

// Write is one command in the log. It is valid during the visit.
type Write struct {
	aof.Command
	// Time is when it was logged, which is what a restore goes by.
	Time time.Time
}

// wholesale are the commands that take or bring keys without naming them.
var wholesale = [][]byte{[]byte("FLUSHALL"), []byte("FLUSHDB"), []byte("SWAPDB")}

// breakName is what a full sync is listed as, though it is no command.
var breakName = []byte("BREAK")

// List visits the matching writes in order. It goes on past damage, and returns all of it at the end.
func List(fsys disk.FS, dir string, filter Filter, visit func(*Write) error) error {
	m := matcher{Filter: filter, table: command.Table()}
	if err := m.check(); err != nil {
		return err
	}
	d, err := persist.ReadDirectory(fsys, dir)
	if err != nil {
		return recovery.Advise(dir, err)
	}
	view, err := recovery.OpenLog(d, filter.Since)
	if err != nil {
		return recovery.Advise(dir, err)
	}
	defer view.Close()
	if view.Oldest.First > 1 && filter.Truncated != nil {
		filter.Truncated(view.Oldest)
	}
	err = m.visitUndos(d, view.Oldest.First, visit)
	if err == nil {
		err = m.visitLog(view, visit)
	}
	if err != nil {
		return errors.Join(m.damage, err)
	}
	return recovery.Advise(dir, m.damage)
}

// visitUndos goes through the log that is kept apart for flushes, as far as that is from before record first.
func (m *matcher) visitUndos(d *persist.Directory, first uint64, visit func(*Write) error) error {
	undos, err := d.Undos()
	for _, u := range undos {
		if err != nil || u.From.Seq+1 >= first {
			break
		}
		view, unreadable := recovery.OpenLog(u.Directory, m.Since)
		if unreadable == nil {
			err = m.visitLog(view, visit)
			view.Close()
		} else if u.Exists() {
			m.damage = errors.Join(m.damage, unreadable)
		}
	}
	return err
}

// visitLog leaves out the records that an earlier log has had too.
func (m *matcher) visitLog(view *recovery.View, visit func(*Write) error) error {
	for _, unread := range view.Unread {
		m.damage = errors.Join(m.damage, unread)
	}
	for {
		frame, err := view.Log.Next()
		if _, damaged := errors.AsType[*aof.Damage](err); damaged {
			m.damage = errors.Join(m.damage, err)
			if err = view.Log.Skip(); err == nil {
				continue
			}
		}
		if errors.Is(err, io.EOF) || err == nil && !m.Until.IsZero() && recovery.EndsAt(frame, m.Until) {
			return nil
		}
		if err == nil && !frame.Time.Before(m.Since) && frame.Last() > m.listed {
			m.listed = frame.Last()
			err = m.visitFrame(frame, visit)
		}
		if err != nil {
			return err
		}
	}
}

type matcher struct {
	Filter
	table  *engine.Table
	keys   []spec.KeyArg
	write  Write
	listed uint64 // the last record that has been looked at
	damage error
}

// check refuses a filter that can pick nothing, since an empty listing says that nothing happened.
func (m *matcher) check() error {
	if !m.Until.IsZero() && m.Since.After(m.Until) {
		return errors.New("--since is later than --until")
	}
	if m.Command != nil && !bytes.EqualFold(m.Command, breakName) && m.table.ByFullName(string(m.Command)) == nil {
		return fmt.Errorf("there is no command %q", m.Command)
	}
	return nil
}

func (m *matcher) visitFrame(frame aof.Frame, visit func(*Write) error) error {
	commands, err := frame.Commands()
	for i := 0; i < len(commands) && err == nil; i++ {
		at := recovery.LoggedAt(frame, &commands[i])
		if m.spans(at) && m.matches(&commands[i]) {
			m.write = Write{commands[i], at}
			err = visit(&m.write)
		}
	}
	return err
}

func (f *Filter) spans(at time.Time) bool {
	return !at.Before(f.Since) && (f.Until.IsZero() || !at.After(f.Until))
}

// matches leaves out a replica's positions. A full sync's break, like FLUSHALL, concerns every key.
func (m *matcher) matches(logged *aof.Command) bool {
	args := logged.Args
	isCalled := func(name []byte) bool { return bytes.EqualFold(args[0], name) }
	if m.Command != nil && !isCalled(m.Command) {
		return false
	}
	if logged.Cause == aof.Mark {
		return logged.IsBreak()
	}
	return m.Key == nil || m.names(args) || slices.ContainsFunc(wholesale, isCalled)
}

// names reports whether the key is among the command's keys, and not just a value or a field.
func (m *matcher) names(args [][]byte) bool {
	if !slices.ContainsFunc(args[1:], func(arg []byte) bool { return bytes.Equal(arg, m.Key) }) {
		return false
	}
	cmd, err := m.table.Resolve(args)
	if err != nil {
		return true // too much is better than too little, for a command that this build does not know
	}
	m.keys, _ = cmd.AppendKeys(m.keys[:0], args)
	return slices.ContainsFunc(m.keys, func(key spec.KeyArg) bool { return bytes.Equal(args[key.Index], m.Key) })
}
