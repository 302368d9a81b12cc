package keys

import (
	"net"
	"strconv"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
)

const migrated = spec.RW | spec.Access | spec.Delete

var migrateRow = engine.Command{
	Name: "MIGRATE", Arity: -6, Flags: spec.Write | spec.ActsOutside, Categories: dangerous, Run: migrate, FindKeys: findMigrated,
	Keys:  spec.KeyAt(3, migrated).And(spec.KeySpecs{{Flags: migrated | spec.Incomplete, Keyword: "KEYS", Index: -2, Last: -1, Step: 1}}),
	Tips:  []string{spec.TipUnpredictable},
	Since: "2.6.0", Summary: "Moves keys to another server. No other command runs while they are sent.",
	Syntax: "host port key destination-db timeout [COPY] [REPLACE] [AUTH password | AUTH2 username password] [KEYS key [key ...]]",
}

type migration struct {
	keep, replace bool
	// The credentials are arguments authFrom to authTo, and the keys keysFrom to keysTo.
	authFrom, authTo, keysFrom, keysTo int
}

func parseMigration(args [][]byte) (migration, error) {
	m := migration{keysFrom: 3, keysTo: 4}
	for at := 6; at < len(args); at++ {
		switch word := spec.Word(args[at]); word {
		case "COPY":
			m.keep = true
		case "REPLACE":
			m.replace = true
		case "AUTH", "AUTH2":
			m.authFrom = at + 1
			m.authTo = at + 2 + len(word) - len("AUTH")
			at = m.authTo - 1
			if at >= len(args) {
				return migration{}, spec.ErrSyntax
			}
		case "KEYS":
			if len(args[3]) > 0 {
				return m, spec.Error("ERR When using MIGRATE KEYS option, the key argument must be set to the empty string")
			}
			m.keysFrom = at + 1
			m.keysTo = len(args)
			return m, nil
		default:
			return m, spec.ErrSyntax
		}
	}
	return m, nil
}

func findMigrated(args [][]byte) (keys []spec.KeyArg) {
	m, _ := parseMigration(args) // the handler reports the error
	for at := m.keysFrom; at < m.keysTo; at++ {
		keys = append(keys, spec.KeyArg{Index: at, Flags: migrated})
	}
	return keys
}

func migrate(c *engine.Call) error {
	m, err := parseMigration(c.Args)
	var login [][]byte
	if m.authTo > 0 {
		login = spec.CloneArgs(append([][]byte{[]byte("AUTH")}, c.Args[m.authFrom:m.authTo]...))
		for at := m.authFrom; at < m.authTo; at++ {
			c.Redact(at)
		}
	}
	if err != nil {
		return err
	}
	millis, err := spec.Int(c.Args[5])
	if err != nil {
		return err
	}
	if _, err := spec.Int(c.Args[4]); err != nil {
		return err
	}
	var found []*engine.Key
	for _, name := range c.Args[m.keysFrom:m.keysTo] {
		if k := c.Use(name); k.Exists() {
			found = append(found, k)
		}
	}
	if len(found) == 0 {
		c.Out.Status("NOKEY")
		return nil
	}
	if millis <= 0 {
		millis = 1000
	}
	timeout := time.Duration(min(millis, 1<<40)) * time.Millisecond
	if err := c.Settle(found, timeout); err != nil {
		return err
	}
	address := net.JoinHostPort(string(c.Args[1]), string(c.Args[2]))
	to, dialed := c.Dial(&target{address: address, settings: c.Config(), login: login, timeout: timeout}).(*target)
	if !dialed {
		return nil
	}
	defer to.Discard()
	// No key is sent before SELECT is answered, so none can land in the wrong database. Since the lock is held,
	// the answer also shows that the target is another server. This one would run the RESTOREs after later writes.
	to.exchange([]byte("SELECT"), c.Args[4])
	if to.failure != nil {
		return to.failure
	}
	return m.send(c, to, found)
}

// send restores the keys in a pipeline, and then deletes those that arrived.
func (m migration) send(c *engine.Call, to *target, keys []*engine.Key) error {
	to.accepted = nil
	var ttl, payload []byte
	for _, k := range keys {
		if to.isBroken {
			break
		}
		millis := int64(0)
		if k.Deadline != value.NoDeadline {
			millis = max(k.Deadline-c.Now, 1)
		}
		ttl = strconv.AppendInt(ttl[:0], millis, 10)
		payload = codec.AppendDump(payload[:0], &k.Value)
		request := [][]byte{[]byte("RESTORE"), k.Name, ttl, payload, []byte("REPLACE")}
		if !m.replace {
			request = request[:4]
		}
		to.send(request...)
	}
	to.await(0)
	for i, arrived := range to.accepted {
		if k := keys[i]; arrived && !m.keep && remove(c, k) {
			c.LogAs(engine.Arg(c, "DEL"), k.Name)
		}
	}
	if to.failure == nil {
		c.Out.OK()
	}
	return to.failure
}
