package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"github.com/cairn/cairn/tools/dump"
	"github.com/cairn/cairn/tools/source"
)

type getCommand struct {
	Source string   `arg:"" help:"What to read."`
	Key    verbatim `arg:"" help:"The key's name."`
	DB     uint16   `name:"db" placeholder:"N" help:"The key's database; 0 by default."`
	Escape bool     `help:"Read escapes such as \\x00 in KEY, as the tools print them."`
	snapshotFlag
	jsonFlag
}

// verbatim is an argument that keeps bytes that are not UTF-8.
type verbatim []byte

// Decode implements kong.MapperValue.
func (v *verbatim) Decode(ctx *kong.DecodeContext) error {
	token, err := ctx.Scan.PopValue("text")
	*v = append(verbatim{}, token.String()...)
	return err
}

func (*getCommand) Help() string {
	return sourceHelp + ` In a Cairn snapshot the key is looked up; other sources are read whole.

Examples:

  cairn get dump.rdb user:42
  cairn get cairn-data --snapshot --db 3 session:7f3a --json
  cairn get dump.rdb --escape '\xac\xed\x00\x05t\x00\x01k'`
}

// unescape undoes Go's escapes, with which the tools print names. A quote may be bare, as in CSV and in reports.
func unescape(text string) (verbatim, error) {
	name := verbatim{}
	for {
		plain, escaped, found := strings.Cut(text, `\`)
		if name = append(name, plain...); !found {
			return name, nil
		}
		r, isRune, rest, err := strconv.UnquoteChar(`\`+escaped, '"')
		switch {
		case err != nil:
			return nil, errors.New(`with --escape, a backslash in KEY must start an escape such as \\, \n, \x00 or \u202e`)
		case isRune:
			name = utf8.AppendRune(name, r)
		default:
			name = append(name, byte(r))
		}
		text = rest
	}
}

func (c *getCommand) Run() error {
	if c.Escape {
		var err error
		if c.Key, err = unescape(string(c.Key)); err != nil {
			return err
		}
	}
	return c.read(c.Source, besideOutput("searching"), source.Options{Rewind: !c.JSON}, func(src *source.Source) error {
		found, err := src.Get(int(c.DB), c.Key, func(k *source.Key) error {
			if c.JSON {
				return dump.ShowJSON(os.Stdout, k)
			}
			return dump.Show(os.Stdout, k, src.Time)
		})
		if err == nil && !found {
			warnOfOmissions(src)
			return fmt.Errorf("%s has no key %q in database %d", c.Source, c.Key, c.DB)
		}
		return err
	})
}
