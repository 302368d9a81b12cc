package main

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"os"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/engine/config"
)

// serverLog is where the server's messages go.
type serverLog struct {
	*slog.Logger
	level     slog.LevelVar
	hidesData atomic.Bool
	queues    []*lineQueue
}

func openServerLog(c *config.Config, system syslogAddress) (*serverLog, error) {
	var out io.Writer = os.Stdout
	if c.LogFile != "" {
		out = logFile(c.LogFile)
		if _, err := out.Write(nil); err != nil {
			return nil, err
		}
	}
	log := new(serverLog)
	_ = log.follow(c) // it cannot fail
	log.Logger = slog.New(log.handler(out))
	if c.Syslog {
		sink := &syslogSink{address: system, facility: c.SyslogFacility, ident: c.SyslogIdent}
		if err := sink.connect(); err != nil {
			log.Warn("syslog does not answer, and gets messages only once it does", "error", err)
		}
		log.Logger = slog.New(slog.NewMultiHandler(log.Handler(), log.handler(sink)))
	}
	return log, nil
}

func (l *serverLog) handler(out io.Writer) slog.Handler {
	queue := newLineQueue(out)
	l.queues = append(l.queues, queue)
	return slog.NewTextHandler(queue, &slog.HandlerOptions{Level: &l.level, ReplaceAttr: l.hideData})
}

func (l *serverLog) follow(c *config.Config) error {
	l.level.Set(c.LogLevel)
	l.hidesData.Store(c.HideUserData)
	return nil
}

// quoted matches what %q prints, which is how every message shows a key or an argument.
var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

func (l *serverLog) hideData(_ []string, attr slog.Attr) slog.Attr {
	kind := attr.Value.Kind()
	if l.hidesData.Load() && (kind == slog.KindAny || kind == slog.KindString) && quoted.MatchString(attr.Value.String()) {
		attr.Value = slog.StringValue(quoted.ReplaceAllString(attr.Value.String(), "(redacted)"))
	}
	return attr
}

// flush gives the waiting messages a last chance before the process ends.
func (l *serverLog) flush() {
	for _, queue := range l.queues {
		queue.add(nil, flushPatience)
	}
}

// logFile opens the file for every line, as Redis does, so that it can be rotated without a signal.
type logFile string

func (name logFile) open() (*os.File, error) {
	return os.OpenFile(string(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

func (name logFile) Write(line []byte) (int, error) {
	f, err := name.open()
	if err != nil {
		return 0, err
	}
	n, err := f.Write(line)
	return n, errors.Join(err, f.Close())
}

const (
	maxQueuedLines = 1024
	linePatience   = 100 * time.Millisecond
	flushPatience  = 2 * time.Second
)

// lineQueue keeps a frozen disk or an unread pipe from stopping the server, which logs under the engine lock too.
// A writer waits briefly for its line to go out, so that a crash right afterwards does not take the line.
// While earlier lines are stuck it does not wait at all, and once the queue is full its line is dropped.
type lineQueue struct {
	lines  chan queuedLine
	unsent atomic.Int64
}

type queuedLine struct {
	text    []byte
	written chan struct{}
}

func newLineQueue(out io.Writer) *lineQueue {
	q := &lineQueue{lines: make(chan queuedLine, maxQueuedLines)}
	go func() {
		for line := range q.lines {
			if len(line.text) > 0 {
				_, _ = out.Write(line.text) // there is nowhere to report a failure
			}
			q.unsent.Add(-1)
			close(line.written)
		}
	}()
	return q
}

func (q *lineQueue) Write(text []byte) (int, error) {
	patience := linePatience
	if q.unsent.Load() > 0 {
		patience = 0
	}
	q.add(bytes.Clone(text), patience)
	return len(text), nil
}

func (q *lineQueue) add(text []byte, patience time.Duration) {
	line := queuedLine{text, make(chan struct{})}
	q.unsent.Add(1)
	select {
	case q.lines <- line:
	default:
		q.unsent.Add(-1)
		return
	}
	select {
	case <-line.written:
	case <-time.After(patience):
	}
}
