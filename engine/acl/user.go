package acl

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
)

// User is a name, its passwords and its permissions. It never changes: With makes a changed copy.
type User struct {
	name                string
	enabled, noPassword bool
	// skipsSanitizing is only remembered: every payload is checked in depth.
	skipsSanitizing bool
	// hashes are the passwords' SHA-256 sums in hex.
	hashes []string
	// selectors starts with the one that rules outside parentheses change.
	selectors    []*Selector
	unrestricted bool
}

//nolint:staticcheck // Redis's wording, capitals included
var (
	errNoSuchPassword = errors.New("The password you are trying to remove from the user does not exist")
	errBadHash        = errors.New("The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters")
)

// NewUser returns a user who is off and may do nothing, but perhaps use all channels.
func NewUser(name string, table *engine.Table, allChannels bool) *User {
	return &User{name: name, selectors: []*Selector{newSelector(table, allChannels)}}
}

// RuleError is a rule that cannot be applied.
type RuleError struct {
	Rule string
	Err  error
}

func (e *RuleError) Error() string {
	return fmt.Sprintf("Error in ACL SETUSER modifier '%s': %v", e.Rule, e.Err)
}

// With applies rules, all or none. allChannels is what a new or reset selector starts with.
func (u *User) With(allChannels bool, rules ...string) (*User, error) {
	rules, err := joinSelectors(rules)
	if err != nil {
		return nil, err
	}
	next := *u
	next.hashes, next.selectors = slices.Clone(u.hashes), slices.Clone(u.selectors)
	next.selectors[0] = u.selectors[0].clone()
	for _, rule := range rules {
		if err := next.apply(rule, allChannels); err != nil {
			return nil, &RuleError{rule, err}
		}
	}
	next.unrestricted = slices.ContainsFunc(next.selectors, func(s *Selector) bool {
		return s.allKeys && s.allChannels && !s.databases.limited && !slices.Contains(s.allowed, false)
	})
	return &next, nil
}

// joinSelectors makes one rule of the words from an opening parenthesis to a closing one.
func joinSelectors(words []string) (rules []string, err error) {
	for len(words) > 0 {
		last := 0
		if strings.HasPrefix(words[0], "(") {
			last = slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(word, ")") })
			if last < 0 {
				return nil, fmt.Errorf("Unmatched parenthesis in acl selector starting at '%s'.", words[0]) //nolint:staticcheck // Redis's wording
			}
		}
		rules = append(rules, strings.Join(words[:last+1], " "))
		words = words[last+1:]
	}
	return rules, nil
}

func (u *User) apply(rule string, allChannels bool) error {
	table := u.selectors[0].table
	switch lower := lowerASCII(rule); {
	case rule == "":
	case lower == "on" || lower == "off":
		u.enabled = lower == "on"
	case lower == "sanitize-payload" || lower == "skip-sanitize-payload":
		u.skipsSanitizing = lower[1] == 'k'
	case lower == "nopass" || lower == "resetpass":
		u.noPassword = lower == "nopass"
		u.hashes = nil
	case lower == "clearselectors":
		u.selectors = u.selectors[:1]
	case lower == "reset":
		*u = *NewUser(u.name, table, allChannels)
	case strings.ContainsAny(rule[:1], "><#!"):
		return u.changePasswords(rule[0], rule[1:])
	case rule[0] == '(':
		s := newSelector(table, allChannels)
		u.selectors = append(u.selectors, s)
		for _, inner := range Split(rule[1 : len(rule)-1]) {
			if err := s.apply(inner); err != nil {
				return err
			}
		}
	default:
		return u.selectors[0].apply(rule)
	}
	return nil
}

func hashOf(password []byte) string {
	sum := sha256.Sum256(password)
	return hex.EncodeToString(sum[:])
}

func (u *User) changePasswords(sign byte, hash string) error {
	if sign == '>' || sign == '<' {
		hash = hashOf([]byte(hash))
	} else if len(hash) != 2*sha256.Size || strings.Trim(hash, "0123456789abcdef") != "" {
		return errBadHash
	}
	switch at, adds := slices.Index(u.hashes, hash), sign == '>' || sign == '#'; {
	case adds && at < 0:
		u.hashes = append(u.hashes, hash)
		u.noPassword = false
	case !adds && at < 0:
		return errNoSuchPassword
	case !adds:
		u.hashes = slices.Delete(u.hashes, at, at+1)
	}
	return nil
}

// Name implements engine.User.
func (u *User) Name() string { return u.name }

// Unrestricted implements engine.User.
func (u *User) Unrestricted() bool { return u.unrestricted }

// ReadsAllKeys implements engine.User.
func (u *User) ReadsAllKeys(cmd *engine.Command, args [][]byte, db int) bool {
	request := Request{Command: cmd, Args: args, DB: db}
	return slices.ContainsFunc(u.selectors, func(s *Selector) bool { return s.readsAllKeys() && s.check(request).Reason == Allowed })
}

// MayRead implements engine.KeyReader.
func (u *User) MayRead(key string) bool {
	return slices.ContainsFunc(u.selectors, func(s *Selector) bool { return s.allowsKey([]byte(key), spec.Access) })
}

// ReadsAllOf reports whether the user surely may read every key that another may. It compares patterns as text.
func (u *User) ReadsAllOf(other *User) bool {
	if u == other || slices.ContainsFunc(u.selectors, (*Selector).readsAllKeys) {
		return true
	}
	lacks := func(p keyPattern) bool {
		return p.grants&read != 0 && !slices.ContainsFunc(u.selectors, func(s *Selector) bool { return s.readsPattern(string(p.glob)) })
	}
	return !slices.ContainsFunc(other.selectors, func(s *Selector) bool { return s.allKeys || slices.ContainsFunc(s.keys, lacks) })
}

// Enabled reports whether anyone can authenticate as the user.
func (u *User) Enabled() bool { return u.enabled }

// NeedsPassword is false for a user who takes any password, or none.
func (u *User) NeedsPassword() bool { return !u.noPassword }

// Accepts reports whether a password lets a client act as the user.
func (u *User) Accepts(password []byte) bool {
	matches := u.HasPassword(password)
	return u.enabled && (u.noPassword || matches)
}

// HasPassword reports whether a password is one of the user's own.
func (u *User) HasPassword(password []byte) bool {
	hash := []byte(hashOf(password))
	return slices.ContainsFunc(u.hashes, func(known string) bool { return subtle.ConstantTimeCompare(hash, []byte(known)) == 1 })
}

// Flags are the user's switches, as rules.
func (u *User) Flags() []string {
	flags := []string{"off"}
	if u.enabled {
		flags[0] = "on"
	}
	if u.noPassword {
		flags = append(flags, "nopass")
	}
	if u.skipsSanitizing {
		return append(flags, "skip-sanitize-payload")
	}
	return append(flags, "sanitize-payload")
}

// Hashes are the SHA-256 sums of the passwords. Only read them.
func (u *User) Hashes() []string { return u.hashes }

// Selectors starts with the user's own permissions. Only read them.
func (u *User) Selectors() []*Selector { return u.selectors }
