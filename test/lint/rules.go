//go:build ruleguard

// Package lint holds the project's own rules for golangci-lint.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

// changeInHeader keeps changes out of the header of an if, a switch or a loop without steps, where
// a reader looks only for a test. Declaring a variable there is fine, and so is catching an error.
func changeInHeader(m dsl.Matcher) {
	m.Match(
		`if $init; $_ { $*_ }`,
		`if $init; $_ { $*_ } else { $*_ }`,
		`if $init; $_ { $*_ } else if $*_ { $*_ }`,
		`if $init; $_ { $*_ } else if $*_ { $*_ } else { $*_ }`,
		`switch $init; { $*_ }`,
		`switch $init; $_ { $*_ }`,
		`for $init; $_; { $*_ }`,
	).
		Where(!m["init"].Text.Matches(`^[^=(]*:=`) && !m["init"].Text.Matches(`^[^=(]*\berr = `)).
		Report(`make "$init" a statement of its own`)
}
