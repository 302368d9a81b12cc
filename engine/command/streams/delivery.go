package streams

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/value/stream"
)

// delivery is one command's giving entries to one consumer. It makes the changes and logs them.
type delivery struct {
	c        *engine.Call
	key      *engine.Key
	stream   *stream.Stream
	group    stream.Editor
	consumer *stream.Consumer
	// moved says that the group's position has changed.
	changed, moved bool

	// run is the entries that are given but not yet logged. They share a time and a count.
	run                     [32]stream.ID
	inRun                   int
	deliveredMs, deliveries int64
}

// beginDelivery creates the consumer if it is new. The group must exist.
func beginDelivery(c *engine.Call, k *engine.Key, group, consumer []byte) delivery {
	d := delivery{c: c, key: k, stream: edit(c, k)}
	d.group = d.stream.EditGroup(group)
	d.consumer, d.changed = d.group.See(consumer, c.Now)
	if d.changed {
		c.LogAs(word(c, "XGROUP"), word(c, "CREATECONSUMER"), k.Name, group, consumer)
		c.Notify(config.EventStream, "xgroup-createconsumer", k)
	}
	return d
}

func (d *delivery) give(id stream.ID, deliveredMs, deliveries int64) {
	if d.inRun == len(d.run) || deliveredMs != d.deliveredMs || deliveries != d.deliveries {
		d.logRun()
	}
	d.group.Assign(id, d.consumer, deliveredMs, deliveries)
	d.consumer.ActiveMs = d.c.Now
	d.changed = true
	d.run[d.inRun], d.deliveredMs, d.deliveries = id, deliveredMs, deliveries
	d.inRun++
}

func (d *delivery) logRun() {
	if d.inRun == 0 {
		return
	}
	c := d.c
	args := append(make([][]byte, 0, len(d.run)+11), word(c, "XCLAIM"), d.key.Name, d.group.Name, d.consumer.Name, c.IntArg(0))
	for _, id := range d.run[:d.inRun] {
		args = append(args, idArg(c, id))
	}
	d.inRun = 0
	c.LogAs(append(args, word(c, "TIME"), c.IntArg(d.deliveredMs), word(c, "RETRYCOUNT"), c.IntArg(d.deliveries), word(c, "FORCE"), word(c, "JUSTID"))...)
}

// drop forgets a pending entry that has been deleted.
func (d *delivery) drop(id stream.ID) {
	if d.group.Ack(id) {
		d.changed = true
		logAck(d.c, d.key, d.group.Name, id)
	}
}

// end stores the key. A consumer's having asked in vain is worth no write to the disk.
func (d *delivery) end() {
	d.logRun()
	if d.moved {
		logPosition(d.c, "SETID", d.key, d.group.Group)
	}
	if d.changed || d.moved {
		d.c.StoreQuietly(d.key)
		wakeClaimers(d.c, d.key, d.group.Name)
	} else {
		d.c.Recode(d.key)
	}
}
