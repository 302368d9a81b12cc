// Package tools tests the offline subcommands as a user runs them, on files that real servers write and load.
package tools
