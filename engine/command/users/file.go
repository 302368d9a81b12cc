package users

import (
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/acl"
	"github.com/cairn/cairn/engine/command/savefile"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

// load makes the users that the settings or their ACL file define.
func (g *guard) load(settings *config.Config) (map[string]*acl.User, error) {
	users := map[string]*acl.User{}
	if settings.ACLFile != "" && len(settings.Users) > 0 {
		return nil, errors.New("users are defined both by user directives and by aclfile; keep one of the two")
	}
	for _, words := range settings.Users {
		if err := g.define(users, words); err != nil {
			return nil, fmt.Errorf("user directive: %w", err)
		}
	}
	if settings.ACLFile != "" {
		if err := g.readFile(users, settings.ACLFile); err != nil {
			return nil, err
		}
	}
	users[defaultUser] = g.withRequirePass(users[defaultUser], settings)
	return users, nil
}

func (g *guard) readFile(users map[string]*acl.User, path string) error {
	lines, err := config.ReadLines(path)
	if err != nil {
		return fmt.Errorf("aclfile: %w", err)
	}
	for i, line := range lines {
		switch words := splitFileLine(line); {
		case len(words) == 0 || words[0][0] == '#':
		case len(words) < 2 || !strings.EqualFold(words[0], "user"):
			return fmt.Errorf("%s:%d should start with user keyword followed by the username", path, i+1)
		default:
			if err := g.define(users, words[1:]); err != nil {
				return fmt.Errorf("%s:%d: %w", path, i+1, err)
			}
		}
	}
	return nil
}

// splitFileLine gives the words of a line in an ACL file. Redis has no quotes there, and no rule starts with one,
// so a quoted rule is free to stand for what Redis's format cannot hold.
func splitFileLine(line string) []string {
	words := acl.Split(line)
	for i := 2; i < len(words); i++ {
		if words[i][0] != '"' {
			continue
		}
		unquoted, ok := resp.SplitLine([]byte(words[i]))
		if ok && len(unquoted) == 1 {
			words[i] = string(unquoted[0])
		}
	}
	return words
}

// fileLine is the reverse of splitFileLine.
func fileLine(user *acl.User) string {
	words := user.SavedWords()
	for i, word := range words {
		if acl.HasSpaces(word) {
			words[i] = strings.ReplaceAll(string(resp.AppendQuoted(nil, []byte(word))), " ", `\x20`)
		}
	}
	return strings.Join(words, " ") + "\n"
}

// define adds a user from a name and its rules.
func (g *guard) define(users map[string]*acl.User, words []string) error {
	name := words[0]
	allChannels := g.engine.Config().ACLAllChannels
	switch {
	case name == "" || acl.HasSpaces(name):
		return errSpacesInName
	case users[name] != nil:
		return fmt.Errorf("Duplicate user '%s' found", name) //nolint:staticcheck // Redis's wording
	}
	user, err := acl.NewUser(name, g.engine.Commands(), allChannels).With(allChannels, words[1:]...)
	if bad, ok := errors.AsType[*acl.RuleError](err); ok {
		err = fmt.Errorf("Error in applying operation '%s': %w", withoutPassword(bad.Rule), bad.Err) //nolint:staticcheck // Redis's wording
	}
	if err != nil {
		return fmt.Errorf("user %s: %w", name, err)
	}
	users[name] = user
	return nil
}

// withoutPassword gives a rule as the log may show it.
func withoutPassword(rule string) string {
	if at := strings.IndexAny(rule, "><#!"); at >= 0 {
		return rule[:at+1] + "(redacted)"
	}
	return rule
}

const errNoFile spec.Error = "ERR This Redis instance is not configured to use an ACL file. You may want to specify users via the " +
	"ACL SETUSER command and then issue a CONFIG REWRITE (assuming you have a Redis configuration file set) in order to store " +
	"users in the Redis configuration."

func loadFile(c *engine.ServerCall, g *guard) error {
	if c.Config().ACLFile == "" {
		return errNoFile
	}
	users, err := g.load(c.Config())
	if err != nil {
		return fmt.Errorf("%w. WARNING: ACL errors detected, no change to the previously active ACL rules was performed", err)
	}
	g.users = users
	g.applyToClients()
	c.Out.OK()
	return nil
}

func saveFile(c *engine.ServerCall, g *guard) error {
	if c.Config().ACLFile == "" {
		return errNoFile
	}
	var text strings.Builder
	for _, name := range g.names() {
		text.WriteString(fileLine(g.users[name]))
	}
	path := c.Config().ACLFile
	err := savefile.Save(c, func() error { return config.ReplaceFile(path, text.String(), false) })
	if err != nil {
		return fmt.Errorf("saving the users: %w", err)
	}
	c.Out.OK()
	return nil
}
