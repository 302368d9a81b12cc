package sets

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/set"
)

const (
	// membersPerRemoval bounds one logged SREM.
	membersPerRemoval = 1024
	// Redis builds a new set of what is left once it pops this many times as much.
	rebuildRatio = 5
)

var wordSREM, wordDEL = []byte("SREM"), []byte("DEL")

func spop(c *engine.Call) error {
	if len(c.Args) == 3 {
		return popCount(c)
	}
	if len(c.Args) > 3 {
		return spec.ErrSyntax
	}
	k, _, err := open(c)
	switch {
	case err != nil:
	case k.Exists():
		pop(c, k, 1)
		c.Store(k, "spop")
	default:
		c.Out.Null()
	}
	return err
}

func popCount(c *engine.Call) error {
	wanted, err := spec.Positive(c.Args[2])
	if err != nil {
		return err
	}
	k, s, err := open(c)
	if err != nil {
		return err
	}
	count := int(min(wanted, int64(s.Len())))
	switch count {
	case 0:
		c.Out.Set(0)
		return nil
	case s.Len():
		replyMembers(c, &k.Value)
		k.Value = value.Value{}
		c.LogAs(wordDEL, k.Name)
	default:
		if s.Object != nil {
			if err := c.ReserveLog(int(s.Object.Size()) / s.Len() * count); err != nil {
				return err
			}
		}
		c.Out.Set(count)
		pop(c, k, count)
		if s.Kind == value.SetHashtable && s.Len()*rebuildRatio <= count {
			k.Value = rebuilt(s, c.Limits())
		}
	}
	c.Store(k, "spop")
	c.CountChanges(count - 1)
	return nil
}

// pop removes count members, which the set has, writes them to the reply and logs their removal.
func pop(c *engine.Call, k *engine.Key, count int) {
	s := set.Of(c.Edit(k))
	var room, digits pack.Buffer
	var few [8][]byte
	removal := append(few[:0], wordSREM, k.Name)
	for left := count - 1; left >= 0; left-- {
		text := engine.Arg(c, s.Random(c.Random(), &room).Text(&digits))
		s.Remove(room.Encode(text))
		c.Out.Bulk(text)
		removal = append(removal, text)
		if left%membersPerRemoval == 0 {
			c.LogAs(removal...)
			removal = removal[:2]
		}
	}
}

func rebuilt(s *set.Set, limits *value.Limits) value.Value {
	var b set.Builder
	b.Reset(limits, 0)
	b.AtLeast(value.SetListpack)
	for member := range s.All {
		b.Add(member)
	}
	v, _ := b.Value() // A set's members are distinct.
	return v
}
