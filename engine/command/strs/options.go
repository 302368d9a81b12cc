package strs

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

const timeSyntax = "EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds"

// option is a set of the options of SET and its kin.
type option uint8

const (
	ifMissing option = 1 << iota // NX
	ifPresent                    // XX
	ifCompared
	returnsOld // GET
	expires
	keepsDeadline
	persists

	presenceOptions = ifMissing | ifPresent
	deadlineOptions = expires | keepsDeadline | persists
)

// options are what follows the values in SET, MSETEX and GETEX.
type options struct {
	given      option
	comparison comparison
	operand    []byte
	unit       spec.TimeUnit
	time       []byte
}

func (o *options) has(some option) bool { return o.given&some != 0 }

// parse reads args, which may hold only the allowed options. An option may be
// repeated, and then its last argument counts.
func (o *options) parse(args [][]byte, allowed option) error {
	for i := 0; i < len(args); i++ {
		var found, excluded option
		if unit, ok := spec.TimeOption(args[i]); ok && i+1 < len(args) && (unit == o.unit || !o.has(expires)) {
			i++
			found = expires
			excluded = deadlineOptions
			o.unit = unit
			o.time = args[i]
		} else if how := comparisonNamed(args[i]); how != 0 && i+1 < len(args) && (how == o.comparison || !o.has(ifCompared)) {
			// Redis refuses a comparison after NX or XX, but not before them.
			i++
			found = ifCompared
			excluded = presenceOptions
			o.comparison = how
			o.operand = args[i]
		} else {
			found, excluded = plainOption(args[i])
		}
		if found&allowed == 0 || o.has(excluded&^found) {
			return spec.ErrSyntax
		}
		o.given |= found
	}
	return nil
}

func plainOption(word []byte) (found, excluded option) {
	switch {
	case spec.Is(word, "NX"):
		return ifMissing, presenceOptions
	case spec.Is(word, "XX"):
		return ifPresent, presenceOptions
	case spec.Is(word, "GET"):
		return returnsOld, 0
	case spec.Is(word, "KEEPTTL"):
		return keepsDeadline, deadlineOptions
	case spec.Is(word, "PERSIST"):
		return persists, deadlineOptions
	}
	return 0, 0
}

// deadline is the one that the options give, or NoDeadline.
func (o *options) deadline(c *engine.Call) (int64, error) {
	if !o.has(expires) {
		return value.NoDeadline, nil
	}
	n, err := spec.Int(o.time)
	if err != nil {
		return 0, err
	}
	deadline, ok := o.unit.Deadline(n, c.Now)
	if !ok || n <= 0 {
		return 0, c.ExpireTimeError()
	}
	return deadline, nil
}

// admits reports whether NX and XX let a key be set.
func (o *options) admits(k *engine.Key) bool {
	if k.Exists() {
		return !o.has(ifMissing)
	}
	return !o.has(ifPresent)
}

// logText logs a key's new text, with the deadline that the options gave it.
func (o *options) logText(c *engine.Call, name, text []byte, deadline int64) {
	switch {
	case o.has(expires):
		c.LogAs(wordSET, name, text, wordPXAT, c.IntArg(deadline))
	case o.has(keepsDeadline):
		c.LogAs(wordSET, name, text, wordKEEPTTL)
	default:
		c.LogAs(wordSET, name, text)
	}
}
