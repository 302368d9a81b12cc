// Package users holds AUTH and ACL, and the guard that applies them to clients.
package users

import (
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/acl"
	"github.com/cairn/cairn/engine/command/connection"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
)

const (
	asks    = spec.NoScript | spec.Loading | spec.Stale | spec.NoData
	manages = asks | spec.Admin

	errSpacesInName spec.Error = "ERR Usernames can't contain spaces or null characters"
)

var everywhere = []string{spec.TipToAllNodes, spec.TipAllSucceeded}

// Commands are the family's rows.
var Commands = []engine.Command{
	{
		Name: "AUTH", Arity: -2, Group: spec.ConnectionGroup, Flags: connection.Opening, Serve: secret(1, guarded(auth)),
		Since: "1.0.0", Syntax: "[username] password", Summary: "Makes the connection act as a user.",
	},
	{
		Name: "ACL", Arity: -2, Group: spec.ServerGroup, Since: "6.0.0", Summary: "Looks at and changes users.",
		Sub: []engine.Command{
			{
				Name: "SETUSER", Arity: -3, Flags: manages, Serve: secret(2, guarded(setUser)), Tips: everywhere,
				Since: "6.0.0", Syntax: "username [rule ...]", Summary: "Adds a user, or changes one by rules.",
			},
			{
				Name: "DELUSER", Arity: -3, Flags: manages, Serve: secret(2, guarded(deleteUsers)), Tips: everywhere,
				Since: "6.0.0", Syntax: "username [username ...]", Summary: "Removes users, and closes their connections.",
			},
			{Name: "GETUSER", Arity: 3, Flags: manages, Serve: secret(2, guarded(getUser)), Since: "6.0.0", Syntax: "username", Summary: "Describes a user."},
			{Name: "LIST", Arity: 2, Flags: manages, Serve: guarded(listUsers), Since: "6.0.0", Summary: "Returns each user's rules."},
			{Name: "USERS", Arity: 2, Flags: manages, Serve: guarded(nameUsers), Since: "6.0.0", Summary: "Names the users."},
			{Name: "WHOAMI", Arity: 2, Flags: asks, Serve: whoAmI, Since: "6.0.0", Summary: "Names the connection's user."},
			{Name: "CAT", Arity: -2, Flags: asks, Serve: listCategory, Since: "6.0.0", Syntax: "[category]", Summary: "Names the categories, or the commands in one."},
			{Name: "GENPASS", Arity: -2, Flags: asks, Serve: makePassword, Since: "6.0.0", Syntax: "[bits]", Summary: "Makes a random password."},
			{
				Name: "DRYRUN", Arity: -4, Flags: manages, Serve: guarded(dryRun),
				Since: "7.0.0", Syntax: "username command [arg ...]", Summary: "Says whether a user may run a command.",
			},
			{Name: "LOG", Arity: -2, Flags: manages, Serve: guarded(showLog), Since: "6.0.0", Syntax: "[count | RESET]", Summary: "Returns what was denied lately."},
			{Name: "LOAD", Arity: 2, Flags: manages, Serve: guarded(loadFile), Since: "6.0.0", Summary: "Replaces the users with those in aclfile."},
			{Name: "SAVE", Arity: 2, Flags: manages, Serve: guarded(saveFile), Tips: everywhere, Since: "6.0.0", Summary: "Writes the users to aclfile."},
			engine.HelpRow("6.0.0"),
		},
	},
}

var abbreviations = strings.NewReplacer("command", "cmd", "database", "db")

// Info adds the counts of denials to INFO.
func Info(c *engine.ServerCall, section string) (fields []stats.Field) {
	if section != "stats" {
		return nil
	}
	for _, reason := range []acl.Reason{acl.ByPassword, acl.ByCommand, acl.ByKey, acl.ByChannel, acl.ByDatabase} {
		name := "acl_access_denied_" + abbreviations.Replace(reason.String())
		fields = append(fields, stats.Field{Name: name, Value: strconv.FormatInt(c.Engine().Stats.Denials[reason.String()], 10)})
	}
	return fields
}

type handler = func(*engine.ServerCall) error

func guarded(run func(*engine.ServerCall, *guard) error) handler {
	return func(c *engine.ServerCall) error {
		g, err := guardOf(c)
		if err != nil {
			return err
		}
		return run(c, g)
	}
}

// secret hides the arguments from first on.
func secret(first int, run handler) handler {
	return func(c *engine.ServerCall) error {
		err := run(c)
		for at := first; at < len(c.Args); at++ {
			c.Redact(at)
		}
		return err
	}
}

func auth(c *engine.ServerCall, g *guard) error {
	name := []byte(defaultUser)
	switch {
	case len(c.Args) > 3:
		return spec.ErrSyntax
	case len(c.Args) == 3:
		name = c.Args[1]
	case !g.users[defaultUser].NeedsPassword():
		return spec.Error("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	}
	err := g.Authenticate(c.Client(), name, c.Args[len(c.Args)-1])
	if err == nil {
		c.Out.OK()
	}
	return err
}

func setUser(c *engine.ServerCall, g *guard) error {
	name, allChannels := string(c.Args[2]), c.Config().ACLAllChannels
	if name == "" || acl.HasSpaces(name) {
		return errSpacesInName
	}
	user := g.users[name]
	if user == nil {
		user = acl.NewUser(name, c.Engine().Commands(), allChannels)
	}
	var rules []string
	for _, arg := range c.Args[3:] {
		rules = append(rules, string(arg))
	}
	user, err := user.With(allChannels, rules...)
	if err == nil {
		g.put(user)
		c.Out.OK()
	}
	return err
}

func deleteUsers(c *engine.ServerCall, g *guard) error {
	if slices.ContainsFunc(c.Args[2:], func(name []byte) bool { return string(name) == defaultUser }) {
		return spec.Error("ERR The 'default' user cannot be removed")
	}
	before := len(g.users)
	for _, name := range c.Args[2:] {
		delete(g.users, string(name))
	}
	g.applyToClients()
	c.Out.Count(before - len(g.users))
	return nil
}

func getUser(c *engine.ServerCall, g *guard) error {
	user := g.users[string(c.Args[2])]
	w := c.Out
	if user == nil {
		w.Null()
		return nil
	}
	w.Map(3 + selectorFields(user.Selectors()[0]))
	w.BulkString("flags")
	w.Set(len(user.Flags()))
	for _, flag := range user.Flags() {
		w.BulkString(flag)
	}
	w.BulkString("passwords")
	w.Strings(user.Hashes()...)
	writeSelector(w, user.Selectors()[0])
	w.BulkString("selectors")
	w.Array(len(user.Selectors()) - 1)
	for _, s := range user.Selectors()[1:] {
		w.Map(selectorFields(s))
		writeSelector(w, s)
	}
	return nil
}

// selectorFields counts Valkey's field for databases only where it limits something, so that other replies stay Redis's.
func selectorFields(s *acl.Selector) int {
	if s.Databases() != "" {
		return 4
	}
	return 3
}

func writeSelector(w *resp.Writer, s *acl.Selector) {
	w.TextField("commands", s.Commands())
	w.TextField("keys", s.Keys())
	w.TextField("channels", s.Channels())
	if s.Databases() != "" {
		w.TextField("databases", s.Databases())
	}
}

func listUsers(c *engine.ServerCall, g *guard) error {
	var lines []string
	for _, name := range g.names() {
		lines = append(lines, g.users[name].Line())
	}
	c.Out.Strings(lines...)
	return nil
}

func nameUsers(c *engine.ServerCall, g *guard) error {
	c.Out.Strings(g.names()...)
	return nil
}

func whoAmI(c *engine.ServerCall) error {
	c.Out.BulkString(connection.UserName(c.Client()))
	return nil
}

func listCategory(c *engine.ServerCall) error {
	switch {
	case len(c.Args) == 2:
		c.Out.Strings(acl.Categories()...)
		return nil
	case len(c.Args) > 3:
		return c.SubcommandError()
	}
	category := strings.ToLower(string(c.Args[2]))
	if !slices.Contains(acl.Categories(), category) {
		return spec.Errorf("ERR Unknown category '%s'", spec.Quote(c.Args[2]))
	}
	var names []string
	for _, cmd := range c.Engine().Commands().All() {
		if slices.Contains(cmd.Categories.Names(), category) {
			names = append(names, cmd.FullName())
		}
	}
	c.Out.Strings(names...)
	return nil
}

func makePassword(c *engine.ServerCall) (err error) {
	bits := int64(256)
	switch {
	case len(c.Args) > 3:
		return c.SubcommandError()
	case len(c.Args) == 3:
		if bits, err = spec.Int(c.Args[2]); err != nil {
			return err
		}
	}
	if bits <= 0 || bits > 4096 {
		return spec.Error("ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to 4096")
	}
	random := make([]byte, (bits+7)/8)
	_, _ = rand.Read(random) // documented never to fail
	c.Out.BulkString(hex.EncodeToString(random)[:(bits+3)/4])
	return nil
}

func dryRun(c *engine.ServerCall, g *guard) error {
	user := g.users[string(c.Args[2])]
	args := c.Args[3:]
	cmd, err := c.Engine().Resolve(args)
	switch {
	case user == nil:
		return spec.Errorf("ERR User '%s' not found", spec.Quote(c.Args[2]))
	case cmd == nil:
		return spec.Errorf("ERR Command '%s' not found", spec.Quote(args[0]))
	case err != nil:
		return err
	}
	request := acl.Request{Command: cmd, Args: args, DB: c.DB(), Databases: c.Config().Databases}
	if verdict := user.Check(request); verdict.Reason != acl.Allowed {
		c.Out.BulkString(explain(user, verdict, cmd, args))
	} else {
		c.Out.OK()
	}
	return nil
}
