package etcd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// newLogger returns the logger for a member. fail hears of an error for which etcd would end the process.
func newLogger(logger *slog.Logger, fail func(error)) *zap.Logger {
	return zap.New(&logBridge{logger: logger}, zap.WithFatalHook(failOnFatal(fail)), zap.WithPanicHook(failOnFatal(fail)))
}

// errFatal marks the errors after which etcd keeps its files locked, so that it cannot be started on them again.
var errFatal = errors.New("fatal")

// failOnFatal reports the error and holds its goroutine for ever, since the code after it assumes that the process is gone.
// To Raft that is a crash: what was not written is never acknowledged. The data is still served, and the other voters go on.
type failOnFatal func(error)

func (fail failOnFatal) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	cause := fmt.Errorf("%w: %s", errFatal, entry.Message)
	for _, field := range fields {
		if detail, ok := field.Interface.(error); ok {
			cause = fmt.Errorf("%w: %w", cause, detail)
		}
	}
	fail(cause)
	select {}
}

// logBridge passes on etcd's warnings, at the level debug: it repeats dozens a second while a node is down,
// and none says more than the store's own errors do. The exception is a slow disk.
type logBridge struct {
	logger *slog.Logger
	// quietUntil is the Unix time before which a slow disk is not reported again.
	quietUntil atomic.Int64
}

const (
	slowDisk      = "slow fdatasync"
	slowDiskPause = time.Minute
)

func (b *logBridge) Enabled(level zapcore.Level) bool { return level >= zapcore.WarnLevel }

// With drops the fields, which would only name the member.
func (b *logBridge) With([]zapcore.Field) zapcore.Core { return b }

func (b *logBridge) Sync() error { return nil }

func (b *logBridge) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if b.Enabled(entry.Level) && (entry.Message == slowDisk || b.logger.Enabled(context.Background(), slog.LevelDebug)) {
		return checked.AddCore(entry, b)
	}
	return checked
}

func (b *logBridge) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	level := slog.LevelDebug
	if entry.Message == slowDisk && entry.Time.Unix() >= b.quietUntil.Load() {
		b.quietUntil.Store(entry.Time.Add(slowDiskPause).Unix())
		level = slog.LevelWarn
	}
	var attributes []slog.Attr
	for _, field := range fields {
		values := zapcore.NewMapObjectEncoder()
		field.AddTo(values)
		attributes = append(attributes, slog.Any(field.Key, values.Fields[field.Key]))
	}
	b.logger.LogAttrs(context.Background(), level, "etcd: "+entry.Message, attributes...)
	return nil
}
