package conn

import "github.com/cairn/cairn/engine/resp"

// ReplyMode is set by CLIENT REPLY.
type ReplyMode uint8

// The reply modes. SkipNext turns into skip, and that into RepliesOn, as commands end.
const (
	RepliesOn ReplyMode = iota
	RepliesOff
	SkipNext
	skip
)

// outbox is the output that the driver has not collected yet. The engine lock guards it.
type outbox struct {
	Replies ReplyMode

	// out collects replies in filling's buffer; sealed has those before a lazy reply.
	out     resp.Writer
	filling *chunk
	sealed  chunks
	// sealedWeight is what those weigh in a round, with their lazy replies.
	sealedWeight int64

	// running is set from BeginReply to EndReply. Messages wait in pushes meanwhile, to follow the reply.
	running bool
	pushes  resp.Writer
	// mustReply overrides the reply mode for one command.
	mustReply bool

	// The output may not be sent before record awaited is safe, or all so far if awaitsAll.
	awaited   uint64
	awaitsAll bool
	// toWake says that the connection is on the list of the woken.
	toWake bool
}

// Out is where replies go.
func (o *outbox) Out() *resp.Writer { return &o.out }

// RESP3 reports whether the client has chosen that protocol.
func (o *outbox) RESP3() bool { return o.out.RESP3 }

// Await keeps the output so far from being sent before a record is safe.
func (o *outbox) Await(seq uint64) { o.awaited = max(o.awaited, seq) }

// SetAwaitsAll says whether the output must wait for all records so far, those of this section too.
func (o *outbox) SetAwaitsAll(all bool) { o.awaitsAll = all }

// AwaitsAll reports whether Await can add nothing.
func (o *outbox) AwaitsAll() bool { return o.awaitsAll }

// MustReply exempts the running command's output from CLIENT REPLY.
func (o *outbox) MustReply() { o.mustReply = true }

// Writer is Out, with a pooled buffer.
func (o *outbox) Writer() *resp.Writer {
	if o.filling == nil {
		o.filling = newChunk()
		o.out.Buf = append(o.filling.data, o.out.Buf...)
	}
	return &o.out
}

func (o *outbox) seal() {
	piece := o.filling
	if piece == nil {
		return
	}
	piece.data = o.out.Buf
	o.filling = nil
	o.out.Buf = nil
	if len(piece.data) == 0 {
		piece.release()
	} else {
		o.sealed.push(piece)
	}
}

// BeginReply comes before a command runs or is refused. EndReply must follow, with the result.
func (o *outbox) BeginReply() resp.Mark {
	o.running = true
	return o.Writer().Mark()
}

// EndReply applies the reply mode to what was written since start, and adds the
// messages that waited for it. isOwed says that the command waits, and will reply later.
func (o *outbox) EndReply(start resp.Mark, isOwed bool) {
	if o.Replies != RepliesOn {
		o.silence(start, isOwed)
	}
	o.mustReply = false
	o.DeferReply()
}

// DeferReply takes the place of EndReply for a request that has not replied, and will run again.
func (o *outbox) DeferReply() {
	o.running = false
	if len(o.pushes.Buf) > 0 {
		o.out.Buf = append(o.out.Buf, o.pushes.Buf...)
		o.pushes.Buf = nil
	}
}

func (o *outbox) silence(start resp.Mark, isOwed bool) {
	if !o.mustReply {
		o.out.Rewind(min(start, o.out.Mark()))
	}
	switch {
	case o.Replies == SkipNext:
		o.Replies = skip
	case o.Replies == skip && !isOwed:
		o.Replies = RepliesOn
	}
}

// Outbox returns the writer for one message that is no reply. One to a client whose command is running follows its reply.
func (c *Conn) Outbox() *resp.Writer {
	if c.running {
		c.awaitsAll = true
		c.pushes.RESP3 = c.out.RESP3
		return &c.pushes
	}
	c.Wake()
	return c.Writer()
}

// Wake has the driver come for new output, at the end of the section.
func (c *Conn) Wake() {
	if !c.toWake {
		c.toWake = true
		c.set.woken = append(c.set.woken, c)
	}
}
