package config

import (
	"log/slog"
	"sync"
	"sync/atomic"
)

// Live is the settings of a running server, and those who follow changes to them.
type Live struct {
	current atomic.Pointer[Config]

	mu        sync.Mutex
	followers []func(*Config) error
}

// Get returns the settings in force. It needs no lock.
func (l *Live) Get() *Config { return l.current.Load() }

// Replace puts settings in force without asking the followers. It is for changes that none of them can refuse.
func (l *Live) Replace(next *Config) { l.current.Store(next) }

// Follow has apply called by every later Change.
func (l *Live) Follow(apply func(*Config) error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.followers = append(l.followers, apply)
}

// Change puts new settings in force if every follower takes them. Otherwise those
// who have already done so are given the old ones again.
func (l *Live) Change(next *Config, logger *slog.Logger) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, apply := range l.followers {
		if err := apply(next); err != nil {
			for _, undo := range l.followers[:i] {
				if err := undo(l.Get()); err != nil {
					logger.Error("cannot go back to the old settings", "error", err)
				}
			}
			return err
		}
	}
	l.Replace(next)
	return nil
}
