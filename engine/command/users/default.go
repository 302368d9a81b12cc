package users

import (
	"slices"

	"github.com/cairn/cairn/engine/acl"
	"github.com/cairn/cairn/engine/config"
)

// implicitDefault is the default user where no line defines one. It may do anything.
func (g *guard) implicitDefault(password string) *acl.User {
	user, _ := acl.NewUser(defaultUser, g.engine.Commands(), true).With(true, "on", "~*", "+@all") // these rules cannot fail
	return withPassword(user, password)
}

func withPassword(user *acl.User, password string) *acl.User {
	rules := []string{"nopass"}
	if password != "" {
		rules = []string{"resetpass", ">" + password}
	}
	user, _ = user.With(false, rules...) // these rules cannot fail
	return user
}

// withRequirePass joins requirepass to the default user that a line defines, or to none.
//
// Redis lets the line win, and CONFIG REWRITE always writes one, so a password that is set later is void there.
// Here it takes the place of nopass, and of an earlier requirepass that the line only repeats. Other passwords
// in the line stay in charge: they may have been set in order to revoke the one in requirepass.
func (g *guard) withRequirePass(user *acl.User, settings *config.Config) *acl.User {
	password := settings.RequirePass
	logger := g.engine.Logger()
	if len(settings.OverriddenPasswords) > 0 {
		logger.Warn("requirepass is given with several values, and only the last counts; the command line comes after the file")
	}
	if user == nil {
		return g.implicitDefault(password)
	}
	if password == "" || user.HasPassword([]byte(password)) {
		return user
	}
	earlier := slices.IndexFunc(settings.OverriddenPasswords, func(old string) bool { return user.HasPassword([]byte(old)) })
	switch {
	case !user.NeedsPassword():
		logger.Warn("the default user is defined with nopass, but requirepass gives it a password")
		return withPassword(user, password)
	case earlier >= 0:
		user, _ = user.With(false, "<"+settings.OverriddenPasswords[earlier], ">"+password) // it has the first
	case user.Enabled():
		logger.Warn("requirepass has no effect, because the default user is defined with other passwords")
	}
	return user
}
