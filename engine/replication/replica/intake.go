package replica

import (
	"bytes"
	"errors"
	"io"
	"runtime/metrics"

	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/rdb"
)

// intake is a full sync's file as the loader reads it, and watches what the loader makes of it.
//
// The size of the new data is not known beforehand, so it is loaded beside the old for as long as
// both fit. When they no longer do, the loader waits in Read while the rest of the file goes to the
// disk. Only then does the old data leave memory, so a transfer that is cut has cost nothing. Where
// there is no disk, or no room on it, the old data leaves at once, and the rest comes from the socket.
type intake struct {
	*follower
	file   *transfer
	staged *engine.Engine
	// source is what is left of the file.
	source io.Reader
	spool  *spool.Spool
	// claim is nil until the old data has left.
	claim Claim
	// The value that is being built is not in staged yet. It began at about these counts.
	stagedBytes, allocated, read int64
}

func (f *follower) newIntake(file *transfer) *intake {
	return &intake{
		follower: f, file: file, source: file, staged: f.store.NewEngine(),
		spool: spool.New(f.engine.NewScratch),
	}
}

func (in *intake) Read(p []byte) (int, error) {
	if err := in.ctx.Err(); err != nil {
		in.file.failure = err
		return 0, err
	}
	crowded, err := in.weigh()
	if err != nil {
		return 0, err
	}
	if crowded && in.claim == nil {
		if err := in.makeRoom(); err != nil {
			in.file.failure = err
			return 0, err
		}
	}
	n, err := in.source.Read(p)
	in.read += int64(n)
	return n, err
}

// weigh takes all that the process has allocated since staged last grew for the value that is being built, as far as the file can account for it.
func (in *intake) weigh() (crowded bool, err error) {
	var size int64
	in.staged.Interject(func() { size = in.staged.Space().Bytes() })
	allocated := heapAllocations()
	if size != in.stagedBytes || in.read == 0 {
		in.stagedBytes = size
		in.allocated = allocated
		in.read = 0
	}
	return in.chargeFullSync(size, min(allocated-in.allocated, in.read*int64(rdb.ZerosPerByte)))
}

func heapAllocations() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func (in *intake) makeRoom() error {
	in.logger.Info("the old data and the new do not both fit in memory, so the old will leave it before the rest is loaded")
	unspooled, err := in.spoolRest()
	if err != nil {
		return err
	}
	in.source = io.MultiReader(&spoolReader{spool: in.spool, file: in.file}, bytes.NewReader(unspooled), in.file)
	claim := in.store.Claim()
	if err := in.vacate(); err != nil {
		claim.Release()
		return err
	}
	in.claim = claim
	return nil
}

// spoolRest moves the file to the spool, up to its end or a piece that the spool does not take, which it returns.
func (in *intake) spoolRest() (unspooled []byte, err error) {
	piece := make([]byte, spool.PieceSize)
	for {
		n, err := io.ReadFull(in.file, piece)
		if in.file.failure != nil {
			return nil, in.file.failure
		}
		if err != nil {
			return piece[:n], nil //nolint:nilerr // the file has ended
		}
		if _, err := in.spool.Write(piece); err != nil {
			if !errors.Is(err, engine.ErrMemoryOnly) {
				in.logger.Warn("the disk does not take the rest of the full sync, so that is loaded as it comes", "error", err)
			}
			return piece, nil
		}
	}
}

// close frees the new data unless that has been adopted, and has the old served again if it had left.
func (in *intake) close() {
	in.staged.Close()
	in.spool.Close()
	in.engine.Memory.SetCharge(memory.ForFullSync, 0)
	if in.claim != nil {
		in.endVacancy()
		in.claim.Release()
	}
}

// spoolReader empties a spool that is written no more. Its failure is one of the transfer, and not of the data.
type spoolReader struct {
	spool         *spool.Spool
	file          *transfer
	piece, unread []byte
}

func (r *spoolReader) Read(p []byte) (n int, err error) {
	if len(r.unread) == 0 {
		if r.spool.Len() == 0 {
			r.spool.Close()
			return 0, io.EOF
		}
		r.piece, err = r.spool.Next(r.piece[:0])
		if err != nil {
			r.file.failure = err
			return 0, err
		}
		r.unread = r.piece
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
