package strs

import (
	"cmp"
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/str"
)

var increxCommands = []engine.Command{
	{Name: "INCREX", Arity: -2, Group: spec.StringGroup, Flags: writes | spec.Fast, Keys: updatedKey, Run: increx,
		Since:   "8.8.0",
		Syntax:  "key [BYFLOAT increment | BYINT increment] [SATURATE] [LBOUND lowest] [UBOUND highest] [" + timeSyntax + " | PERSIST] [ENX]",
		Summary: "Adds to a number within bounds and sets its deadline. Returns the number and how far it moved."},
}

const errCrossedBounds spec.Error = "ERR LBOUND can't be greater than UBOUND"

// increment is a request of INCREX.
type increment struct {
	options
	byInt           int64
	byFloat         number.Extended
	hasAmount       bool
	isFloat         bool
	lowest, highest [][]byte // the one argument, if given
	saturates       bool
	onlyIfLasting   bool // ENX
	newDeadline     int64
}

func increx(c *engine.Call) error {
	r := increment{byInt: 1}
	for args := c.Args[2:]; len(args) > 0; {
		used, err := r.parseOption(args)
		if err != nil {
			return err
		}
		args = args[used:]
	}
	if r.isFloat {
		return r.addFloat(c)
	}
	return r.addInt(c)
}

// parseOption reads one option, none of which may be repeated, and returns its number of words.
func (r *increment) parseOption(args [][]byte) (used int, err error) {
	word := args[0]
	switch {
	case spec.Is(word, "SATURATE") && !r.saturates:
		r.saturates = true
	case spec.Is(word, "ENX") && !r.onlyIfLasting && !r.has(persists):
		r.onlyIfLasting = true
	case spec.Is(word, "PERSIST") && !r.onlyIfLasting && !r.has(deadlineOptions):
		r.given = persists
	case len(args) > 1:
		return 2, r.parsePair(args[:2])
	default:
		return 0, spec.ErrSyntax
	}
	return 1, nil
}

func (r *increment) parsePair(pair [][]byte) error {
	word, arg := pair[0], pair[1]
	switch unit, isTime := spec.TimeOption(word); {
	case isTime && !r.has(deadlineOptions):
		r.given = expires
		r.unit = unit
		r.time = arg
	case spec.Is(word, "LBOUND") && r.lowest == nil:
		r.lowest = pair[1:]
	case spec.Is(word, "UBOUND") && r.highest == nil:
		r.highest = pair[1:]
	case spec.Is(word, "BYINT") && !r.hasAmount:
		r.byInt, r.hasAmount = number.ParseInt(arg)
		if !r.hasAmount {
			return spec.Error("ERR Increment is not an integer or out of range")
		}
	case spec.Is(word, "BYFLOAT") && !r.hasAmount:
		r.byFloat, r.hasAmount = number.ParseExtended(arg)
		if !r.hasAmount {
			return spec.Error("ERR Increment is not a valid float")
		}
		r.isFloat = true
		if r.byFloat.IsInf() {
			return spec.Error("ERR BYFLOAT increment cannot be Infinity")
		}
	default:
		return spec.ErrSyntax
	}
	return nil
}

// parseBounds replaces the defaults low and high with the bounds that were given.
func parseBounds[N any](r *increment, low, high N, parse func([]byte) (N, bool), compare func(N, N) int, fault string) (N, N, error) {
	var ok bool
	if r.lowest != nil {
		low, ok = parse(r.lowest[0])
		if !ok {
			return low, high, spec.Error("ERR LBOUND is not " + fault)
		}
	}
	if r.highest != nil {
		high, ok = parse(r.highest[0])
		if !ok {
			return low, high, spec.Error("ERR UBOUND is not " + fault)
		}
	}
	if compare(low, high) > 0 {
		return low, high, errCrossedBounds
	}
	return low, high, nil
}

func (r *increment) parseDeadline(c *engine.Call) (err error) {
	if r.onlyIfLasting && !r.has(expires) {
		return spec.Error("ERR ENX flag requires an expiration")
	}
	r.newDeadline, err = r.deadline(c)
	return err
}

func (r *increment) addInt(c *engine.Call) error {
	low, high, err := parseBounds(r, math.MinInt64, math.MaxInt64, number.ParseInt, cmp.Compare[int64], "an integer or out of range")
	if err = cmp.Or(err, r.parseDeadline(c)); err != nil {
		return err
	}
	k, old, err := findInt(c)
	if err != nil {
		return err
	}
	sum := old + r.byInt
	result := min(max(sum, low), high)
	overflows := (sum < old) != (r.byInt < 0)
	applies := r.saturates || (result == sum && !overflows)
	switch {
	case !applies:
		result = old
	case overflows && r.byInt < 0:
		result = low
	case overflows:
		result = high
	}
	if (result-old < 0) != (result < old) {
		return spec.Error("ERR applied increment would overflow")
	}
	if applies {
		str.Of(&k.Value).SetInt(result, intRoom(c))
		r.store(c, k, c.IntArg(result), "incrby")
	}
	c.Out.Array(2)
	c.Out.Int(result)
	c.Out.Int(result - old)
	return nil
}

func (r *increment) addFloat(c *engine.Call) error {
	largest := number.MaxExtended()
	low, high, err := parseBounds(r, largest.Neg(), largest, number.ParseExtended, number.Extended.Compare, "a valid float")
	if err = cmp.Or(err, r.parseDeadline(c)); err != nil {
		return err
	}
	k, old, err := findFloat(c)
	if err != nil {
		return err
	}
	if old.IsInf() {
		return spec.Error("ERR value cannot be Infinity")
	}
	result := old.Add(r.byFloat)
	within := false
	switch {
	case result.Compare(high) > 0:
		result = high
	case result.Compare(low) < 0:
		result = low
	default:
		within = !result.IsInf()
	}
	applies := within || r.saturates
	if !applies {
		result = old
	}
	moved := result.Add(old.Neg())
	if moved.IsInf() {
		return spec.Error("ERR applied increment would be Infinity")
	}
	text := floatText(c, result)
	if applies {
		str.Of(&k.Value).SetText(text, len(k.Name))
		r.store(c, k, text, "incrbyfloat")
	}
	c.Out.Array(2)
	c.Out.Numeral(',', text)
	c.Out.Numeral(',', floatText(c, moved))
	return nil
}

// store writes back a key whose new value has this text.
func (r *increment) store(c *engine.Call, k *engine.Key, text []byte, event string) {
	expiring := k.Deadline != value.NoDeadline
	if !r.has(deadlineOptions) || (r.onlyIfLasting && expiring) {
		r.given = keepsDeadline
		r.newDeadline = k.Deadline
	}
	if r.has(expires) && c.AlreadyPast(r.newDeadline) {
		remove(c, k)
		return
	}
	k.Deadline = r.newDeadline
	c.Store(k, event)
	if r.has(expires) {
		c.Notify(config.EventGeneric, "expire", k)
	} else if r.has(persists) && expiring {
		c.Notify(config.EventGeneric, "persist", k)
	}
	r.logText(c, k.Name, text, k.Deadline)
}
