package feed

import (
	"bytes"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/resp"
)

// Prepared is to the feed what aof.Prepared is to the log. Its parts become blocks of the backlog.
type Prepared struct {
	parts    aof.Parts
	commands int
	headers  resp.Writer
}

// Add copies a command.
func (p *Prepared) Add(args [][]byte) {
	p.commands++
	w := &p.headers
	w.Array(len(args))
	for _, arg := range args {
		w.BeginBulk(len(arg))
		p.flush()
		p.parts.Copy(arg)
		w.EndBulk()
	}
	p.flush()
}

func (p *Prepared) flush() {
	p.parts.Copy(p.headers.Buf)
	p.headers.Buf = p.headers.Buf[:0]
}

// AddPrepared is Add for one or more commands, which it does not copy. They must be the last of their unit.
func (f *Encoder) AddPrepared(db int, p *Prepared) {
	for range min(p.commands, 2) {
		f.begin(db)
	}
	f.offset = f.Offset() + int64(p.parts.Size())
	f.parts = append(f.parts, bytes.Clone(f.buf))
	f.parts = append(f.parts, p.parts...)
	f.buf = f.buf[:0]
}
