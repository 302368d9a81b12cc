package users

import (
	"maps"
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/acl"
	"github.com/cairn/cairn/engine/config"
)

// SettingsToSave returns the settings that CONFIG REWRITE writes beside the guard's UserLines.
func SettingsToSave(c *engine.ServerCall) *config.Config {
	g, err := guardOf(c)
	if err != nil {
		return c.Config()
	}
	return g.settingsToSave()
}

// settingsToSave leaves out a requirepass that ACL SETUSER has taken from the default user, so that no restart revives it.
func (g *guard) settingsToSave() *config.Config {
	settings := *g.engine.Config()
	if settings.ACLFile == "" && !g.users[defaultUser].HasPassword([]byte(settings.RequirePass)) {
		settings.RequirePass = ""
	}
	return &settings
}

// UserLines implements engine.Guard. It leaves out the users that would be the same without a line,
// because a line would make later edits of requirepass, or of an included file, void.
func (g *guard) UserLines() []string {
	settings := g.settingsToSave()
	implied := map[string]*acl.User{}
	for _, words := range settings.IncludedUsers {
		_ = g.define(implied, words) // a bad definition, which a later one must have replaced, implies nothing
	}
	if implied[defaultUser] == nil {
		implied[defaultUser] = g.implicitDefault(settings.RequirePass)
	}
	users := maps.Clone(g.users)
	for name := range implied {
		if users[name] == nil {
			// No line can delete a user that another file defines, but this one can do nothing.
			users[name] = acl.NewUser(name, g.engine.Commands(), false)
		}
	}
	lines := []string{}
	for _, name := range slices.Sorted(maps.Keys(users)) {
		words := users[name].SavedWords()
		if implied[name] == nil || !slices.Equal(implied[name].SavedWords(), words) {
			lines = append(lines, config.JoinLine(words))
		}
	}
	return lines
}
