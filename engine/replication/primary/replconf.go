package primary

import (
	"bytes"
	"math"
	"strings"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/spec"
)

const maxHostLength = 255

func replconf(c *engine.Call) error {
	if len(c.Args)%2 == 0 {
		return spec.ErrSyntax
	}
	for args := c.Args[1:]; len(args) > 0; args = args[2:] {
		// These two belong to the stream, and get no reply.
		if spec.Is(args[0], "ACK") {
			acknowledge(c.Client.Replica(), args[1:])
			return nil
		}
		if spec.Is(args[0], "GETACK") {
			return nil
		}
		if err := note(c.Client.Offer(), args[0], args[1]); err != nil {
			return err
		}
	}
	c.Out.OK()
	return nil
}

func acknowledge(r *engine.Replica, args [][]byte) {
	applied, ok := number.ParseInt(args[0])
	var synced int64
	if ok && len(args) > 2 && spec.Is(args[1], "FACK") {
		synced, ok = number.ParseInt(args[2])
	}
	if ok && r != nil {
		r.Acknowledge(applied, synced)
	}
}

func note(offer *replication.Offer, option, arg []byte) error {
	switch spec.Word(option) {
	case "LISTENING-PORT":
		port, err := spec.IntBetween(arg, 0, math.MaxUint16, "")
		if err == nil {
			offer.Port = int(port)
		}
		return err
	case "IP-ADDRESS":
		return noteHost(offer, arg)
	case "CAPA":
		offer.TakesMark = offer.TakesMark || spec.Is(arg, "EOF")
		offer.TakesNewID = offer.TakesNewID || spec.Is(arg, "PSYNC2")
		offer.IsCairn = offer.IsCairn || spec.Is(arg, "CAIRN")
	case "VERSION":
		major, _, _ := bytes.Cut(arg, []byte("."))
		n, err := spec.IntBetween(major, 0, math.MaxUint8, "ERR Unrecognized version format")
		offer.ValkeyMajor = int(n)
		return err
	case "RDB-ONLY":
		n, err := spec.IntBetween(arg, 0, 1, "")
		offer.OnlyFile = err == nil && n == 1
		return err
	case "RDB-FILTER-ONLY":
		return noteFilter(offer, arg)
	case "RDB-NO-COMPRESS", "RDB-NO-CHECKSUM":
		// The file is never compressed, and its checksum costs little.
		_, err := spec.IntBetween(arg, 0, 1, "")
		return err
	default:
		return spec.Errorf("ERR Unrecognized REPLCONF option: %s", spec.Quote(option))
	}
	return nil
}

func noteHost(offer *replication.Offer, host []byte) error {
	switch {
	case len(host) > maxHostLength:
		return spec.Errorf("ERR REPLCONF ip-address provided by replica instance is too long: %d bytes", len(host))
	case bytes.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r > '~' || r == ',' || r == '=' }):
		// It would add fields to the replica's line in INFO, which Sentinel trusts.
		return spec.Error("ERR REPLCONF ip-address is not a host name or an address")
	}
	offer.Host = string(host)
	return nil
}

func noteFilter(offer *replication.Offer, filters []byte) error {
	libraries := false
	for filter := range strings.FieldsSeq(string(filters)) {
		libraries = strings.EqualFold(filter, "functions")
		if !libraries {
			return spec.Errorf("ERR Unsupported rdb-filter-only option: %s", spec.Quote([]byte(filter)))
		}
	}
	offer.NoKeys = true
	offer.NoLibraries = !libraries
	return nil
}
