package etcd

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"time"

	"github.com/cairn/cairn/engine/cluster/mesh"
)

// cardChannel carries cards as JSON: the caller's, then the answer, again and again.
const cardChannel mesh.Channel = "etcd-cards"

// line is a connection on the cardChannel.
type line struct {
	net.Conn
	decoder *json.Decoder
}

func newLine(ctx context.Context, conn net.Conn) *line {
	return &line{tie(ctx, conn), json.NewDecoder(conn)}
}

func (l *line) send(own *card, patience time.Duration) error {
	if err := l.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	return json.NewEncoder(l).Encode(own)
}

func (l *line) receive() (*card, error) {
	shown := new(card)
	if err := l.decoder.Decode(shown); err != nil {
		return nil, err
	}
	return shown, nil
}

func (d *directory) keepCalling(ctx context.Context, address string, to *contact) {
	for {
		answered, err := d.converse(ctx, address, to)
		// A line that has merely been closed says nothing of the node, which may have restarted since the last beat.
		if answered && !errors.Is(err, os.ErrDeadlineExceeded) && ctx.Err() == nil {
			continue
		}
		d.record(ctx, to, answer{err: err})
		if !d.awaitTurn(ctx, to) {
			return
		}
	}
}

// converse exchanges cards on one connection until that fails, and reports whether it ever worked.
func (d *directory) converse(ctx context.Context, address string, to *contact) (answered bool, _ error) {
	dialing, cancel := context.WithTimeout(ctx, d.timing.answer)
	defer cancel()
	conn, err := d.mesh.Dial(dialing, address, cardChannel)
	if err != nil {
		return false, err
	}
	call := newLine(ctx, conn)
	defer call.Close()
	for {
		if err := call.send(d.own(), d.timing.answer); err != nil {
			return answered, err
		}
		shown, err := call.receive()
		if err != nil {
			return answered, err
		}
		answered = true
		d.record(ctx, to, answer{card: shown})
		d.awaitTurn(ctx, to)
	}
}

// awaitTurn always pauses a little, so that two nodes that keep calling each other back cannot spin.
func (d *directory) awaitTurn(ctx context.Context, to *contact) bool {
	return sleep(ctx, retryPause) && doze(ctx, d.timing.beat-retryPause, to.callNow)
}

// serve answers other nodes until the context ends.
func (d *directory) serve(ctx context.Context) {
	listener := d.mesh.Listener(cardChannel)
	context.AfterFunc(ctx, func() { listener.Close() })
	d.running.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			d.running.Go(func() { d.answerCalls(newLine(ctx, conn)) })
		}
	})
}

func (d *directory) answerCalls(call *line) {
	defer call.Close()
	for {
		caller, err := call.receive()
		if err != nil {
			return
		}
		d.noteCaller(caller)
		if call.send(d.cardFor(caller), d.timing.absence) != nil {
			return
		}
	}
}
