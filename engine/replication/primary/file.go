package primary

import (
	"bytes"
	"errors"
	"strconv"
	"time"

	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/engine/version"
	"github.com/cairn/cairn/rdb"
)

const (
	// patience is how long the walker waits for the replica after each slice, before it uses the disk.
	patience = 2 * time.Millisecond
	// While a value above largeValue is written, the walker attends to what writers set aside.
	largeValue = 256 << 10
)

// fileWriter turns a baseline into an RDB file, in the order in which the cut yields keys.
type fileWriter struct {
	engine  *engine.Engine
	replica *Replica
	base    *baseline
	spool   *spool.Spool
	out     rdb.Encoder
	formats rdb.Version
	key     rdb.Key

	// large values wait for the end of their slice. While one is written, aside holds the keys that must follow it.
	large   []keyspace.Item
	aside   *spool.Spool
	inLarge bool
	// diskless says that the spools use memory for want of a disk, so that the walker must keep to the replica's pace.
	diskless bool
}

func writeFile(e *engine.Engine, r *Replica, base *baseline, file *spool.Spool) error {
	w := &fileWriter{engine: e, replica: r, base: base, spool: file, aside: spool.New(e.NewScratch)}
	defer w.aside.Close()
	w.out = rdb.WriteTo(&keyspace.AttentiveWriter{To: w, Attend: w.attend})
	w.begin(e.Clock.Now())
	if base.cut != nil {
		err := w.keys()
		base.cut.Close(false)
		if err != nil {
			return err
		}
		base.cut = nil
	}
	return w.out.EndFile()
}

// versions gives the file's header, and the version whose formats its keys may have. Servers refuse
// a header newer than their own, but load every type that they know. Which types will come is not known
// beforehand, nor which release of Redis asks. So the header is as old as it can be, and each key has the oldest format that holds it.
func versions(offer *Offer, base *baseline) (header, formats rdb.Version) {
	switch {
	case base.hasFieldDeadlines && offer.ValkeyMajor >= 9 && !offer.IsCairn:
		return rdb.Valkey80, rdb.Valkey80
	case base.hasFieldDeadlines:
		return rdb.Version12, rdb.Version14
	case len(base.libraries) > 0 || offer.OnlyFile || offer.ValkeyMajor > 0 || offer.IsCairn:
		return rdb.Version11, rdb.Version14
	}
	return rdb.Version9, rdb.Version14
}

func (w *fileWriter) begin(now time.Time) {
	var header rdb.Version
	header, w.formats = versions(&w.replica.Offer, w.base)
	w.out.BeginFile(header)
	w.out.BeginRecords(w.formats)
	w.out.Aux("cairn-ver", version.Cairn())
	w.out.Aux("ctime", strconv.FormatInt(now.Unix(), 10))
	if w.base.feed != nil {
		w.out.Aux("repl-stream-db", strconv.Itoa(w.base.DB))
		w.out.Aux("repl-id", w.base.ID)
		w.out.Aux("repl-offset", strconv.FormatInt(w.base.Offset, 10))
	}
	for _, library := range w.base.libraries {
		w.out.Function(library)
	}
}

func (w *fileWriter) keys() error {
	cut := w.base.cut
	for db, keys := range cut.Keys {
		if keys > 0 {
			w.out.Resize(db, uint64(keys), uint64(w.base.expiring[db]))
		}
	}
	visit := func(item *keyspace.Item) { w.add(&w.out, item) }
	for more := true; more && w.out.Err() == nil; {
		if w.replica.TakesMark && !cut.Pressed() {
			w.spool.AwaitRoom(patience)
		}
		if err := w.keepPace(w.writeSetAside); err != nil {
			return err
		}
		_, more = cut.Next(visit)
		if err := w.largeValues(); err != nil {
			return err
		}
	}
	return w.out.Err()
}

// keepPace waits for the replica where there is no disk. Writers must not wait too, so
// collect takes the old values that they set aside, as far as the replica's output limit allows.
func (w *fileWriter) keepPace(collect func() error) error {
	for w.diskless && w.replica.TakesMark && w.spool.IsFull() {
		limit := w.engine.Config().OutputLimits[config.Replica].Hard
		if limit > 0 && w.spool.Len()+w.aside.Len() > limit {
			return errors.New("what waits for it in memory has passed client-output-buffer-limit")
		}
		if w.replica.hasLeft() {
			return errLeft
		}
		w.spool.AwaitRoom(patience)
		if err := collect(); err != nil {
			return err
		}
	}
	return nil
}

func (w *fileWriter) writeSetAside() error {
	w.base.cut.SetAside(func(item *keyspace.Item) { w.add(&w.out, item) })
	return w.largeValues()
}

// put writes to one of the two spools.
func (w *fileWriter) put(spool *spool.Spool, data []byte) (int, error) {
	n, err := spool.Write(data)
	if !errors.Is(err, engine.ErrMemoryOnly) {
		return n, err
	}
	w.diskless = true
	spool.UseMemory(func(bytes int64) { w.engine.Memory.Charge(memory.ForReplicas, bytes) })
	return spool.Write(data)
}

func (w *fileWriter) add(to *rdb.Encoder, item *keyspace.Item) {
	if object := item.Value.Object; object != nil && object.Size() > largeValue {
		w.large = append(w.large, keyspace.Item{DB: item.DB, Key: bytes.Clone(item.Key), Deadline: item.Deadline, Value: item.Value})
	} else {
		w.encode(to, item)
	}
}

func (w *fileWriter) encode(to *rdb.Encoder, item *keyspace.Item) {
	w.key.DB = item.DB
	w.key.Name = item.Key
	w.key.Deadline = item.Deadline
	codec.EncodeKey(to, &w.key, &item.Value)
}

func (w *fileWriter) largeValues() (err error) {
	var piece []byte
	for len(w.large) > 0 && w.out.Err() == nil {
		item := w.large[0]
		w.large[0] = keyspace.Item{}
		w.large = w.large[1:]
		w.inLarge = true
		w.encode(&w.out, &item)
		w.inLarge = false
		for w.aside.Len() > 0 {
			if piece, err = w.aside.Next(piece[:0]); err != nil {
				return err
			}
			w.out.Piece(piece)
			w.out.BeginRecords(w.formats)
		}
	}
	return nil
}

// attend has work only inside a large value. Between small ones, the next slice of the walk brings what was set aside.
func (w *fileWriter) attend() error {
	if !w.inLarge {
		return nil
	}
	if err := w.spoolSetAside(); err != nil {
		return err
	}
	return w.keepPace(w.spoolSetAside)
}

// spoolSetAside keeps what writers have set aside until the large value has ended, since a key cannot go inside another.
func (w *fileWriter) spoolSetAside() error {
	keys := rdb.AppendTo(nil)
	keys.BeginRecords(w.formats)
	w.base.cut.SetAside(func(item *keyspace.Item) { w.add(&keys, item) })
	if len(keys.Bytes()) == 0 {
		return nil
	}
	_, err := w.put(w.aside, keys.Bytes())
	return err
}

// Write takes the encoder's output. If the disk has no room, it waits for the replica for as long as that holds up nobody else.
func (w *fileWriter) Write(data []byte) (int, error) {
	for {
		if w.replica.hasLeft() {
			return 0, errLeft
		}
		n, err := w.put(w.spool, data)
		if !errors.Is(err, spool.ErrNoRoom) || !w.replica.TakesMark || w.base.cut != nil && w.base.cut.Pressed() {
			return n, err
		}
		w.spool.AwaitRoom(5 * patience)
	}
}
