package dump

import (
	"slices"

	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/source"
)

const (
	// temporarySuffix ends the name under which a value is built. What precedes it keeps it within a user's patterns.
	temporarySuffix = ":cairn-dump-draft"
	// largestInTransaction keeps one from holding up a server for so long that Sentinel takes it for dead.
	largestInTransaction = 32 << 20
)

// missingWriter writes commands that make only the keys that the server lacks.
//
// Clients go on writing meanwhile, so only the server can tell which those are.
// A value is built under another name, and RENAMENX then gives it its own unless
// that is taken. RESTORE could do both, but it answers with an error for each
// key that exists, among which real ones would go unseen.
type missingWriter struct{ *commandWriter }

func (w missingWriter) key(k *source.Key) error {
	w.use(k.DB)
	if k.Value.Type() == rdb.String && k.Value.Declared <= chunkSize {
		return w.shortString(k)
	}
	if err := w.buildAside(k); err != nil {
		return err
	}
	// A temporary key that is past its deadline is gone. Within the reply to EXEC, that counts as no error.
	w.onKey("RENAMENX").arg(k.Name).end()
	w.onKey("UNLINK").end()
	w.word("EXEC").end()
	return w.err
}

// buildAside makes the key under another name, and leaves a transaction open. It takes that transaction
// or else one command, so that a refusal, an eviction or a cut connection leaves no part of a value.
func (w missingWriter) buildAside(k *source.Key) error {
	w.name = slices.Concat(k.Name, []byte(temporarySuffix))
	if err := k.Value.Skip(); err != nil {
		return err
	}
	// A hash with a template may be nothing without its file, so its bytes make no payload.
	if k.Value.Size() > largestInTransaction && k.Value.Format.Since() != rdb.Version15 {
		if err := w.restore(k); err != nil {
			return err
		}
		w.word("MULTI").end()
		w.deadline(k)
		return nil
	}
	if err := k.Rewind(); err != nil {
		return err
	}
	w.word("MULTI").end()
	return w.build(k)
}

func (w missingWriter) shortString(k *source.Key) error {
	for _, text := range w.chunks.of(k.Value, k.Value.Declared) {
		w.word("SET").arg(k.Name, text).word("NX")
		if k.Deadline != 0 {
			w.word("PXAT").number(k.Deadline)
		}
		w.end()
	}
	if err := k.Value.Err(); err != nil {
		return err
	}
	return w.err
}

// Library has a transaction around it, within whose reply the refusal of a library that exists counts as no error.
func (w missingWriter) Library(source []byte) error {
	w.word("MULTI").end()
	w.word("FUNCTION", "LOAD").arg(source).end()
	w.word("EXEC").end()
	return w.err
}
