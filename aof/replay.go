package aof

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/cairn/cairn/aof/pipeline"
)

const (
	// A parcel is large enough that handing it over costs little, and small enough to stay in the CPU's cache.
	parcelCommands = 2048
	// Few parcels may wait, because each can keep a frame of any size alive.
	waitingParcels = 3
	replayBatch    = 512
)

// parcel carries decoded commands from the goroutine that reads to the one that applies them.
type parcel struct {
	commandList
	records []byte // copies of the frames that the commands point into
	weight  int    // the size of all those frames, copied or not
}

// Replay calls apply with all the wanted commands, some hundred at a time and in order.
// The calls are made on another goroutine, while this one reads and decodes ahead. The commands are
// valid during the call. Replay returns nil at the end of the log. Before it returns damage, it has
// applied every record that precedes it; after Skip it can be called again.
func (r *Reader) Replay(apply func([]Command) error) error {
	parcels := pipeline.Queue[parcel]{Depth: waitingParcels}
	deliver := func(p *parcel) error { return p.deliver(r.after, apply) }
	readErr := r.pack(&parcels.Filling, func() error { return parcels.Pass(deliver) })
	if err := parcels.Wait(); err != nil || errors.Is(readErr, io.EOF) {
		return err
	}
	return readErr
}

// pack fills p until reading or pass fails. pass sends p on its way, and leaves an empty parcel in its place.
func (r *Reader) pack(p *parcel, pass func() error) error {
	for {
		frame, err := r.Next()
		if err != nil {
			return cmp.Or(pass(), err)
		}
		if p.weight+len(frame.Records) > windowSize || len(p.commands) >= parcelCommands {
			if err := pass(); err != nil {
				return err
			}
		}
		if err := p.add(frame, pass); err != nil {
			return err
		}
	}
}

// add decodes a frame, which may fill several parcels.
func (p *parcel) add(frame Frame, pass func() error) error {
	limit := p.adopt(&frame)
	d := frame.decoder()
	for {
		if err := d.decode(&p.commandList, limit); err != nil || len(d.rest) == 0 {
			return err
		}
		if err := pass(); err != nil {
			return err
		}
	}
}

// adopt makes the frame's bytes outlive the next read, and returns how many commands the parcel should take.
func (p *parcel) adopt(frame *Frame) int {
	p.weight += len(frame.Records)
	if len(frame.Records) > windowSize {
		return parcelCommands // the cursor gave it a buffer of its own, which many parcels can share
	}
	from := len(p.records)
	p.records = append(p.records, frame.Records...)
	frame.Records = p.records[from:]
	return math.MaxInt
}

// deliver applies the commands that follow record after, and empties the parcel.
func (p *parcel) deliver(after uint64, apply func([]Command) error) error {
	wanted := p.commands
	for len(wanted) > 0 && wanted[0].Seq <= after {
		wanted = wanted[1:]
	}
	for batch := range slices.Chunk(wanted, replayBatch) {
		if err := apply(batch); err != nil {
			return err
		}
	}
	*p = parcel{commandList: commandList{p.commands[:0], p.args[:0]}, records: p.records[:0]}
	return nil
}
