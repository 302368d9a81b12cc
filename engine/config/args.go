package config

import (
	"errors"
	"strings"
)

// argument is one directive on the command line.
type argument struct {
	name   string
	values []string
}

// splitArgs parts `[redis.conf] [--directive value ...]`. The values are parts of args, not copies.
func splitArgs(args []string) (file string, all []argument, err error) {
	if len(args) > 0 && !strings.HasPrefix(args[0], "--") {
		file = absolute(args[0])
		args = args[1:]
	}
	for len(args) > 0 {
		name, isDirective := strings.CutPrefix(args[0], "--")
		if !isDirective {
			return "", nil, errors.New("command line: give one configuration file, then --directive value")
		}
		var values []string
		if at := strings.IndexAny(name, "= "); at >= 0 {
			name, values = name[:at], []string{name[at+1:]}
		}
		// A first value may itself start with "--", as a password can; but a bare --save means none.
		bareSave := strings.EqualFold(name, "save")
		for args = args[1:]; len(args) > 0 && (!strings.HasPrefix(args[0], "--") || len(values) == 0 && !bareSave); args = args[1:] {
			values = append(values, args[0])
		}
		if bareSave && len(values) == 0 {
			values = []string{""}
		}
		all = append(all, argument{name, values})
	}
	return file, all, nil
}

// SecretArgs returns the parts of a command line that other users of the machine must not see. They share the memory of args.
func SecretArgs(args []string) (parts []string) {
	_, all, _ := splitArgs(args) // Load reports the error
	for _, a := range all {
		if IsSecret(a.name) || strings.EqualFold(a.name, "user") || strings.EqualFold(a.name, "rename-command") {
			parts = append(parts, a.values...)
		}
	}
	return parts
}
