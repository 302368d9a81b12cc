package config

import (
	"errors"
	"fmt"
	"io"
)

// DefaultsVariable is the environment variable that holds Start.Defaults.
const DefaultsVariable = "CAIRN_DEFAULTS"

// Start is what a server's process is given. The last value wins, in this order:
// the defaults, the file, standard input, and the directives among the arguments.
type Start struct {
	// Defaults are arguments in one string, with the quotes of a file. They let the image choose
	// `dir` and `bind` without overriding the user's file, as arguments would.
	Defaults string
	// Args are `[redis.conf] [-] [--directive value ...]`.
	Args []string
	// Input is read to its end if Args has a "-".
	Input io.Reader
}

// Load reads `[redis.conf] [--directive value ...]`.
func Load(args []string) (*Config, error) { return Start{Args: args}.Load() }

// Load gives the settings.
func (s Start) Load() (*Config, error) {
	l := newLoader()
	if err := l.loadDefaults(s.Defaults); err != nil {
		return nil, fmt.Errorf("%s: %w", DefaultsVariable, err)
	}
	args, err := splitArgs(s.Args)
	if err != nil {
		return nil, fmt.Errorf("command line: %w", err)
	}
	if args.file != "" {
		l.File = args.file
		if err := l.loadFile(l.File); err != nil {
			return nil, err
		}
	}
	if args.readsInput {
		if err := l.loadInput(s.Input); err != nil {
			return nil, err
		}
	}
	if err := l.applyArguments(args.directives); err != nil {
		return nil, fmt.Errorf("command line: %w", err)
	}
	return l.finish()
}

func (l *loader) loadDefaults(text string) error {
	words, err := splitWords(text)
	if err != nil {
		return err
	}
	args, err := splitArgs(words)
	if err != nil || args.file != "" || args.readsInput {
		return errors.New("give only --directive value")
	}
	l.defaults = text
	l.source = DefaultsVariable
	err = l.applyArguments(args.directives)
	l.source = ""
	l.saving = false
	return err
}

func (l *loader) loadInput(input io.Reader) error {
	const source = "standard input"
	if input == nil {
		return errors.New("there is no " + source)
	}
	lines, err := readLines(input)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	return l.loadLines(source, lines)
}

func (l *loader) applyArguments(directives []argument) error {
	l.saving = false
	for _, directive := range directives {
		if err := l.applyArgument(directive); err != nil {
			return err
		}
	}
	return nil
}
