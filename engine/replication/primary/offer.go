package primary

import (
	"bytes"
	"math"
	"strings"

	"github.com/cairn/cairn/engine/spec"
)

// MaxHostLength is that of the longest name in DNS.
const MaxHostLength = 255

// Offer is what a client has said of itself with REPLCONF, before it asks for the feed.
type Offer struct {
	// Host, unless empty, replaces the address that it connects from. Port is where it listens.
	Host string
	Port int
	// TakesMark says that it can find the end of a file by a mark, and so needs no length first.
	TakesMark bool
	// TakesNewID says that it can continue under another ID.
	TakesNewID bool
	// OnlyFile asks for no feed after the file.
	OnlyFile            bool
	NoKeys, NoLibraries bool
	// ValkeyMajor is the major version that it claims, as only Valkey and Cairn do.
	ValkeyMajor int
	IsCairn     bool
	// Member is the id of a member of this node's group, which is sent writes before they are safe. No client can claim it.
	Member string
}

// Note takes one option of REPLCONF.
func (offer *Offer) Note(option, arg []byte) error {
	switch spec.Word(option) {
	case "LISTENING-PORT":
		port, err := spec.IntBetween(arg, 0, math.MaxUint16, "")
		if err == nil {
			offer.Port = int(port)
		}
		return err
	case "IP-ADDRESS":
		return offer.noteHost(arg)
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
		return offer.noteFilter(arg)
	case "RDB-NO-COMPRESS", "RDB-NO-CHECKSUM":
		// The file is never compressed, and its checksum costs little.
		_, err := spec.IntBetween(arg, 0, 1, "")
		return err
	default:
		return spec.Errorf("ERR Unrecognized REPLCONF option: %s", spec.Quote(option))
	}
	return nil
}

func (offer *Offer) noteHost(host []byte) error {
	switch {
	case len(host) > MaxHostLength:
		return spec.Errorf("ERR REPLCONF ip-address provided by replica instance is too long: %d bytes", len(host))
	case bytes.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r > '~' || r == ',' || r == '=' }):
		// It would add fields to the replica's line in INFO, which Sentinel trusts.
		return spec.Error("ERR REPLCONF ip-address is not a host name or an address")
	}
	offer.Host = string(host)
	return nil
}

func (offer *Offer) noteFilter(filters []byte) error {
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
