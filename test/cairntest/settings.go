package cairntest

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/engine/config"
)

// A jump of the clock in the middle of a write would pass for a stalled disk.
var defaults = []string{"port 0", "disk-stall-threshold 0"}

// settings are what a server is started with. CONFIG REWRITE and ACL SAVE get copies of the test's files to write to.
type settings struct {
	directives []string
	// copies is their directory, or empty until there is one.
	copies string
}

// load reads the directives, and the copies as they are now.
func (s *settings) load() (*config.Config, error) {
	loaded, err := config.Parse(defaults, s.directives)
	if err != nil {
		return nil, err
	}
	if loaded.File, err = s.copyOf(loaded.File, "cairn.conf"); err != nil {
		return nil, err
	}
	if loaded.File != "" {
		s.directives = slices.Concat([]string{loaded.File}, s.directives[1:])
	}
	loaded.ACLFile, err = s.copyOf(loaded.ACLFile, "users.acl")
	return loaded, err
}

// copyOf returns the path of the copy that has a name, which it makes the first time. No original has no copy.
func (s *settings) copyOf(original, name string) (path string, err error) {
	if original == "" {
		return "", nil
	}
	if s.copies == "" {
		if s.copies, err = os.MkdirTemp("", "cairntest"); err != nil {
			return "", err
		}
	}
	path = filepath.Join(s.copies, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	content, err := os.ReadFile(original)
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, content, 0o600)
}

// removeCopies does nothing if there are none.
func (s *settings) removeCopies() error { return os.RemoveAll(s.copies) }
