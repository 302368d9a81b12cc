package config

import (
	"fmt"
	"strings"
)

// argument is one directive on the command line. Its strings are parts of the arguments, not copies.
type argument struct {
	name string
	// line is what follows the name and a space within one argument. It is read as a line of a file is.
	line string
	// values are taken as they are.
	values []string
}

// arguments are the parts of `[redis.conf] [-] [--directive value ...] [-]`.
type arguments struct {
	file       string
	readsInput bool
	directives []argument
}

// inputArg stands for standard input.
const inputArg = "-"

func splitArgs(args []string) (all arguments, err error) {
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		all.file = absolute(args[0])
		args = args[1:]
	}
	for len(args) > 0 {
		text, isDirective := strings.CutPrefix(args[0], "--")
		switch {
		case args[0] == inputArg:
			all.readsInput = true
			args = args[1:]
		case isDirective:
			directive := newArgument(text)
			args = directive.takeValues(args[1:])
			all.directives = append(all.directives, directive)
		case strings.HasPrefix(args[0], "-"):
			return all, fmt.Errorf("unknown option %+q: a directive starts with two dashes", args[0])
		default:
			return all, fmt.Errorf("unexpected %+q: give one configuration file, then --directive value", args[0])
		}
	}
	return all, nil
}

// newArgument reads `name`, `name=value` or `name line`.
func newArgument(text string) argument {
	name, rest := cutName(text)
	if value, isAssigned := strings.CutPrefix(rest, "="); isAssigned {
		return argument{name: name, values: []string{value}}
	}
	return argument{name: name, line: strings.Trim(rest, spaces)}
}

// takeValues takes the arguments up to the next directive, and returns the others.
// A first value may itself start with a dash, as a password can; but a bare --save means none.
func (a *argument) takeValues(args []string) (rest []string) {
	isSave := strings.EqualFold(a.name, "save")
	for len(args) > 0 {
		endsValues := strings.HasPrefix(args[0], "--") || len(args) == 1 && args[0] == inputArg
		if endsValues && (isSave || !a.isBare()) {
			break
		}
		a.values = append(a.values, args[0])
		args = args[1:]
	}
	if isSave && a.isBare() {
		a.values = []string{""}
	}
	return args
}

func (a *argument) isBare() bool { return a.line == "" && len(a.values) == 0 }

func (l *loader) applyArgument(a argument) error {
	words, err := splitWords(a.line)
	if err != nil {
		return fmt.Errorf("%s: %w", a.name, err)
	}
	return l.apply(a.name, append(words, a.values...))
}

// SecretArgs returns the parts of a command line that other users of the machine must not see. They share the memory of args.
func SecretArgs(args []string) (parts []string) {
	all, _ := splitArgs(args) // Load reports the error
	for _, a := range all.directives {
		if IsSecret(a.name) || strings.EqualFold(a.name, "user") || strings.EqualFold(a.name, "rename-command") {
			parts = append(parts, a.line)
			parts = append(parts, a.values...)
		}
	}
	return parts
}
