// Package savefile writes the files of settings, for CONFIG REWRITE and ACL SAVE.
package savefile

import (
	"errors"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/health"
)

// order keeps the saves in order. last is closed when the latest has ended.
type order struct{ last chan struct{} }

// Tick implements engine.Attached.
func (*order) Tick(*engine.Engine) {}

// Save runs save, which writes a file of settings and must use nothing that the lock guards.
//
// The caller waits under the lock, since it may be in a transaction. But Sentinel has a
// node save its role just when its disk is frozen, which must not stop the whole
// server. So the wait ends in an error after a while, and the save goes on without it.
func Save(c *engine.ServerCall, save func() error) error {
	saves := engine.Attachment(c, func() *order { return new(order) })
	before := saves.last
	done := make(chan struct{})
	saves.last = done
	outcome := make(chan error, 1)
	go func() {
		defer close(done)
		if before != nil {
			<-before
		}
		outcome <- save()
	}()

	var timeout <-chan time.Time
	if c.Engine().Health().Disk.Commit >= health.Hesitation {
		timeout = time.After(health.Hesitation)
	} else if limit := health.StallThreshold(c.Config()); limit > 0 {
		timeout = time.After(limit)
	}
	select {
	case err := <-outcome:
		return err
	case <-timeout:
		return errors.New("the disk is stalled; the file will be written when it moves again")
	}
}
