package engine

import (
	"errors"
	"time"
)

// fileSaves keeps the saves of SaveFile in order. last is closed when the latest has ended.
type fileSaves struct{ last chan struct{} }

// SaveFile runs save, which writes a file of settings and must use nothing that the lock guards.
//
// The caller waits under the lock, since it may be in a transaction. But Sentinel has a
// node save its role just when its disk is frozen, which must not stop the whole
// server. So the wait ends in an error after a while, and the save goes on without it.
func (c *Call) SaveFile(save func() error) error {
	saves := Attachment(c, func() *fileSaves { return new(fileSaves) })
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
	if c.engine.Health().Disk.Commit >= hesitation {
		timeout = time.After(hesitation)
	} else if limit := c.engine.stallThreshold(); limit > 0 {
		timeout = time.After(limit)
	}
	select {
	case err := <-outcome:
		return err
	case <-timeout:
		return errors.New("the disk is stalled; the file will be written when it moves again")
	}
}
