package aof

import "fmt"

// Policy says when the log is synced, as Redis's appendfsync does.
type Policy uint8

const (
	// Always syncs a record before it is acknowledged.
	Always Policy = iota
	// EverySec hands a record to the kernel before it is acknowledged, and syncs within a second.
	EverySec
	// No hands a record to the kernel before it is acknowledged, and syncs only
	// when asked to, at the end of a segment and at a clean stop.
	No
)

// Policies lists every policy.
var Policies = []Policy{Always, EverySec, No}

// String returns the policy's name in redis.conf.
func (p Policy) String() string { return [...]string{"always", "everysec", "no"}[p] }

// MarshalText implements encoding.TextMarshaler.
func (p Policy) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Policy) UnmarshalText(name []byte) error {
	for _, policy := range Policies {
		if policy.String() == string(name) {
			*p = policy
			return nil
		}
	}
	return fmt.Errorf("fsync policy %q is not one of always, everysec and no", name)
}
