package users

import (
	"crypto/x509"
	"fmt"
	"maps"
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/acl"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
)

const defaultUser = "default"

// guard is an engine's users. The engine lock guards it.
type guard struct {
	engine *engine.Engine
	users  map[string]*acl.User
	// requirePass is the setting that the default user's password last came from.
	requirePass string
	log         denialLog
}

// Setup reads the users from the settings or the ACL file, and puts them in force.
func Setup(e *engine.Engine) (err error) {
	g := &guard{engine: e, requirePass: e.Config().RequirePass}
	if g.users, err = g.load(e.Config()); err != nil {
		return err
	}
	e.SetGuard(g)
	e.Settings.Follow(func(settings *config.Config) error {
		if settings.RequirePass != g.requirePass {
			g.requirePass = settings.RequirePass
			g.put(withPassword(g.users[defaultUser], g.requirePass))
		}
		return nil
	})
	return nil
}

func guardOf(c *engine.ServerCall) (*guard, error) {
	if g, ok := c.Engine().Guard().(*guard); ok {
		return g, nil
	}
	return nil, spec.Error("ERR only a server has users")
}

func (g *guard) put(user *acl.User) {
	g.users[user.Name()] = user
	g.applyToClients()
}

// applyToClients gives each client its user as that now is. It disconnects
// those whose user is gone, or may no longer have their subscriptions.
func (g *guard) applyToClients() {
	for _, client := range g.engine.Clients() {
		if client.User == nil {
			continue // A primary's feed runs as no user, and a group's members are none.
		}
		user := g.users[client.User.Name()]
		if user == nil {
			// What is left of its transaction or script may do nothing.
			user = acl.NewUser(client.User.Name(), g.engine.Commands(), false)
		}
		g.actAs(client, user)
		client.Unauthenticated = client.Unauthenticated && !g.isOpen()
		if g.users[user.Name()] == nil || !user.MayKeep(client) {
			client.Kill()
		}
	}
}

// actAs changes a client's user. Broadcasts are silent about keys that the
// new user may not read, so a cache that may hold such keys is emptied.
func (g *guard) actAs(client *engine.Client, user *acl.User) {
	old, _ := client.User.(*acl.User)
	client.User = user
	if client.Tracker.Broadcast && !user.ReadsAllOf(old) {
		g.engine.Tracking.InvalidateCache(&client.Tracker)
	}
}

func (g *guard) isOpen() bool {
	user := g.users[defaultUser]
	return user.Enabled() && !user.NeedsPassword()
}

const errProtected spec.Error = "DENIED Redis is running in protected mode because protected mode is enabled and no password " +
	"is set for the default user. In this mode connections are only accepted from the loopback interface. To accept others, " +
	"give the default user a password with requirepass or ACL SETUSER; or, if nobody untrusted can reach this port, " +
	"set protected-mode to no."

// Greet implements engine.Guard.
func (g *guard) Greet(client *engine.Client) error {
	settings := g.engine.Config()
	client.User, client.Unauthenticated = g.users[defaultUser], !g.isOpen()
	if settings.ProtectedMode && !client.Local && !g.users[defaultUser].NeedsPassword() {
		return errProtected
	}
	if user := g.certifiedUser(client.Certificate); user != nil {
		client.User = user
		client.Unauthenticated = false
	}
	return nil
}

// certifiedUser is the first enabled user that a certificate names, or nil.
func (g *guard) certifiedUser(certificate *x509.Certificate) *acl.User {
	var names []string
	switch field := g.engine.Config().TLS.UserFrom; {
	case certificate == nil:
	case field == config.CommonName:
		names = []string{certificate.Subject.CommonName}
	case field == config.AlternativeURI:
		for _, uri := range certificate.URIs {
			names = append(names, uri.String())
		}
	}
	for _, name := range names {
		if user := g.users[name]; user != nil && user.Enabled() {
			return user
		}
	}
	return nil
}

// Authenticate implements engine.Guard.
func (g *guard) Authenticate(client *engine.Client, name, password []byte) error {
	user := g.users[string(name)]
	if user == nil || !user.Accepts(password) {
		g.note(client, denial{acl.ByPassword, engine.AtTopLevel, client.LastCommand.FullName(), string(name)})
		return spec.Error("WRONGPASS invalid username-password pair or user is disabled.")
	}
	g.actAs(client, user)
	client.Unauthenticated = false
	return nil
}

// HasUser implements engine.Guard.
func (g *guard) HasUser(name string) bool { return g.users[name] != nil }

func (g *guard) names() []string { return slices.Sorted(maps.Keys(g.users)) }

// Authorize implements engine.Guard.
func (g *guard) Authorize(client *engine.Client, cmd *engine.Command, args [][]byte, context engine.Context) error {
	user, _ := client.User.(*acl.User)
	request := acl.Request{Command: cmd, Args: args, DB: client.DB, Databases: g.engine.Config().Databases}
	if context == engine.AtTopLevel {
		request.DB = client.QueuedDB()
	}
	verdict := user.Check(request)
	if verdict.Reason == acl.Allowed {
		return nil
	}
	if context != engine.AsQuestion {
		g.note(client, denial{verdict.Reason, context, objectOf(verdict, cmd, args), user.Name()})
	}
	var text string
	switch verdict.Reason {
	case acl.ByCommand:
		text = explain(user, verdict, cmd, args)
	case acl.ByDatabase:
		text = "No permissions to access database"
	default:
		text = fmt.Sprintf("No permissions to access a %s", verdict.Reason)
	}
	switch context {
	case engine.InScript:
		return spec.Error("ERR ACL failure in script: " + text)
	case engine.InTransaction:
		text = "ACLs rules changed between the moment the transaction was accumulated and the EXEC call. " +
			"This command is no longer allowed for the following reason: no permission to " + [...]string{
			acl.ByDatabase: "access the database",
			acl.ByCommand:  "execute the command or subcommand",
			acl.ByKey:      "touch the specified keys",
			acl.ByChannel:  "access one of the channels used as arguments",
		}[verdict.Reason]
	case engine.AtTopLevel, engine.AsQuestion:
	}
	return spec.Error("NOPERM " + text)
}

func objectOf(verdict acl.Verdict, cmd *engine.Command, args [][]byte) string {
	if verdict.Index == 0 {
		return cmd.FullName()
	}
	return string(args[verdict.Index])
}

func explain(user *acl.User, verdict acl.Verdict, cmd *engine.Command, args [][]byte) string {
	if verdict.Reason == acl.ByDatabase {
		return fmt.Sprintf("User %s has no permissions to access database %s", user.Name(), objectOf(verdict, cmd, args))
	}
	verb := "access"
	if verdict.Reason == acl.ByCommand {
		verb = "run"
	}
	return fmt.Sprintf("User %s has no permissions to %s the '%s' %s", user.Name(), verb, objectOf(verdict, cmd, args), verdict.Reason)
}
