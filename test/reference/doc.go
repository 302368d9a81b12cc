// Package reference checks the command table against Redis's, and keeps
// docs/commands.md, which `make docs` generates from it, up to date.
package reference
