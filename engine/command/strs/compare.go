package strs

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/str"
)

var compareCommands = []engine.Command{
	{Name: "DIGEST", Arity: 2, Group: spec.StringGroup, Flags: reads, Keys: readKey, Run: digest,
		Since: "8.4.0", Syntax: "key", Summary: "Hashes a string with XXH3, for the IFDEQ and IFDNE conditions."},
	{Name: "DELEX", Arity: -2, Group: spec.StringGroup, Flags: spec.Write | spec.Shrinks | spec.Fast, Run: delex,
		Keys: spec.KeyAt(1, spec.RW|spec.Delete|spec.VariableFlags), FindKeys: delexKeys,
		Since: "8.4.0", Syntax: "key [" + comparisonSyntax + "]", Summary: "Deletes a key, or a string that meets a condition."},
	{Name: "DELIFEQ", Arity: 3, Group: spec.StringGroup, Flags: spec.Write | spec.Shrinks | spec.Fast, Run: delifeq,
		Keys:  spec.KeyAt(1, spec.RM|spec.Delete),
		Since: "9.0.0", Syntax: "key value", Summary: "Deletes a string that equals a value. From Valkey."},
}

const (
	comparisonSyntax = "IFEQ value | IFNE value | IFDEQ digest | IFDNE digest"
	digestLength     = 16
)

// comparison is a condition on the string that a key holds. Zero is none.
type comparison uint8

const (
	ifEqual comparison = iota + 1
	ifDifferent
	ifDigestEqual
	ifDigestDifferent
)

func comparisonNamed(word []byte) comparison {
	switch {
	case spec.Is(word, "IFEQ"):
		return ifEqual
	case spec.Is(word, "IFNE"):
		return ifDifferent
	case spec.Is(word, "IFDEQ"):
		return ifDigestEqual
	case spec.Is(word, "IFDNE"):
		return ifDigestDifferent
	}
	return 0
}

// holds compares a key, which is missing or a string, with the operand.
func (how comparison) holds(k *engine.Key, operand []byte) (bool, error) {
	wantsEqual := how == ifEqual || how == ifDigestEqual
	s := str.Of(&k.Value)
	switch {
	case !k.Exists():
		return !wantsEqual, nil
	case how == ifEqual || how == ifDifferent:
		return s.Equal(operand) == wantsEqual, nil
	case len(operand) != digestLength:
		return false, spec.Error("ERR must be exactly 16 hexadecimal characters")
	}
	sum := digestOf(s)
	return bytes.EqualFold(sum[:], operand) == wantsEqual, nil
}

func digestOf(s *str.String) (digits [digestLength]byte) {
	var sum [8]byte
	if s.Object == nil {
		var room [24]byte
		binary.BigEndian.PutUint64(sum[:], xxh3.Hash(s.Bytes(room[:])))
	} else {
		hasher := xxh3.New()
		_, _ = s.WriteTo(hasher) // a hasher never fails
		binary.BigEndian.PutUint64(sum[:], hasher.Sum64())
	}
	hex.Encode(digits[:], sum[:])
	return digits
}

func writeDigest(w *resp.Writer, s *str.String) {
	digits := digestOf(s)
	w.Bulk(digits[:])
}

func digest(c *engine.Call) error {
	k, err := c.UseAs(c.Args[1], value.String)
	switch s := str.Of(&k.Value); {
	case err != nil:
		return err
	case !k.Exists():
		c.Out.Null()
	case c.Long(s.Len() / elements.BytesPerElement):
		frozen := s.Freeze()
		c.ReplyLazily(func(w *resp.Writer) { writeDigest(w, frozen) })
	default:
		writeDigest(c.Out, s)
	}
	return nil
}

var (
	delexKeyCompared = []spec.KeyArg{{Index: 1, Flags: spec.RW | spec.Delete}}
	delexKeyRemoved  = []spec.KeyArg{{Index: 1, Flags: spec.RM | spec.Delete}}
)

func delexKeys(args [][]byte) []spec.KeyArg {
	for _, arg := range args[2:] {
		if comparisonNamed(arg) != 0 {
			return delexKeyCompared
		}
	}
	return delexKeyRemoved
}

func delex(c *engine.Call) (err error) {
	if len(c.Args) != 2 && len(c.Args) != 4 {
		return c.ArityError()
	}
	k := c.Use(c.Args[1])
	doomed := k.Exists()
	if len(c.Args) == 4 {
		c.CountRead(k)
		switch how := comparisonNamed(c.Args[2]); {
		case !k.Exists():
		case k.Type() != value.String:
			return spec.Error("ERR Key should be of string type if conditions are specified")
		case how == 0:
			return spec.Error("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE")
		default:
			if doomed, err = how.holds(k, c.Args[3]); err != nil {
				return err
			}
		}
	}
	if doomed {
		remove(c, k)
	}
	c.Out.Flag(doomed)
	return nil
}

func delifeq(c *engine.Call) error {
	k, err := c.UseAs(c.Args[1], value.String)
	if err != nil {
		return err
	}
	doomed := k.Exists() && str.Of(&k.Value).Equal(c.Args[2])
	if doomed {
		remove(c, k)
	}
	c.Out.Flag(doomed)
	return nil
}
