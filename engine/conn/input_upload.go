package conn

import (
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/engine/memory"
)

// An upload is a request that needs a long buffer. When the uploads of many clients would take
// much of maxmemory, they are read a few at a time, and the sockets hold the others meanwhile.
const (
	longBuffer = 512 << 10
	// Uploads are crowded above memory.FreeInput and one part in uploadsPart of maxmemory.
	uploadsPart = 8
	// One that waits looks again after uploadPoll. It goes ahead anyway once no upload has
	// ended for uploadLull, since the others may never end, or when uploadPatience is up.
	uploadPoll     = 2 * time.Millisecond
	uploadLull     = 100 * time.Millisecond
	uploadPatience = time.Second
)

// uploads is what all clients share. It needs no lock.
type uploads struct {
	// bytes is the size of the long buffers, and ended counts those that were given up.
	bytes, ended atomic.Int64
}

// uploadWait is a client's wait for its turn. It belongs to the driver.
type uploadWait struct {
	timer *time.Timer
	since time.Time
	// ended is the shared count, which has been the same from endedAt on.
	ended   int64
	endedAt time.Time
}

func (set *Set) hasCrowdedUploads() bool {
	limit := set.settings.Get().MaxMemory
	return limit > 0 && set.uploads.bytes.Load() > memory.FreeInput+limit/uploadsPart
}

// mayBeginUpload reports whether the buffer may become long now. If not, the client waits for its turn.
func (c *Conn) mayBeginUpload() bool {
	set := c.set
	isBegun := c.input != nil && cap(c.input.data) > longBuffer
	if isBegun || c.upload != nil || !set.hasCrowdedUploads() {
		return true
	}
	now := time.Now()
	c.upload = &uploadWait{
		timer: time.AfterFunc(uploadPoll, c.peer.Wake), since: now,
		ended: set.uploads.ended.Load(), endedAt: now,
	}
	return false
}

// tendUpload ends the client's wait if its turn has come.
func (c *Conn) tendUpload() {
	set := c.set
	w := c.upload
	now := time.Now()
	if ended := set.uploads.ended.Load(); ended != w.ended {
		w.ended = ended
		w.endedAt = now
	}
	if c.input != nil {
		if set.hasCrowdedUploads() && now.Sub(w.endedAt) < uploadLull && now.Sub(w.since) < uploadPatience {
			w.timer.Reset(uploadPoll)
			return
		}
		// The buffer grows at once, so that the next client that looks finds the place taken.
		c.moveInput(0)
	}
	c.upload = nil
}

// count adds a buffer to the uploads if it is long, or with a sign of -1 takes it away.
func (u *uploads) count(buffer *chunk, sign int64) {
	size := int64(cap(buffer.data))
	if size <= longBuffer {
		return
	}
	u.bytes.Add(sign * size)
	if sign < 0 {
		u.ended.Add(1)
	}
}
