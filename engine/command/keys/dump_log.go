package keys

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/engine/value/hash"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/rdb"
)

// log logs a key that has been restored. Redis and Valkey refuse each
// other's payloads past version 11, so replicas get a form that both take.
func (r *restorer) log(to engine.Logger, request [][]byte, v *value.Value, deadline int64, options restoreOptions) {
	name := request[1]
	payload := request[3]
	if to.Replicated() && rdb.PayloadVersion(payload) > rdb.Version11 {
		if v.Kind.Type() == value.Hash && hash.Of(v).NextDeadline() != value.NoDeadline {
			r.logFields(to, name, hash.Of(v), deadline)
			return
		}
		payload = codec.AppendDump(nil, v)
	}
	r.args = append(r.args[:0], wordRESTORE, name, r.number(deadline), payload)
	if !options.replace {
		r.args = append(r.args, wordREPLACE)
	}
	// The client's options carry the key's recency.
	r.args = append(r.args, request[4:]...)
	if options.unit != spec.PXAT {
		r.args = append(r.args, wordABSTTL)
	}
	to.LogAs(r.args...)
	clear(r.args)
}

var (
	wordRESTORE = []byte("RESTORE")
	wordREPLACE = []byte("REPLACE")
	wordABSTTL  = []byte("ABSTTL")
)

// number is valid until the next call.
func (r *restorer) number(n int64) []byte { return number.AppendInt(r.digits[:0], n) }

func (r *restorer) logFields(to engine.Logger, key []byte, h *hash.Hash, deadline int64) {
	to.LogAs([]byte("DEL"), key)
	var fieldDigits, valueDigits pack.Buffer
	h.AllTimed(func(field, val pack.Element, deadline int64) bool {
		name := field.Text(&fieldDigits)
		to.LogAs([]byte("HSET"), key, name, val.Text(&valueDigits))
		if deadline != value.NoDeadline {
			to.LogAs([]byte("HPEXPIREAT"), key, r.number(deadline), []byte("FIELDS"), []byte("1"), name)
		}
		return true
	})
	if deadline != value.NoDeadline {
		to.LogAs([]byte("PEXPIREAT"), key, r.number(deadline))
	}
}
