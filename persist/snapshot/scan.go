package snapshot

import (
	"bytes"
	"fmt"
	"io"
)

// rows is a sorted series of table keys and values, which are valid until the next one.
type rows interface {
	next() (key, value []byte, ok bool)
	// failure is why next stopped early, or nil.
	failure() error
}

// visitEntries puts the rows of the snapshot at path together as entries.
func visitEntries(source rows, path string, visit func(*Entry) error) error {
	var entry Entry
	pieces := pieceReader{source: source, path: path}
	for {
		tableKey, tableValue, ok := source.next()
		if !ok {
			return source.failure()
		}
		head, err := entry.parseKey(tableKey)
		more := false
		if head {
			more, err = entry.parseHead(tableValue)
		}
		if err != nil {
			return fmt.Errorf("%s is %w: %w", path, ErrDamaged, err)
		}
		if !head {
			continue
		}
		if more {
			pieces.begin(&entry, tableKey)
		}
		if err := visit(&entry); err != nil {
			return err
		}
	}
}

// pieceReader reads one big payload, and moves its source along.
type pieceReader struct {
	source   rows
	path     string
	headKey  []byte
	wanted   []byte // the table key of the next piece
	number   uint32
	unread   []byte
	more     bool
	finished error
}

// begin makes entry, which so far holds the first piece, a big one.
func (p *pieceReader) begin(entry *Entry, headKey []byte) {
	p.headKey = append(p.headKey[:0], headKey...)
	p.number = 0
	p.unread = entry.Payload
	p.more = true
	p.finished = nil
	entry.Key = p.headKey[len(headKey)-len(entry.Key):]
	entry.Payload = nil
	entry.Pieces = p
}

func (p *pieceReader) Read(dst []byte) (int, error) {
	for len(p.unread) == 0 {
		if p.finished != nil {
			return 0, p.finished
		}
		p.finished = p.nextPiece()
	}
	n := copy(dst, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func (p *pieceReader) nextPiece() (err error) {
	if !p.more {
		return io.EOF
	}
	p.number++
	p.wanted = appendPieceKey(p.wanted[:0], p.headKey, p.number)
	tableKey, tableValue, ok := p.source.next()
	if err := p.source.failure(); err != nil {
		return err
	}
	if !ok || !bytes.Equal(tableKey, p.wanted) {
		return fmt.Errorf("%s is %w: piece %d of a value is missing", p.path, ErrDamaged, p.number)
	}
	if p.unread, p.more, err = parseFlags(tableValue); err != nil {
		return fmt.Errorf("%s is %w: %w", p.path, ErrDamaged, err)
	}
	return nil
}
