package dump

import (
	"bufio"
	"cmp"
	"io"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/source"
)

// batchArgs is about how many arguments a command gets before the next one takes over.
const batchArgs = 1024

// commandWriter writes the commands that make each key again, whatever was there before.
type commandWriter struct {
	out    *bufio.Writer
	db     int
	name   []byte      // of the key
	args   resp.Writer // of the open command
	count  int
	digits []byte
	chunks chunker
	err    error
}

func newCommandWriter(out io.Writer) *commandWriter {
	return &commandWriter{out: bufio.NewWriterSize(out, bufferSize), db: -1}
}

func (w *commandWriter) word(words ...string) *commandWriter {
	for _, word := range words {
		w.args.BulkString(word)
	}
	w.count += len(words)
	return w
}

func (w *commandWriter) arg(args ...[]byte) *commandWriter {
	for _, arg := range args {
		w.args.Bulk(arg)
	}
	w.count += len(args)
	return w
}

func (w *commandWriter) number(n int64) *commandWriter {
	w.args.BulkInt(n)
	w.count++
	return w
}

// onKey starts a command on the key.
func (w *commandWriter) onKey(words ...string) *commandWriter { return w.word(words...).arg(w.name) }

// end writes the open command, if there is one.
func (w *commandWriter) end() {
	if w.count == 0 {
		return
	}
	head := resp.Writer{Buf: w.out.AvailableBuffer()}
	head.Array(w.count)
	w.out.Write(head.Buf)
	_, w.err = w.out.Write(w.args.Buf)
	w.args.Buf = w.args.Buf[:0]
	w.count = 0
}

func (w *commandWriter) key(k *source.Key) error {
	w.use(k.DB)
	w.name = k.Name
	return w.build(k)
}

func (w *commandWriter) use(db int) {
	if db != w.db {
		w.db = db
		w.word("SELECT").number(int64(db)).end()
	}
}

// build makes k's value and deadline under the writer's name.
func (w *commandWriter) build(k *source.Key) (err error) {
	switch of := k.Value.Type(); {
	case of == rdb.String:
		command := "SET"
		for _, chunk := range w.chunks.of(k.Value, k.Value.Declared) {
			w.onKey(command).arg(chunk).end()
			command = "APPEND"
		}
	case of == rdb.Stream:
		err = w.stream(k)
	case of.IsOpaque():
		err = w.restore(k)
	default:
		w.collection(k.Value)
	}
	if err = cmp.Or(err, k.Value.Err()); err != nil {
		return err
	}
	w.deadline(k)
	return w.err
}

func (w *commandWriter) deadline(k *source.Key) {
	if k.Deadline != 0 {
		w.onKey("PEXPIREAT").number(k.Deadline).end()
	}
}

var adders = [...]string{rdb.List: "RPUSH", rdb.Set: "SADD", rdb.ZSet: "ZADD", rdb.Hash: "HSET"}

func (w *commandWriter) collection(v *rdb.Decoder) {
	w.onKey("DEL").end()
	for w.err == nil && v.Next() {
		if w.count == 0 {
			w.onKey(adders[v.Type()])
		}
		switch v.Type() {
		case rdb.ZSet:
			w.digits = number.AppendFloat(w.digits[:0], v.Score)
			w.arg(w.digits, v.Member)
		case rdb.Hash:
			w.arg(v.Member).lastArg(v, v.Value)
		default:
			w.lastArg(v, v.Member)
		}
		if v.Deadline != 0 {
			w.end()
			w.onKey("HPEXPIREAT").number(v.Deadline).word("FIELDS", "1").arg(v.Member).end()
		} else if w.count >= batchArgs || len(w.args.Buf) >= chunkSize {
			w.end()
		}
	}
	w.end()
}

// lastArg adds the end of an element. If the decoder has left that unread, it ends the command too.
func (w *commandWriter) lastArg(v *rdb.Decoder, whole []byte) {
	long, length := v.Long()
	if length == 0 {
		w.arg(whole)
		return
	}
	w.args.BeginBulk(int(length))
	w.count++
	w.end()
	if _, err := io.Copy(w.out, long); err == nil { // Errors stay in v and in w.out.
		w.out.WriteString("\r\n")
	}
}

// restore passes on a value as it is serialized, as it must one that only its own server understands.
func (w *commandWriter) restore(k *source.Key) error {
	serialized, err := k.Serialized()
	if err != nil {
		return err
	}
	w.onKey("RESTORE").number(0)
	w.args.BeginBulk(int(k.Value.Size()) + rdb.PayloadOverhead)
	w.count += 2 // the payload and REPLACE
	w.end()
	payload := rdb.WriteTo(w.out)
	payload.BeginSerializedPayload(k.Value.Format)
	if _, err := io.Copy(&payload, serialized); err != nil {
		return err
	}
	err = payload.EndPayload()
	w.out.WriteString("\r\n$7\r\nREPLACE\r\n")
	return err
}

func (w *commandWriter) Library(source []byte) error {
	w.word("FUNCTION", "LOAD", "REPLACE").arg(source).end()
	return w.err
}

func (w *commandWriter) Flush() error { return w.out.Flush() }
