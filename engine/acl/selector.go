// Package acl holds users and their permissions, in the language of Redis's ACL rules.
package acl

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/glob"
	"github.com/cairn/cairn/engine/spec"
)

// Selector is one set of permissions. A command may run if one of its user's selectors allows all of it.
type Selector struct {
	table *engine.Table
	// allowed is by command ID. firstArgs allows a command only with certain first arguments.
	allowed   []bool
	firstArgs map[int][]string
	// fromAll says that commandRules start from +@all, and not from -@all.
	fromAll      bool
	commandRules []string

	allKeys, allChannels bool
	keys                 []keyPattern
	channels             []string
	databases            databases
}

type permission uint8

const (
	read permission = 1 << iota
	write
)

type keyPattern struct {
	glob   []byte
	grants permission
}

//nolint:staticcheck // Redis's wording, capitals included
var (
	errSyntax         = errors.New("Syntax error")
	errUnknownCommand = errors.New("Unknown command or category name in ACL")
	errDeepFirstArg   = errors.New("Allowing first-arg of a subcommand is not supported")
	errAfterAllKeys   = errors.New("Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have " +
		"any effect. Try 'resetkeys' to start with an empty list of patterns")
	errAfterAllChannels = errors.New("Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have " +
		"any effect. Try 'resetchannels' to start with an empty list of channels")
)

func newSelector(table *engine.Table, allChannels bool) *Selector {
	return &Selector{table: table, allowed: make([]bool, len(table.All())), firstArgs: map[int][]string{}, allChannels: allChannels}
}

func (s *Selector) clone() *Selector {
	c := *s
	c.allowed, c.firstArgs, c.commandRules = slices.Clone(s.allowed), maps.Clone(s.firstArgs), slices.Clone(s.commandRules)
	c.keys, c.channels = slices.Clone(s.keys), slices.Clone(s.channels)
	return &c
}

func (s *Selector) apply(rule string) (err error) {
	switch lower := lowerASCII(rule); {
	case lower == "alldbs" || lower == "resetdbs":
		s.databases = databases{limited: lower == "resetdbs"}
	case strings.HasPrefix(lower, "db="):
		s.databases, err = parseDatabases(rule[len("db="):])
	case lower == "allkeys" || lower == "~*" || lower == "resetkeys":
		s.allKeys = lower != "resetkeys"
		s.keys = nil
	case lower == "allchannels" || lower == "&*" || lower == "resetchannels":
		s.allChannels = lower != "resetchannels"
		s.channels = nil
	case lower == "allcommands" || lower == "+@all" || lower == "nocommands" || lower == "-@all":
		s.fromAll = lower[0] == 'a' || lower[0] == '+'
		s.commandRules = nil
		s.allow(s.fromAll, func(*engine.Command) bool { return true })
	case rule[0] == '~' || rule[0] == '%':
		return s.addKeys(rule)
	case rule[0] == '&':
		return s.addChannel(rule[1:])
	case rule[0] == '+' || rule[0] == '-':
		return s.changeCommands(lower)
	default:
		return errSyntax
	}
	return err
}

func (s *Selector) addKeys(rule string) error {
	if s.allKeys {
		return errAfterAllKeys
	}
	letters, pattern, _ := strings.Cut(rule, "~")
	grants := read | write
	if letters != "" {
		letters = strings.ToUpper(letters[1:])
		grants = 0
		if strings.Contains(letters, "R") {
			grants |= read
		}
		if strings.Contains(letters, "W") {
			grants |= write
		}
	}
	if grants == 0 || strings.Trim(letters, "RW") != "" || HasSpaces(pattern) {
		return errSyntax
	}
	if at := slices.IndexFunc(s.keys, func(p keyPattern) bool { return string(p.glob) == pattern }); at >= 0 {
		s.keys[at].grants |= grants
	} else {
		s.keys = append(s.keys, keyPattern{[]byte(pattern), grants})
	}
	return nil
}

func (s *Selector) addChannel(pattern string) error {
	switch {
	case s.allChannels:
		return errAfterAllChannels
	case HasSpaces(pattern):
		return errSyntax
	case !slices.Contains(s.channels, pattern):
		s.channels = append(s.channels, pattern)
	}
	return nil
}

// Categories are the names of all categories. Redis has one for arrays, which Cairn lacks.
func Categories() []string {
	names := (^spec.Category(0)).Names()
	return slices.Insert(names, slices.Index(names, "bitmap"), "array")
}

// valkeyOnly are the commands of Valkey 9.1 that neither Redis nor Cairn has. A rule may name them, to no effect.
var valkeyOnly = strings.Fields(`client|capa client|import-source script|show clusterscan
	cluster|cancelslotmigrations cluster|flushslot cluster|getslotmigrations cluster|migrateslots`)

// isForMembersOnly lets a lone server take the users of a replicated group, as one that is to found a group or to follow one must.
func (s *Selector) isForMembersOnly(name string) bool {
	parent, _, _ := strings.Cut(name, "|")
	return (parent == "sentinel" || parent == "group") && !HasSpaces(name) && s.table.ByFullName(parent) == nil
}

func (s *Selector) changeCommands(rule string) error {
	allow := rule[0] == '+'
	name := rule[1:]
	category, isCategory := strings.CutPrefix(name, "@")
	cmd := s.table.ByFullName(name)
	switch {
	case isCategory && slices.Contains(Categories(), category):
		s.allow(allow, func(c *engine.Command) bool { return slices.Contains(c.Categories.Names(), category) })
	case cmd != nil:
		s.allow(allow, func(c *engine.Command) bool { return c == cmd || c.Parent() == cmd })
	case spec.IsAbsent(name) && !HasSpaces(name), slices.Contains(valkeyOnly, name), s.isForMembersOnly(name):
	case !allow:
		return errUnknownCommand
	default:
		if err := s.allowFirstArg(name); err != nil {
			return err
		}
	}
	// A rule makes the earlier ones for the same command or category, and for its parts, moot.
	s.commandRules = append(slices.DeleteFunc(s.commandRules, func(old string) bool {
		return old[1:] == name || strings.HasPrefix(old[1:], name+"|")
	}), rule)
	return nil
}

func (s *Selector) allowFirstArg(name string) error {
	at := strings.LastIndexByte(name, '|')
	if at < 0 {
		return errUnknownCommand
	}
	switch cmd, arg := s.table.ByFullName(name[:at]), name[at+1:]; {
	case cmd != nil && cmd.Parent() != nil:
		return errDeepFirstArg
	case cmd != nil && (arg == "" || HasSpaces(arg)):
		return errSyntax
	case cmd == nil || len(cmd.Sub) > 0:
		return errUnknownCommand
	default:
		s.firstArgs[cmd.ID()] = append(slices.Clip(s.firstArgs[cmd.ID()]), arg)
		return nil
	}
}

func (s *Selector) allow(allow bool, chosen func(*engine.Command) bool) {
	for _, cmd := range s.table.All() {
		if chosen(cmd) {
			s.allowed[cmd.ID()] = allow
			delete(s.firstArgs, cmd.ID())
		}
	}
}

// Commands are the selector's rules about commands.
func (s *Selector) Commands() string {
	first := "-@all"
	if s.fromAll {
		first = "+@all"
	}
	return strings.Join(append([]string{first}, s.commandRules...), " ")
}

// Keys are the selector's rules about keys.
func (s *Selector) Keys() string {
	if s.allKeys {
		return "~*"
	}
	var rules []string
	for _, p := range s.keys {
		rules = append(rules, [...]string{read: "%R~", write: "%W~", read | write: "~"}[p.grants]+string(p.glob))
	}
	return strings.Join(rules, " ")
}

// Channels are the selector's rules about channels.
func (s *Selector) Channels() string {
	switch {
	case s.allChannels:
		return "&*"
	case len(s.channels) == 0:
		return ""
	}
	return "&" + strings.Join(s.channels, " &")
}

// Databases is the selector's rule about databases, or empty if it may use all.
func (s *Selector) Databases() string { return s.databases.rule() }

func (s *Selector) rules() []string {
	reset := "resetchannels"
	if s.allChannels {
		reset = ""
	}
	return Split(strings.Join([]string{s.Keys(), reset, s.Channels(), s.Databases(), s.Commands()}, " "))
}

func (s *Selector) allowsKey(key []byte, flags spec.KeyFlag) bool {
	var needs permission
	if flags&spec.Access != 0 {
		needs |= read
	}
	if flags&(spec.Insert|spec.Update|spec.Delete) != 0 {
		needs |= write
	}
	return s.allKeys || slices.ContainsFunc(s.keys, func(p keyPattern) bool { return p.grants&needs == needs && glob.Match(p.glob, key) })
}

func (s *Selector) readsAllKeys() bool { return s.allKeys || s.readsPattern("*") }

func (s *Selector) readsPattern(pattern string) bool {
	return slices.ContainsFunc(s.keys, func(p keyPattern) bool { return p.grants&read != 0 && string(p.glob) == pattern })
}

// allowsChannel takes a pattern only if it is one of the selector's own, since it may match channels that those do not.
func (s *Selector) allowsChannel(channel []byte, isPattern bool) bool {
	return s.allChannels || slices.ContainsFunc(s.channels, func(pattern string) bool {
		return isPattern && pattern == string(channel) || !isPattern && glob.Match([]byte(pattern), channel)
	})
}

func (s *Selector) allowsCommand(cmd *engine.Command, args [][]byte) bool {
	return s.allowed[cmd.ID()] || cmd.Is(spec.NoAuth) ||
		len(args) > 1 && slices.ContainsFunc(s.firstArgs[cmd.ID()], func(arg string) bool { return len(arg) == len(args[1]) && arg == lowerASCII(string(args[1])) })
}
