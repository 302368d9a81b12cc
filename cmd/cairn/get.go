package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/tools/dump"
	"github.com/cairn/cairn/tools/live"
	"github.com/cairn/cairn/tools/source"
)

type getCommand struct {
	Source string  `arg:"" help:"What to read."`
	Key    string  `arg:"" help:"The key's name."`
	DB     *uint16 `name:"db" placeholder:"N" help:"The key's database: by default the one in a server's URL, or 0."`
	Escape bool    `xor:"name" help:"Read escapes such as \\x00 in KEY, as the tools print them."`
	Digest bool    `xor:"name" help:"KEY is the digest that cairn analyze gives for a name that is too long to keep."`
	sourceFlags
	jsonFlag
}

func (*getCommand) Help() string {
	return sourceHelp + ` In a Cairn snapshot the key is looked up; other sources are read whole. ` + momentHelp + `

Examples:

  cairn get dump.rdb user:42
  cairn get cairn-data --at '10m ago' user:42
  cairn get cairn-data --snapshot --db 3 session:7f3a --json
  cairn get dump.rdb --escape '\xac\xed\x00\x05t\x00\x01k'`
}

// unescape undoes Go's escapes, with which the tools print names. A quote may be bare, as in CSV and in reports.
func unescape(text string) ([]byte, error) {
	name := []byte{}
	for {
		plain, escaped, found := strings.Cut(text, `\`)
		name = append(name, plain...)
		if !found {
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

func (c *getCommand) database(src *source.Source) (int, error) {
	switch {
	case c.DB == nil:
		return max(src.OnlyDB, 0), nil
	case src.OnlyDB != live.AllDatabases && src.OnlyDB != int(*c.DB):
		return 0, fmt.Errorf("%s names another database than --db does", src.Path)
	}
	return int(*c.DB), nil
}

func (c *getCommand) find(src *source.Source, db int, name []byte, visit func(*source.Key) error) (found bool, err error) {
	if c.Digest {
		return src.GetByDigest(db, c.Key, visit)
	}
	return src.Get(db, name, visit)
}

func (c *getCommand) Run() error {
	name := []byte(c.Key)
	if c.Escape {
		var err error
		if name, err = unescape(c.Key); err != nil {
			return err
		}
	}
	return c.read(c.Source, besideOutput("searching"), source.Options{Rewind: !c.JSON}, func(src *source.Source) error {
		db, err := c.database(src)
		if err != nil {
			return err
		}
		found, err := c.find(src, db, name, func(k *source.Key) error {
			if c.JSON {
				return dump.ShowJSON(os.Stdout, k)
			}
			return dump.Show(os.Stdout, k, src.Time)
		})
		if err == nil && !found {
			warnOfOmissions(src)
			return fmt.Errorf("%s has no key %q in database %d", src.Path, name, db)
		}
		return err
	})
}
