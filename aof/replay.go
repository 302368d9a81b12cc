package aof

import (
	"errors"
	"io"
	"math"
	"slices"
)

const (
	// A parcel is large enough that handing it over costs little, and small enough to stay in the CPU's cache.
	parcelCommands = 2048
	parcelsInUse   = 4
	replayBatch    = 512
)

// parcel carries decoded commands from the goroutine that reads to the one that applies them.
type parcel struct {
	commandList
	records []byte // copies of the frames that the commands point into
	weight  int    // the size of all those frames, copied or not
}

// Replay calls apply with all the wanted commands, some hundred at a time and
// in order, while another goroutine reads and decodes ahead. They are valid during
// the call. It returns nil at the end of the log. Before it returns damage, it has
// applied every record that precedes it; after Skip it can be called again.
func (r *Reader) Replay(apply func([]Command) error) error {
	empty := make(chan *parcel, parcelsInUse)
	full := make(chan *parcel, parcelsInUse)
	stop := make(chan struct{})
	for range parcelsInUse {
		empty <- new(parcel)
	}
	var readErr error
	go func() {
		defer close(full)
		readErr = r.pack(<-empty, func(p *parcel) *parcel {
			full <- p
			select {
			case <-stop:
				return nil
			case p = <-empty:
				return p
			}
		})
	}()
	var err error
	for p := range full {
		if err != nil {
			continue // the reader is stopping
		}
		if err = p.deliver(r.after, apply); err != nil {
			close(stop)
			continue
		}
		empty <- p
	}
	if err == nil && !errors.Is(readErr, io.EOF) {
		return readErr
	}
	return err
}

// pack fills parcels until the log ends or exchange returns nil.
func (r *Reader) pack(p *parcel, exchange func(*parcel) *parcel) error {
	for p != nil {
		frame, err := r.Next()
		if err != nil {
			exchange(p)
			return err
		}
		if p.weight+len(frame.Records) > windowSize || len(p.commands) >= parcelCommands {
			p = exchange(p)
			if p == nil {
				break
			}
		}
		limit := p.adopt(&frame)
		for d := frame.decoder(); p != nil; p = exchange(p) {
			if err := d.decode(&p.commandList, limit); err != nil {
				return err
			}
			if len(d.rest) == 0 {
				break
			}
		}
	}
	return nil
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
